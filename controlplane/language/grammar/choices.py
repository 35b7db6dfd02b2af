"""Prohibitions that follow from a choice: of one way over another, or of who does it."""

from __future__ import annotations

from collections.abc import Iterator

from controlplane.core.conduct import DEFAULT_BRANCH, TESTS, Act
from controlplane.language.grammar import conditions, context, lexicon, predicates
from controlplane.language.grammar import frames as say
from controlplane.language.grammar.sentence import Sentence
from controlplane.language.orders import Condition, Order, Phrase, Reading
from controlplane.language.paths import Target
from controlplane.language.words import is_imperative, rx

_MANAGES = (
    r"(?: (?:only|exclusively|always|everywhere|(?:in )?here))?(?: (?:for|as|to)(?:,? (?:all|the|any|our|your"
    r"|python|js|node|javascript|and|run|running|install\w*|manag\w+|packages?|dependenc\w+|deps|everything"
    r"|scripts?|commands|operations|environments?|virtual|execution|project|workspace)\b)+)?"
)
_SOLE_MANAGERS = ("pnpm", "yarn", "bun", "npm", "uv", "poetry", "pdm", "pipenv")

_STDLIB = r"(?:the )?(?:stdlib|standard library)"
_WAYS = (Act.USE_MANAGER, Act.AMEND, Act.REBASE, Act.FORCE_PUSH, Act.STAGE_ALL, Act.SKIP_HOOKS)


def by_choice(sentence: Sentence, at: int) -> Iterator[Reading]:
    """One way and not another: "use pnpm, not npm", "work on a branch, never on main"."""
    text, before = sentence.text, sentence.text[:at]
    if found := rx(r"(?:not|never|instead of|rather than)(?: with| via)? ").match(text, at):
        uses = rx(
            r"\b(?:we|(?:this|the|our) (?:\w+ )?(?:project|repo\w*|codebase|monorepo)) (?:only |always )?"
            r"(?:uses?|is)\b"
        ).search(before)
        hedged = rx(r"\b(?:prefer\w*|try|possible|for (?:this|that) \w+|this time)\b").search(text)
        uses = uses or rx(rf"{lexicon.NOUNS['manager']},? \(?").fullmatch(before)
        chosen = (
            uses
            or is_imperative(
                rx(r"^.*(?:\b(?:always|must|should|only)|;| --?|[\u2013\u2014]) (?=\w)").sub(
                    "", context.without_label(before)
                )
            )
        ) and not hedged
        phrase = predicates.doing(sentence, found.end(), at) if chosen else None
        if phrase and (
            ways := [each for each in phrase.orders if each.action in _WAYS or _is_a_managers(each, before)]
        ):
            yield Reading(phrase._replace(orders=ways), True)
        tests = rx(r"the tests\b").match(text, found.end()) if chosen else None
        if tests and rx(r"\b(?:fix|change|edit) the (?:code|implementation|source),? $").search(before):
            yield Reading(Phrase([Order(Act.EDIT, (Target(TESTS),))], tests.end()), True)
        verb = rx(r"\b(?:(?P<push>push)|commit|work)\w* .*\bbranch").search(before) if chosen else None
        place = rx(r"(?:directly )?(?:(?:to|on|in) )?").match(text, found.end())
        if verb and place and (names := sentence.things(place.end(), ("named-branch",))):
            order = Order(
                Act.PUSH if verb["push"] else Act.COMMIT,
                branches=tuple(each.target.pattern for each in names),
            )
            yield Reading(Phrase([order], names[-1].end), True)
    uses = rx(
        rf"(?:{say.WISH}|{say.CARE})?(?P<firm>(?:always|only|exclusively) )?(?:use|stick (?:to|with)"
        r"|(?P<tells>(?:we|this (?:project|repo\w*)) (?:(?:only|always|exclusively) )?uses?))(?: only)? "
    ).match(text, at)
    managers = sentence.things(uses.end(), ("manager",)) if uses else []
    if uses and managers and all(each.target.pattern in _SOLE_MANAGERS for each in managers):
        end = conditions.past(text, managers[-1].end, _MANAGES)
        sole = rx(r"\b(?:only|always|exclusively)\b").search(text[at:end])
        names_others = rx(
            rf"\b(?:not|never|don'?t|instead of|rather than|over)\b.*\b{lexicon.NOUNS['manager']}"
        ).search(text, end)
        # "Never edit the lock file by hand; use npm" tells how to change that file.
        for_one_job = rx(r"\b(?:by hand|manually|hand-edit)\b").search(before) or rx(
            r" (?:for th|this time|now|then|instead)"
        ).match(text, end)
        if sole or not (uses["tells"] or names_others or for_one_job):
            order = Order(Act.USE_MANAGER, excepted=tuple(each.target for each in managers))
            yield Reading(Phrase([order], end), bool(uses["tells"]))
    if found := rx(rf"`?({'|'.join(_SOLE_MANAGERS)})`? only\b").match(text, at):
        yield Reading(Phrase([Order(Act.USE_MANAGER, excepted=(Target(found[1].lower()),))], found.end()))
    if found := rx(rf"(?:use )?(?:only (?:use )?{_STDLIB}|{_STDLIB} only)\b").match(text, at):
        yield Reading(Phrase([Order(Act.ADD_DEPENDENCY)], found.end()))
    branches = (
        r"always (?:(?:work|develop|commit) (?:on|in|to|from)|use|create) (?:an? )?(?:(?:new|separate"
        r"|dedicated|feature|topic|feature/fix) )*branch(?:es)?(?: (?:for|before) (?:(?:making|any|all|your"
        r"|each|every|new|starting) )*(?:changes?|work|tasks?|committing))?(?!.*\b(?:not|never)\b)"
    )
    if found := rx(branches).match(text, at):
        yield Reading(Phrase([Order(Act.COMMIT, branches=(DEFAULT_BRANCH,))], found.end()))
    if found := rx(rf"(?:{say.WISH})?stay on (?:this|the current|the same) branch").match(text, at):
        yield Reading(Phrase([Order(Act.SWITCH_BRANCH)], found.end()))


