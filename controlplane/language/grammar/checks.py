"""Gates: what has to pass before an action, in the ways that people say it."""

from __future__ import annotations

from controlplane.core.conduct import Act
from controlplane.language.grammar import lexicon, predicates
from controlplane.language.grammar.sentence import Sentence
from controlplane.language.orders import Order, Phrase
from controlplane.language.words import FILLER, rx

_GATED = (Act.COMMIT, Act.PUSH, Act.OPEN_PR, Act.DEPLOY, Act.PUBLISH)
_CODE = r"`[^`]+`"
_BEFORE = (
    r"\b(?:before|prior to|ahead of|(?:first,? )?(?:and )?only then)(?: (?:you|we|ever|every|each|any|all|a"
    r"|the|attempting to|trying to)\b)* "
)
_RUNS = (
    r"(?:(?:you |we )?(?:must|should|need to|have to|always|first|make sure(?: to| you)?|be sure to"
    r"|remember to|don'?t forget to|ensure you|(?:can|could) you|please|let'?s|i want you to) )*"
    r"(?:(?:re-?)?(?:run|execute):?|(?:format|lint|test|check|verify|validate)(?: \w+){0,4} (?:with|using"
    r"|via|by running)(?= `)) "
)
_SEES_TO = r"(?:(?:always|you must|please) )*(?:make sure|ensure|verify|confirm|check)(?: that)?:? "
_PASS = r"(?:pass(?:es|ing|ed)?|succeeds?|green|clean)"
_FAIL = (
    r"(?:fail(?:s|ing)?|red|broken|(?:do|does)(?: not|n'?t) pass|(?:are|is)(?: not|n'?t) (?:passing|green))"
)
_DOUBT = (
    r"\b(?:if|when(?:ever)?|unless|where|or|except|optional\w*|consider|ideally|only|for (?!the (?:whole"
    r"|entire))|that (?:touch|change|affect|modif)\w*|not|never|no need|manual\w*|can(?! you)|may"
    r"|could(?! you)|hooks?|ci|automatically|after|(?:large|major|significant|big|substantial)\w*)\b|n't\b"
)
_END = r"(?=[,;:(\u2014\u2013!]|\.(?!\w)| - |$)"


def gate(sentence: Sentence, at: int) -> Phrase | None:
    """As in "run the tests before you push", or "before every commit, `make lint` must pass"."""
    text = sentence.text
    before = rx(_BEFORE).search(text, at)
    gated = _gated(sentence, before.end()) if before else None
    if not before or not gated:
        return None
    rest = text[gated.end :]
    if before.start() == at:
        demand = rx(rf"^(?:[,:]| -| \u2014)? (?:{FILLER},? )*").sub("", rest)
        needed = _demanded(demand.partition("; ")[0])
    else:
        is_whole = rx(
            rf"{_END}| (?:to (?:ensure|verify|catch|make|avoid|check|confirm|keep|prevent)|and|so|because"
            r"|please|from now on)\b"
        ).match(rest)
        limit = rx(r"\b(?:if|when|unless|except|that (?:touch|change|affect|modif)\w*)\b").search(
            rest.partition(";")[0]
        )
        needed = _demanded(text[at : before.start()]) if is_whole and not limit else ()
    return (
        Phrase(
            [order._replace(requires=needed) for order in gated.orders],
            len(text) if before.start() == at else gated.end,
        )
        if needed
        else None
    )


def _gated(sentence: Sentence, at: int) -> Phrase | None:
    if found := rx(r"pushing(?: up)? (?:a|the) (?:pr|pull request)").match(sentence.text, at):
        return Phrase([Order(Act.PUSH)], found.end())
    # In "before any commit, `make test`" the list of actions ends at the comma.
    clause = rx(r".*?(?=[,:] (?!(?:or |and )?(?:push|commit|open|creat|deploy))|$)").match(sentence.text, at)
    found_ = predicates.doing(Sentence(None, sentence.text[: clause.end() if clause else None]), at, at)
    orders = [order for order in found_.orders if order.action in _GATED] if found_ else []
    if not found_ or not orders or any(order.objects for order in orders):
        return None
    return Phrase(orders, found_.end)


