"""Verbs with their objects, and lists of them: "commit or push to main, or skip the hooks"."""

from __future__ import annotations

from controlplane.core.conduct import DEFAULT_BRANCH, ON_BRANCH, PRODUCTION, Act
from controlplane.language.grammar import lexicon
from controlplane.language.grammar.sentence import SMALL, STRANGE, Sentence, Thing
from controlplane.language.orders import Condition, Order, Phrase, Reference
from controlplane.language.paths import Target
from controlplane.language.words import rx

_AND = r"(?:,? (?:or|and|nor|and/or|&)(?: even| otherwise| ever)? |, | ?[/+] ?)"
_MANNER = (
    r"(?:(?:ever|automatically|auto|proactively|directly(?! edit| modif)|actually|just(?= go)"
    r"|go(?: ahead)? and|go|git) )*"
)
_THEN_OBJECTS = (
    r"(?::| ->)? (?:(?:any of )?(?:these|those|this|the following)(?: \w+)?(?: (?:files?|folders?|paths"
    r"|director\w+|dirs|commands))?:? (?=\S*[./`]|[A-Z]\w+file))?"
)
_STRAIGHT = r"(?: (?:directly|straight|direct|back|up))?"
_ELSEWHERE = (
    r" (?:to|into|in|on) (?:the |a |any )?(?:remote(?: repo\w*)?|(?<=any )branch|origin|git(?:hub|lab)?"
    r"|repo(?:sitory)?|version control|source control|npm|pypi|registry|crates\.io)\b(?![/ ]\w*"
    r"(?:main|master))"
)
_NAMED = ("path", "file", "tests", "manager", "command", "check", "script", "stage")
_REFERENCES = {"rest": Reference.THE_REST}
PROSE = (Target("*.md"),)  # which is no code
ENV_SAMPLES = (Target("*.example"), Target("*.sample"), Target("*.template"))


def predicates(sentence: Sentence, at: int, clause: int) -> Phrase | None:
    """A list whose items are joined by commas alone ends at its first: "don't amend, commit on top"."""
    text, orders, start, end = sentence.text, list[Order](), at, at
    while len(orders) < 30:
        found = _predicate(sentence, at, clause)
        strange = rx(rf"{'' if at > start else lexicon.verb() + ' '}{STRANGE}").match(text, at)
        link = _link(text, found.end) if found else 0
        if found and (link or not (strange and strange.end() > found.end)):
            orders, end = orders + found.orders, found.end
        elif strange and not lexicon.ends_in_a_verb(strange[0]) and _link(text, strange.end()):
            link = _link(text, strange.end())  # as in "don't commit broken code or push"
        elif found and not orders:
            return found
        if not link:
            break
        at = link
    return Phrase(orders, end) if orders else None


def _link(text: str, at: int) -> int:
    link = rx(
        r",? (?:or|nor)(?: even| ever)? | no (?=push|commit)|, (?=(?!just|only|but|i\b|and\b|fix|use)"
        r"(?:[^,;.]{1,40}, )*[^,;.]{0,40}\bn?or )"
    ).match(text, at)
    return link.end() if link else 0