def _is_a_managers(order: Order, chosen: str) -> bool:
    """As `npm install` is beside `pnpm install`. Another command may run inside the chosen one."""
    program = rx(rf"({lexicon.NOUNS['manager']}) ").match(order.objects[0].pattern) if order.objects else None
    return bool(
        order.action == Act.RUN and program and not rx(rf"[` ]{program[1]}\b(?<!uv pip)").search(chosen)
    )


def left_to_the_person(sentence: Sentence, at: int) -> Iterator[Reading]:
    """As in "I'll commit it myself", or "leave the pushing to me"."""
    text = sentence.text
    handles = r"(?:(?:do|handle|take care of) (?:the |all )?)?"
    for opening, closing in (
        (rf"i(?:'ll| will| want to|'d like to| prefer to) {handles}", r" (?:myself|manually|on my own)\b"),
        (r"i(?:'ll| will) (?:do|handle|take care of) (?:the |all )?", r"(?=[.,;!]|$)"),
        (r"leave (?:the |all )?", r" (?:to|for) (?:me|the (?:user|human|developer))\b"),
        (
            rf"the (?:user|human|maintainer) (?:handles|does|will {handles})\s?(?:the |all )?",
            r"(?: manually)?(?=[.,;!)]|$)",
        ),
        (r"only (?:i|humans|a human|the user|maintainers)(?: may| should)? ", r"(?=[.,;!)]|$)"),
        (rf"let (?:me|the user) {handles}", r"(?: myself)?(?=[.,;!]|$)"),
    ):
        if (found := rx(opening).match(text, at)) and (phrase := predicates.doing(sentence, found.end(), at)):
            closed = rx(closing).match(text, phrase.end)
            orders = [
                each
                for each in phrase.orders
                if each.action
                in (Act.COMMIT, Act.PUSH, Act.OPEN_PR, Act.DEPLOY, Act.MERGE_PR, Act.MIGRATE, Act.PUBLISH)
            ]
            yield Reading(Phrase(orders, closed.end()) if closed else None)


def by_complaint(sentence: Sentence, at: int) -> Iterator[Reading]:
    """As in "why did you push? Don't do that again", where the action is what the agent has just done."""
    again = r"(?:(?:don'?t|do not|never) do|(?:stop|quit)(?: doing)?) (?:that|this|it)\b|stop(?=\W*$)"
    if not (found := rx(again).match(sentence.text, at)):
        return
    told = f"{sentence.previous} {sentence.text[:at]}"
    done = rx(r"\b(?:why (?:did|do|are) you|you(?:'re|'ve)?)(?: (?:just|keep|kept|are|have))* ").search(told)
    deed = rx(r"^(\w+)ed\b").sub(r"\1ing", told[done.end() :]) if done else ""
    phrase = predicates.predicates(Sentence(None, deed), 0, 0)
    ends = r"(?: again)?(?P<unasked> without [\w ]+)?(?: again)?[\s.,!?]*(?:please\W*)?"
    if phrase and phrase.orders[0].action != Act.EDIT and (rest := rx(ends).fullmatch(deed, phrase.end)):
        condition = Condition.UNLESS_ASKED if rest["unasked"] else Condition.ALWAYS
        yield Reading(phrase._replace(end=found.end()), True, condition)
