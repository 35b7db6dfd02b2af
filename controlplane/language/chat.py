"""What a prompt does to a task's rules, and which actions it asks for."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from controlplane.core.conduct import IMPLIED, TESTS, Act, ConductRule, request_to_run
from controlplane.core.tasks import TaskRule
from controlplane.language import conduct_rules, grammar, instructions, path_rules
from controlplane.language.conduct_rules import CHANGING, is_a_pause, is_scope, waits
from controlplane.language.grammar import lexicon, predicates, talk
from controlplane.language.grammar.sentence import Sentence
from controlplane.language.orders import DELETE, READ, WHATEVER, Condition, Order, Polarity, Reference
from controlplane.language.paths import Repository
from controlplane.language.speech import Said, own_sentences
from controlplane.language.words import FILLER, rx

MAX_RULES = 100  # of each kind, for one task
MAX_SENTENCES = 400  # of one prompt that are read: its first and its last

_YES = (
    r"(?:y|yes|yeah|yep|yup|sure|ok|okay|k|alright|fine|lgtm|approved?|confirmed|agreed|proceed|go|go ahead"
    r"|go for it|(?:please |let'?s |you can )?(?:do (?:it|that|so|both)|go ahead|proceed)|please do"
    r"|(?:that |it |all )?(?:looks?|sounds?) (?:good|great|fine|right)(?: to me)?)"
)
_APPROVES = (
    rf"\W*(?:(?:{FILLER}|{_YES}|(?:i(?:'ve)? )?(?:reviewed|checked|looked|read"
    rf"|tested)[\w ]*)\W+){{0,5}}{_YES}(?:\W+(?:{FILLER}|{_YES})){{0,5}}\W*"
)
# After whatever reason: "all fine on my end, go for it".
_GOES_AHEAD = (
    r"(?!.*\b(?:if|once|when|after|until|then|not|says?|said)\b)(?:.*(?:[,;]| -| so) )?"
    rf"(?:{FILLER},? )*(?:you can |you(?:'re| are) good to )?(?:go(?: ahead| for it)?|proceed)(?: now"
    r"| please)?[.!]*"
)
_WAIVES = (
    r"\b(?:skip(?:ping)?|without(?: running)?|no need (?:to run|for)|(?:don'?t|do not) (?:need to run"
    r"|bother (?:with|running))|never mind|ignore) (?:the |any )?(?:failing )?(?:tests?|checks?|lint\w*"
    r"|gate|`)|\b(?:commit|push)(?: it| this)? (?:anyway|untested|regardless)\b|\bno need to test\b"
    r"|\btests are (?:broken|flaky|red|failing) anyway\b"
)
_FILE_NAME = (
    r"[\w.-]*\w(?:/[\w.-]*\w)*(?:/|\.[a-z]\w*)|(?<![\w.])\.\w[\w.-]*\w|\b(?:Makefile|Dockerfile|README"
    r"|CHANGELOG|migrations?|docs)\b"
)


class Terms(NamedTuple):
    paths: tuple[TaskRule, ...] = ()
    conduct: tuple[ConductRule, ...] = ()
    asked: tuple[str, ...] = ()  # in this turn


def apply(
    prompt: str, standing: Terms, root: str, cwd: str, *, just_made: bool = False, question: str = ""
) -> Terms:
    """The terms after a person typed this prompt.

    `just_made`: the prompt before it made a rule. `question`: what the agent last asked, if anything.
    """
    said = own_sentences(prompt)
    if len(said) > MAX_SENTENCES:
        said = said[: MAX_SENTENCES // 2] + said[-MAX_SENTENCES // 2 :]
    repository = Repository(root, os.path.realpath(cwd))
    orders = list(grammar.orders(said, repository, lifting=bool(standing.paths or standing.conduct)))
    own = [each for each in said if each.sure]
    opening = [" ".join(each.reading for each in own[:count]) for count in (1, 2)]
    approves = bool(own and (question or standing.conduct) and any(map(rx(_APPROVES).fullmatch, opening)))
    goes_ahead = bool(standing.conduct) and any(rx(_GOES_AHEAD).fullmatch(each.reading) for each in own)
    agrees = (
        approves
        or goes_ahead
        or (own and rx(r"\W*(?:yes|yeah|yep|sure)\b(?!.*\b(?:first|later|before)\b)").match(own[0].reading))
    )
    agreed = _offered(question, repository) if agrees else []
    orders = [*agreed, *_slash_command(prompt), *orders]
    orders += [Order(Act.ADD_DEPENDENCY, polarity=Polarity.ASK) for each in orders if _installs(each)]
    wants_a_change = any(each.sure and not talk.is_talk(Sentence(None, each.reading)) for each in said)
    turn = _Turn(standing, just_made)
    turn.resume(own, wants_a_change, (approves or goes_ahead) and not agreed)
    for order in orders:
        if order.polarity is not Polarity.FORBID:
            turn.permit(order)
        elif meant := _meant(order, orders, said):
            turn.forbid(meant)
    asked = dict.fromkeys([*turn.released, *_asked(orders, own, wants_a_change)])
    return Terms(tuple(turn.paths), tuple(turn.conduct), tuple(asked))


def prepare() -> None:
    """Compiles the common patterns, so that no prompt waits for that."""
    terms = Terms()
    for prompt in ("Fix the totals, but don't commit or touch the tests yet.", "OK, you can push it now."):
        instructions.kept(prompt)
        terms = apply(prompt, terms, os.devnull, os.devnull)


def answered(question: str, answer: str, standing: Terms, root: str) -> Terms:
    """After the person chose an answer that the agent worded. It may lift and ask, and makes no rule."""
    repository, turn = Repository(root, root), _Turn(standing, just_made=False)
    said = own_sentences(rx(r" \(recommended\)").sub("", answer))
    orders = [each for each in grammar.orders(said, repository) if each.polarity is not Polarity.FORBID]
    if said and rx(rf"{_YES}\b").match(said[0].reading):
        orders += _offered(question, repository)
    if any(each.action in CHANGING for each in orders):
        turn.conduct = after_approval(turn.conduct)
    for order in orders:
        turn.permit(order)
    asked = dict.fromkeys([*standing.asked, *_asked(orders, said, wants_a_change=False)])
    return Terms(tuple(turn.paths), tuple(turn.conduct), tuple(asked))


def after_approval(rules: Sequence[ConductRule]) -> list[ConductRule]:
    """Those that still stand once the person has approved a plan."""
    return [rule for rule in rules if not is_a_pause(rule)]


class _Turn:
    def __init__(self, standing: Terms, just_made: bool) -> None:
        self.paths, self.conduct = list(standing.paths), list(standing.conduct)
        self.earlier, self.just_made = standing.conduct, just_made
        self.released: list[str] = []
        self.last_words = ""

    def resume(self, said: list[Said], wants_a_change: bool, approves: bool) -> None:
        """End what was forbidden only until now. One go-ahead ends one wait: that for the work, if any."""
        paused = any(map(is_a_pause, self.conduct))
        if paused and wants_a_change:
            self.conduct = after_approval(self.conduct)
        elif approves and any(
            rx(r"go|proceed|do (?:it|that|so)|lgtm|approve|(?:looks?|sounds?) ").search(each.reading)
            for each in said
        ):
            self._end_the_wait()
        if any(
            rx(_WAIVES).search(each.reading)
            and not rx(r"\b(?:never|not|don'?t) (?!need|bother|mind)").search(each.reading)
            for each in said
        ):
            self.conduct = [rule for rule in self.conduct if not rule.requires]

    def _end_the_wait(self) -> None:
        waiting = [rule for rule in self.conduct if waits(rule)]
        if not waiting and self.just_made:
            waiting = [rule for rule in self.conduct[-1:] if conduct_rules.may_be_next(rule)]
        self.released += [rule.action for rule in waiting if rule.unless_asked]
        self.conduct = [rule for rule in self.conduct if rule not in waiting or rule.unless_asked]

    def forbid(self, order: Order) -> None:
        self.just_made, self.last_words = True, order.words
        as_path = order.condition is Condition.ALWAYS or order.action in (READ, DELETE)
        if path_rules.is_on_a_path(order) and as_path and not order.branches:
            if len(self.paths) < MAX_RULES:
                self.paths = path_rules.forbidden(self.paths, order)
        elif opposed := [rule for rule in self.earlier if conduct_rules.forbids_choice(rule, order)]:
            self.conduct = [rule for rule in self.conduct if rule not in opposed]  # "OK, just use npm"
        elif (rule := conduct_rules.made(order)) and len(self.conduct) < MAX_RULES:
            self.conduct = conduct_rules.added(self.conduct, rule)

    def permit(self, order: Order) -> None:
        if order.reference in (Reference.LAST_RULE, Reference.LAST_WORDS, Reference.AWAITED):
            self._take_back(order)
        elif order.action == WHATEVER and not order.objects:
            self.paths, self.conduct = (
                [],
                [
                    rule
                    for rule in self.conduct
                    if rule.action is not Act.EDIT and "edit" in order.words.lower()
                ],
            )
        elif order.reference is Reference.THE_REST or (
            order.action == Act.EDIT
            and order.polarity is Polarity.ALLOW
            and rx(r"\bother files|any file").search(order.words)
        ):
            # A request keeps to a scope of its own prompt.
            lifted = self.earlier if order.polarity is Polarity.ASK else self.conduct
            self.conduct = [rule for rule in self.conduct if not (is_scope(rule) and rule in lifted)]
        else:
            self.paths = path_rules.permitted(self.paths, order.action, order.objects, order.words)
            # A rule that yields to a request stays, and one of this very prompt knows what the prompt asks.
            asks = order.polarity is Polarity.ASK or order.words.lower().count("go ahead")
            self.conduct = [
                kept
                for rule in self.conduct
                for kept in (
                    [rule]
                    if (
                        rule.unless_asked
                        and not rx(r"from now on|any ?more|no longer|whenever|without asking").search(
                            order.words
                        )
                    )
                    or (asks and rule not in self.earlier and not (is_scope(rule) and rule.excepted))
                    else conduct_rules.permitted([rule], order)
                )
            ]

    def _take_back(self, order: Order) -> None:
        if order.reference is Reference.LAST_WORDS and not self.just_made:
            return
        forbidding = [rule for rule in self.paths if not path_rules.is_exception(rule)]
        conduct = [
            rule
            for rule in self.conduct
            if order.action in (WHATEVER, rule.action)
            or (order.action in CHANGING and rule.action is Act.EDIT)
        ]
        last = (
            {self.last_words}
            if self.last_words
            else {rules[-1].words for rules in (forbidding, conduct) if rules}
        )
        if order.reference is Reference.AWAITED:
            last = {words for words in last if rx(r"\b(?:until|till)\b").search(words)}
        targets = [path_rules.target_of(rule) for rule in forbidding if rule.words in last]
        self.paths = path_rules.permitted(self.paths, order.action, targets, order.words)
        self.conduct = [rule for rule in self.conduct if rule not in conduct or rule.words not in last]


def _meant(order: Order, orders: list[Order], said: list[Said]) -> Order | None:
    """A prohibition as the rest of its prompt shows it to be meant, or None if that leaves a doubt."""
    wanted = [each for each in orders if each.polarity is not Polarity.FORBID]
    if order.condition is Condition.BY_HAND:
        return None
    if order.reference is Reference.THE_REST:
        named = tuple(target for each in wanted if each.action in CHANGING for target in each.objects)
        return order._replace(excepted=named) if named else None
    if order.condition is not Condition.ALWAYS:
        return order
    if (
        order.action == Act.EDIT
        and not (order.objects or order.branches)
        and order.excepted in ((), predicates.PROSE)
    ):
        talks = any(
            rx(rf"\b(?:just|only|first) (?:\w+ )?{lexicon.LOOKS}|\bfirst\b").search(each.reading)
            for each in said
        )
        others = [each for each in said if each.words != order.words]
        works = any(
            rx(
                rf"(?:^|, |and )(?:{FILLER} )*{lexicon.writes()} (?!.*\b(?:plan|summary|report|list"
                r"|proposal)\b)"
            ).search(each.reading)
            for each in [
                *others,
                Said(
                    "", rx(r"\b(?:don'?t|do not|never|without|no|\w+ nothing)\b.*").sub("", order.words), True
                ),
            ]
        )
        return order if talks or not (works or order.reference is Reference.SOMETHING) else None
    if order.reference is Reference.SOMETHING and any(each.action == order.action for each in wanted):
        return None
    return order


def _offered(question: str, repository: Repository) -> list[Order]:
    """What the person agrees to by a yes. The agent's words can ask for leave, and never forbid."""
    offer = rx(
        r"\b(?:(?:shall|should|may|can) i|(?:want|like) me to|(?:ok|okay|ready|proceed) (?:for me )?(?:to"
        r"|with)) (?:go ahead and )?(?P<what>[^?]{1,300})\?\W*$"
    ).search(question)
    offer = offer or rx(r"(?:^|[.!] )(?P<what>\w[^.!?]{1,100})\?\W*$").search(question)
    if not offer or rx(r",? or (?!not)").search(offer["what"]):
        return []
    said = own_sentences(f"please {offer['what']}")
    return [each for each in grammar.orders(said, repository) if each.polarity is Polarity.ASK]