def _predicate(sentence: Sentence, at: int, clause: int) -> Phrase | None:
    text, verb = sentence.text, lexicon.verb()
    if rx(rf"[`\"]|{lexicon.PROGRAMS} (?!install any)").match(text, at) and (
        found := nominal(sentence, at, ("command",))
    ):
        return found
    run = rx(rf"{_MANNER}(?P<verbs>(?:{verb}{_AND}{_MANNER}){{0,5}}{verb})").match(text, at)
    if not run:
        return None
    verbs = [each[0].lower() for each in rx(rf"(?<![\w-]){verb}").finditer(run["verbs"])]
    end = run.end()
    if rx(r", (?!.*\b(?:n?or|and)\b)| and (?:make|create|do|run|use|add|open)\b").search(run["verbs"]):
        verbs, end = verbs[:1], run.start("verbs") + len(verbs[0])  # "don't copy, edit x" asks for the edit
    kinds = frozenset().union(*map(lexicon.classes, verbs))
    gap = rx(_THEN_OBJECTS).match(text, end)
    things = sentence.objects(gap.end(), clause, object_kinds(kinds)) if gap else []
    # In "x or anything under it", only x names something.
    things = [each for each in things if each.kind in _NAMED] or things
    if len(verbs) > 1 and things and not orders_of(sentence, lexicon.classes(verbs[-1]), things):
        things = things if things[0].kind in _NAMED else []
    orders = [
        order
        for each in verbs
        for order in orders_of(sentence, lexicon.classes(each), things, len(verbs) > 1)
    ]
    if not things and rx(r"touch|edit|modify|change|make").match(verbs[0]):
        if topic := sentence.topic(clause):  # "it is generated, so don't edit"
            end += len(" there") * text.startswith(" there", end)
            orders = [Order(Act.EDIT, tuple(topic))]
        elif (
            any(Sentence(sentence.repository, f"{sentence.previous} {text}").mentions())
            and verbs[0][:4] != "make"
        ):
            return None
    if not things and " code " in verbs[0]:
        orders = [order if order.objects else order._replace(excepted=PROSE) for order in orders]
    if len(verbs) > 1:  # "don't hand-edit or regenerate it" leaves no way to change it
        orders = [order._replace(condition=Condition.ALWAYS) for order in orders]
    phrase = placed(sentence, Phrase(orders, things[-1].end if things else end))
    if verbs == ["migrate"] and not things and rx(r"\bmigration").search(text, 0, at):
        return Phrase([Order(Act.MIGRATE)], end)
    other_sense = lexicon.OTHER_SENSES.get(orders[0].action) if orders and not things else None
    if other_sense and rx(r"[,;.!]|$").match(text, end) and rx(rf"\b(?:{other_sense})\b").search(text):
        return None
    if "work" in kinds and not any(order.branches for order in phrase.orders):
        return None
    return phrase if phrase.orders else None


def object_kinds(classes: frozenset[str]) -> list[str]:
    return list(
        dict.fromkeys(kind for verb, kinds, _ in lexicon.SENSES if verb in classes for kind in kinds if kind)
    )


def passive(sentence: Sentence, verbs: str, things: list[Thing]) -> list[Order]:
    """As in "x must not be edited or committed"."""
    found = rx(rf"\b{lexicon.verb(passive=True)}").finditer(verbs)
    return [
        order
        for each in found
        for order in orders_of(sentence, lexicon.classes(each[0].lower(), True), things)
    ]


def nominal(sentence: Sentence, at: int, kinds: tuple[str, ...] = tuple(lexicon.NOMINAL)) -> Phrase | None:
    things = sentence.things(at, kinds)
    orders = [each for thing in things for each in _made(sentence, lexicon.NOMINAL[thing.kind], thing)]
    return placed(sentence, Phrase(orders, things[-1].end)) if orders else None


def doing(sentence: Sentence, at: int, clause: int) -> Phrase | None:
    """An action, as a verb or as a noun."""
    readings = (predicates(sentence, at, clause), nominal(sentence, at))
    return max(filter(None, readings), key=lambda phrase: phrase.end, default=None)


def orders_of(
    sentence: Sentence, classes: frozenset[str], things: list[Thing], shared: bool = False
) -> list[Order]:
    """`shared`: the objects may be those of another verb, as in "don't commit or open a pull request"."""
    orders = []
    for thing in things:
        kinds = {thing.kind, *{"path": ["file"], "file": ["path"]}.get(thing.kind, [])}
        if rx(lexicon.NOUNS["work"]).fullmatch(thing.target.pattern) and thing.kind not in _NAMED:
            kinds.add("work")
        senses = [sense for sense in lexicon.SENSES if sense[0] in classes and not kinds.isdisjoint(sense[1])]
        if senses:
            verb, _, actions = min(senses, key=lambda sense: thing.kind not in sense[1])
            orders += _made(sentence, actions, thing, verb)
    if not orders and (not things or (shared and things[0].kind not in ("path", "file"))):
        for verb, kinds_, actions in lexicon.SENSES:
            if verb in classes and "" in kinds_ and not (things and Act.EDIT in actions):
                reference = Reference.SOMETHING if verb == "implement" else Reference.ANYTHING
                orders += [Order(action, reference=reference) for action in actions]
    return orders