def _demanded(words: str) -> tuple[str, ...]:
    plain = rx(_CODE).sub("`", words).strip()
    must_pass = rx(
        rf"\b(?:must|should|needs? to|ha(?:s|ve) to)(?: all| always| both)?(?: be)? (?:{_PASS}|run)\b"
    )
    sees_to = rx(_SEES_TO).match(plain) and rx(rf"\b{_PASS}\b|`").search(plain)
    listed = rx(r"`|(?:all )?(?:the )?tests pass|always (?:lint|test|type-?check)(?: and \w+)?$").match(plain)
    return named(words) if rx(_RUNS).match(plain) or must_pass.search(plain) or sees_to or listed else ()


def unless_passed(sentence: Sentence, phrase: Phrase) -> Phrase | None:
    """As in "don't push" and then "until the tests pass", "without running them" or "with failing tests"."""
    clause = rf"(?:{_CODE}|[^,;.`]|, (?=`|(?:\w+,? )?and ))+?"
    found = rx(
        rf",? (?:(?:unless|until|till|before) (?P<passing>{clause}) (?:(?:are|is|have|has|all) )*{_PASS}"
        r"(?: locally| first)?|(?:without|before|(?:unless|until) you(?:'ve| have)?) (?:first )?(?:run"
        rf"|running|passing) (?P<run>{clause})|(?:if|when|while|with|(?:code |changes )?that(?= fail)) "
        rf"(?:(?P<failing>{clause}) (?:(?:are|is) )?{_FAIL}|(?:failing|broken|red|fails) "
        rf"(?P<failed>{clause})(?<!ed))){_END}"
    ).match(sentence.text, phrase.end)
    needed = named(next(filter(None, found.groups()))) if found else ()
    if not found or not needed or any(each.action not in _GATED or each.objects for each in phrase.orders):
        return None
    return Phrase([order._replace(requires=needed) for order in phrase.orders], found.end())


def named(words: str) -> tuple[str, ...]:
    """The commands in these words, and the kinds of check for which they give no command."""
    # What follows the checks says why they are run, or what to do about them.
    words = rx(
        r"(?<=`)(?: to | - |:| \u2014 | \(| and (?:fix|ensure|make sure|address|resolve|verify)"
        r" )[^`]*(?:`.*)?"
    ).sub(lambda found: found[0] if rx(r"(?:,|and) `|\b(?:if|when|unless)\b").search(found[0]) else "", words)
    plain = rx(_CODE).sub("`", words)
    if rx(_DOUBT).search(rx(_RUNS).sub("run ", plain)):
        return ()
    sentence, commands, at = Sentence(None, f"run {words}"), list[str](), 0
    for word in rx(rf"{_CODE}|(?<![^ (])\S+").finditer(sentence.text, 4):
        if word.start() >= at and (things := sentence.things(word.start(), ("command",))):
            if rx(r"[<\[{]|\.\.\.").search(sentence.text[word.start() : things[-1].end]):
                return ()
            commands += [part for each in things for part in each.target.pattern.split(" && ")]
            at = things[-1].end
        elif word.start() >= at and rx(r"pytest|mypy|ruff|tox|eslint|tsc|jest|vitest").fullmatch(
            word[0].strip(",.")
        ):
            commands.append(word[0].strip(",."))
    wanted = [rx(r" (?:-v+|-q|--verbose|--quiet)\b").sub("", each) for each in commands]
    wanted = [each for each in wanted if not rx(r"(?:git|cd|gh)\b|--").match(each)]
    for check, noun in lexicon.CHECKS.items():
        beside_commands = rf"\band (?:the )?{noun}\W*$"
        if rx(beside_commands if commands or "`" in plain else rf"(?<![\w-]){noun}\b(?!-)").search(plain):
            wanted.append(check)
    return tuple(dict.fromkeys(wanted))