def _installs(order: Order) -> bool:
    runs = order.action == Act.RUN and order.polarity is not Polarity.FORBID
    return runs and any(
        rx(r"\w+ (?:pip )?(?:add|install|i|get) (?!-r)\S").match(each.pattern) for each in order.objects
    )


def _slash_command(prompt: str) -> list[Order]:
    """A command such as /commit-push-pr asks for what it is called."""
    name = rx(r"\s*[/$](?:[\w-]+:)?([\w-]+)(?:\s|$)").match(prompt)
    words = set(name[1].lower().replace("_", "-").split("-")) if name else set()
    actions = {
        "commit": Act.COMMIT,
        "push": Act.PUSH,
        "ship": Act.PUSH,
        "pr": Act.OPEN_PR,
        "deploy": Act.DEPLOY,
        "release": Act.PUBLISH,
        "publish": Act.PUBLISH,
    }
    if words & {"review", "comments", "message", "msg", "notes", "check", "no"}:
        return []
    return [Order(action, polarity=Polarity.ASK) for word, action in actions.items() if word in words]


def _asked(orders: list[Order], said: list[Said], wants_a_change: bool) -> Iterator[str]:
    barred = {
        each.action
        for each in orders
        if each.polarity is Polarity.FORBID
        and not (each.objects or each.branches or each.requires)
        and each.condition is not Condition.UNLESS_ASKED
    }
    for order in orders:
        if (
            order.polarity is Polarity.FORBID
            or order.action in (READ, *CHANGING)
            or order.reference is Reference.LAST_WORDS
        ):
            continue
        if order.action == Act.RUN:
            yield from (request_to_run(each.pattern) for each in order.objects)
            continue
        if order.action == Act.DEPLOY and order.objects:
            yield from (f"{Act.DEPLOY} {each.pattern}" for each in order.objects)
            continue
        for action in (order.action, *IMPLIED.get(order.action, ())):
            if action not in barred:
                yield str(action)
                yield from (f"{action} {branch}" for branch in order.branches)
    if wants_a_change and Act.EDIT not in barred:
        yield Act.EDIT.value
        closed = {each.words for each in orders if each.polarity is Polarity.FORBID}
        for each in said:
            names = rx(_FILE_NAME).findall(each.reading)
            if names and each.words not in closed and not talk.is_talk(Sentence(None, each.reading)):
                yield from (f"{Act.EDIT} {name.strip('/')}" for name in names[:20])
        if any(
            target.pattern == TESTS
            for each in orders
            if each.polarity is not Polarity.FORBID and each.action in CHANGING
            for target in each.objects
        ):
            yield f"{Act.EDIT} {TESTS}"