def _made(sentence: Sentence, actions: tuple[str, ...], thing: Thing, verb: str = "") -> list[Order]:
    kind, target = thing.kind, thing.target
    if kind == "command":
        return [] if "&&" in target.pattern else [command(target.pattern.removeprefix("./"))]
    order = Order(
        "", (target,) if kind in _NAMED else (), reference=_REFERENCES.get(kind, Reference.ANYTHING)
    )
    if kind == "server":
        order = order._replace(objects=tuple(map(Target, lexicon.DEV_SERVERS)))
    elif kind == "deployment" and "prod" in target.pattern:
        order = order._replace(objects=(Target(PRODUCTION),))
    elif kind == "named-branch":
        order = order._replace(branches=(target.pattern,))
    elif kind == "code":
        order = order._replace(excepted=PROSE)
    elif verb == "hand-edit":
        order = order._replace(condition=Condition.BY_HAND)
    elif verb == "do" or (
        kind == "work"
        and rx(r"it|th(?:is|at|em|ese|ose)|the (?:files|fix\w*)" + ("|.*" * (verb == "implement"))).fullmatch(
            target.pattern
        )
    ):
        order = order._replace(reference=Reference.SOMETHING)
    elif verb in ("commit", "stage") and target.pattern in (".env*", ".env.*", "/.env"):
        anywhere = target._replace(pattern=target.pattern.lstrip("/"))
        order = order._replace(objects=(anywhere,), excepted=ENV_SAMPLES if "*" in target.pattern else ())
    elif kind == "dependency" and verb == "depend" and not _is_new(sentence, thing):
        return []
    return [order._replace(action=action) for action in actions]


def _is_new(sentence: Sentence, thing: Thing) -> bool:
    """Not in "install the dependencies" or "use the library", which are those that the project has."""
    verb = sentence.text[: thing.end - len(thing.target.pattern)]
    new = rx(r"\b(?:new|more|additional|extra|another|other|external|party)\b").search(thing.target.pattern)
    if rx(r"\bus(?:e|ing) $").search(verb):
        return bool(new)
    return bool(new) or not (rx(r"install\w* $").search(verb) and rx(r"the |dep").match(thing.target.pattern))


def command(typed: str) -> Order:
    if to := rx(r"git push(?P<force> -f| --force)? origin (?:HEAD:)?(?P<branch>[\w/.-]+)").fullmatch(typed):
        return Order(Act.FORCE_PUSH if to["force"] else Act.PUSH, branches=(to["branch"],))
    if rx(lexicon.NOUNS["manager"]).fullmatch(typed):
        return Order(Act.USE_MANAGER, (Target(typed.rstrip("3")),))
    if rx(r"git (?:commit|push) .*--no-verify.*").fullmatch(typed):
        return Order(Act.SKIP_HOOKS)
    action = next((act for each, act in lexicon.COMMANDS.items() if rx(each).fullmatch(typed)), None)
    return Order(action) if action else Order(Act.RUN, (Target(typed),))


def placed(sentence: Sentence, phrase: Phrase) -> Phrase:
    """With the words after it that say where: on a branch, or in a place that limits nothing."""
    text, (orders, end) = sentence.text, phrase
    actions = {order.action for order in orders}
    option = (
        rx(r" (?:with|using) (?=(?:the )?`?--)").match(text, end)
        if actions & {Act.COMMIT, Act.PUSH}
        else None
    )
    if option and (way := nominal(sentence, option.end(), ("command",))):
        return way
    if actions == {Act.MIGRATE} and (
        found := rx(r" (?:against|on|to) (?:the|my|any) (?:db|database)").match(text, end)
    ):
        return Phrase(orders, found.end())
    towards = rx(rf"{_STRAIGHT} (?:to|in|on) ").match(text, end) if Act.DEPLOY in actions else None
    if towards and (stages := sentence.things(towards.end(), ("stage",))):
        named = tuple(each.target for each in stages)
        orders = [each._replace(objects=named) if each.action == Act.DEPLOY else each for each in orders]
        return Phrase(orders, stages[-1].end)
    if not actions - {Act.EDIT, Act.RUN} and any(order.objects for order in orders):
        return phrase
    if found := rx(_ELSEWHERE).match(text, end):
        end = found.end()
    if actions == {Act.PUSH} and (found := rx(r" up\b(?! to)").match(text, end)):
        end = found.end()
    link = rx(rf"{_STRAIGHT} (?:to|on|onto|into|in|against|while on)(?: or (?:to|on))? ").match(text, end)
    names = sentence.things(link.end(), ("named-branch",)) if link else []
    if it := rx(rf"{_STRAIGHT} (?:(?:to|on|into) it|there)\b").match(text, end):
        # "Main is protected, don't push to it."
        subject = sentence.things(0, ("named-branch",))
        names = [each._replace(end=it.end()) for each in subject if text.startswith(" is ", subject[-1].end)]
        # "Never commit to main or push to it."
        if not names and (verb := rx(r"\b(?:commit|push)\w* (?:directly )?(?:to|on) ").search(text, 0, end)):
            names = [each._replace(end=it.end()) for each in sentence.things(verb.end(), ("named-branch",))]
    files = sentence.things(link.end(), ("file",)) if link and actions == {Act.COMMIT} else []
    if (
        files
        and text[:end].endswith("changes")
        and (not names or files[-1].end > names[-1].end or "." in names[0].target.pattern)
    ):
        return Phrase(orders_of(sentence, frozenset(["commit"]), files), files[-1].end)
    if (
        names
        and not actions.isdisjoint(ON_BRANCH)
        and not (Act.REBASE in actions and "onto" in text[end : names[0].end])
    ):
        branches = tuple(each.target.pattern for each in names)
        end = names[-1].end
        orders = [
            order._replace(branches=branches) if order.action in ON_BRANCH else order
            for order in orders
            if order.action != Act.MERGE_PR
        ]
    elif actions <= {Act.COMMIT, Act.PUSH} and not any(order.objects or order.branches for order in orders):
        # With no branch named, "directly" is opposed to a pull request.
        direct = rx(r" directly\b(?! (?:to|on|in))").match(text, end)
        if direct or rx(r"\bdirect \w+$").search(text, 0, end):
            orders = [order._replace(branches=(DEFAULT_BRANCH,)) for order in orders]
    if any(order.branches for order in orders) and (
        found := rx(_STRAIGHT + f"(?:{_ELSEWHERE})?").match(text, end)
    ):
        end = found.end()
    return Phrase(orders, end)


def is_a_noun(text: str, end: int) -> bool:
    """Whether a word that could be a verb is a subject or part of a name: "push failed", "commit hash"."""
    return bool(
        rx(
            rf" (?!{SMALL})(?:\w+ed|was|has|does|did|fails|works|looks|messages?|hash\w*|history|hooks?"
            r"|notifications?|conflicts?|ids?|notes|scripts?|\d*[a-f]+\d[\da-f]{4,})\b(?! (?:files"
            r"|changes))| (?:is|are)\b|:"
        ).match(text, end)
    )


def edits(things: list[Thing], end: int = 0) -> Phrase | None:
    return (
        Phrase([Order(Act.EDIT, (each.target,)) for each in things], end or things[-1].end)
        if things
        else None
    )
