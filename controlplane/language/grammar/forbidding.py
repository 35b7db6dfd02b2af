"""What a clause forbids."""

from __future__ import annotations

from collections.abc import Iterator

from controlplane.core.conduct import Act
from controlplane.language.grammar import checks, conditions, context, lexicon, predicates
from controlplane.language.grammar import frames as say
from controlplane.language.grammar.choices import by_choice, by_complaint, left_to_the_person
from controlplane.language.grammar.lexicon import CHANGES, LOOKS
from controlplane.language.grammar.predicates import edits
from controlplane.language.grammar.sentence import Sentence, Thing
from controlplane.language.grammar.states import IS, by_state, tells_of_a_fault
from controlplane.language.orders import (
    READ,
    REWORK,
    Condition,
    Order,
    Phrase,
    Reading,
    Reference,
)
from controlplane.language.words import is_imperative, rx

# "No changes to x" may be an observation.
_OBSERVES = (
    r"\b(?:i(?! want| need|'d like)|it|there|(?<!files you )(?<!what you )\w+ed|ran|shows?|still|hmm+|wait"
    r"|has|have|with)\b"
)

_COMPLAINS = (
    r"\b(?:why|did you|you (?:forgot|didn't|haven't|missed|said)|please do|try again|looks good|lgtm)\b"
)

# "Refactor freely, as long as you don't touch x" forbids; "it works as long as you don't" describes.
_GRANTS = r"\b(?:you(?:'re| are) free|you (?:can|may)|feel free|anything goes|whatever you)\b"

_PROVIDED = r"(?:(?:as|so) long as|provided(?: that)?) you "

_UNLESS_ASKED = rf"(?:unless|until) [^,;]*\b{conditions.CONSENT}\b[^,;]*, $"


def forbids(sentence: Sentence, at: int) -> Phrase | None:
    text, before = sentence.text, sentence.text[:at]
    provided = rx(_PROVIDED).match(text, at) if rx(_GRANTS).search(before) or is_imperative(before) else None
    negated = bool(rx(r"don'?t|do not").match(text, at))
    if unless_asked := rx(_UNLESS_ASKED).search(
        rx(conditions.MY_WORD).sub("", f" {before}")[1:]
        if rx(rf"{say.FORBIDS}{lexicon.verb('change')} \S+[./]").match(text, at)
        else before
    ):
        before = before[: unless_asked.start()]
    for way in (_by_verb, _by_noun, _by_scope, by_state, by_choice, left_to_the_person, by_complaint):
        for phrase, addressed, condition in way(sentence, provided.end() if provided else at):
            if not phrase or not context.is_an_order(
                before, addressed=addressed or bool(provided), negated=negated
            ):
                continue
            if found := conditions.completed(sentence, _up_to_a_subject(sentence, phrase)):
                condition = Condition.UNLESS_ASKED if unless_asked else condition
                orders = [
                    each._replace(condition=condition) if each.condition is Condition.ALWAYS else each
                    for each in found.orders
                ]
                return Phrase(orders, found.end)
    gate = checks.gate(sentence, at)
    return gate if gate and context.is_an_order(before, addressed=False, negated=False) else None


def _up_to_a_subject(sentence: Sentence, phrase: Phrase) -> Phrase:
    """The end of a list may be the subject of the next clause: "don't touch a, b is where it goes"."""
    if not rx(r" (?:is|are|has|needs?|should|can|instead)\b(?! (?:off|not allowed|allowed))").match(
        sentence.text, phrase.end
    ):
        return phrase
    comma = sentence.text.rfind(",", 0, phrase.end)
    later = sentence.things(comma + 2) if comma > 0 else []
    if not later or len(later) >= len(phrase.orders):
        return phrase
    return Phrase(phrase.orders[: -len(later)], comma)


def _by_verb(sentence: Sentence, at: int) -> Iterator[Reading]:
    text = sentence.text
    if found := rx(rf"(?P<which>which )?{say.FORBIDS}").match(text, at):
        if found["which"]:
            verb = rx(lexicon.verb()).match(text, found.end())
            things = [Thing("path", target, 0) for target in sentence.antecedent(at)]
            orders = (
                predicates.orders_of(sentence, lexicon.classes(verb[0].lower()), things)
                if verb and things
                else []
            )
            yield Reading(Phrase(orders, verb.end()) if verb and found["addressed"] else None, True)
        # "Don't read it again" saves time, and forbids nothing.
        elif not rx(r"(?:don'?t|do not) (?:read|open|look at|run) \S+ again").match(text, at):
            yield Reading(predicates.predicates(sentence, found.end(), at), bool(found["addressed"]))
    if found := rx(say.ASK_FIRST).match(text, at):
        phrase = predicates.doing(sentence, found.end(), at)
        # Who wants to be asked before the work is done waits for this piece of work, and not for every one.
        once = found["tells"] or (
            phrase and all(each.action == Act.EDIT and not each.objects for each in phrase.orders)
        )
        yield Reading(phrase, condition=Condition.YET if once else Condition.UNLESS_ASKED)
    if (found := rx(say.CANNOT).match(text, at)) and not tells_of_a_fault(sentence):
        yield Reading(predicates.predicates(sentence, found.end(), at), True)
    if found := rx(say.WITHOUT).match(text, at):
        work = text[:at] or rx(r"^.*?[,:] ").sub("", text)
        # "Can you do it without touching x?" may ask whether it can be done.
        asks = sentence.question and rx(r"\b(?:do|fix|solve) (?:it|this|that) $|\breally\b").search(text[:at])
        ours: object = context.is_the_agents_work(work) or rx(
            rf"(?:{say.WISH})?{LOOKS}" + r"(?!.*\b(?:how|whether|if|why)\b)" * bool(at)
        ).match(work)
        phrase = predicates.doing(sentence, found.end(), at) or _changes(sentence, found.end())
        ours = ours or (
            phrase
            and phrase.orders[0].action == Act.ADD_DEPENDENCY
            and rx(r"\w+ (?:the|it|this|an?) (?!.*\b(?:is|are|was|can)\b)").match(work)
        )
        if (
            phrase
            and ours
            and not asks
            and not rx(r"if not|otherwise").match(sentence.following)
            and not rx(r"\b(?:never|not|no|don'?t)\b").search(work[:at])
        ):
            yield Reading(
                phrase._replace(orders=[each for each in phrase.orders if each.action != READ]), True
            )


def _changes(sentence: Sentence, at: int) -> Phrase | None:
    """As in "changes to x", or "code changes"."""
    found = rx(
        rf"(?P<what>{CHANGES}|implementation|coding|code(?= yet))(?: (?:allowed|at all|please|whatsoever"
        r"|(?:(?:should|may|must|are to) be|are|get) made))?(?P<link> (?:to|in|under|inside) | there\b)?"
    ).match(sentence.text, at)
    if not found or rx(r"updates|fix").search(found["what"]):
        return None
    if found["link"] and found["link"] != " there":
        return edits(sentence.objects(found.end(), at))
    clause = rx(r"(?:\w+ )*$").search(sentence.text[:at])
    if topic := sentence.topic(clause.start() if clause else at):
        return Phrase([Order(Act.EDIT, tuple(topic))], found.end())
    spared = predicates.PROSE if "cod" in found["what"].lower() else ()
    return None if found["link"] else Phrase([Order(Act.EDIT, excepted=spared)], found.end())


def _by_noun(sentence: Sentence, at: int) -> Iterator[Reading]:
    text = sentence.text
    if found := rx(rf"(?:{say.CARE})?{say.NONE}").match(text, at):
        observed = rx(rf"{_OBSERVES}|\b(?:case|state|scenario|repo|mode|offline)s?\b").search(
            text[:at]
        ) or rx(_COMPLAINS).search(f"{text} {sentence.following}")
        polite = rx(say.CARE).match(text, at) or rx(r"\b(?:please|pls),? $").search(text[:at])
        is_asked = polite or not (found["bare"] and observed)
        if is_asked:
            yield Reading(_changes(sentence, found.end()))
        if is_asked or (
            is_imperative(text)
            and not rx(rf"{LOOKS}|run|try|.*\b(?:case|state|where|mode|flag|option|offline)\b").match(text)
        ):
            # "No, commit it" has often lost its comma.
            answers = found["bare"] and rx(
                rf"{lexicon.verb()}(?<!ing) (?:it|th\w+|to|every\w+|all|an?|my|your|now|first|`"
                r"|\S+[./])|use |run "
            ).match(text, found.end())
            yield Reading(None if answers else predicates.doing(sentence, found.end(), at))
    if found := rx(say.KEEPS_AWAY).match(text, at):
        yield Reading(edits(sentence.objects(found.end(), at)))
    if found := rx(r"(?:hands off|leave (?:alone|as[- ]is))(?=(?:,? please)?[.!]*$)").match(text, at):
        yield Reading(Phrase([Order(Act.EDIT, (each,)) for each in sentence.topic(at)], found.end()))
    if not sentence.question and (
        banned := rx(
            rf"{IS}(?:{say.BANNED}|(?P<asked>only allowed|to be approved))| (?P<needs>requires?|needs?) "
            r"(?:\w+ ){0,2}(?:approval|permission|confirmation)"
        ).search(text, at)
    ):
        phrase = _changes(sentence, at) or predicates.doing(sentence, at, at)
        if phrase and phrase.end == banned.start() and not banned["asked"]:
            condition = Condition.UNLESS_ASKED if banned["needs"] else Condition.ALWAYS
            yield Reading(phrase._replace(end=banned.end()), True, condition)


def _by_scope(sentence: Sentence, at: int) -> Iterator[Reading]:
    """All but some paths, or an action at no time but one."""
    text = sentence.text
    if found := rx(say.KEEPS_WITHIN).match(text, at):
        things = sentence.things(found.end())
        end = conditions.past(text, things[-1].end, " only") if things else 0
        yield Reading(_all_but(edits(things, end)))
    things = sentence.things(at + len("only ")) if text[at:].lower().startswith("only ") else []
    if things and (
        found := rx(r" (?:should|may|must) (?:change|be (?:changed|edited|modified|touched))").match(
            text, things[-1].end
        )
    ):
        yield Reading(_all_but(edits(things, found.end())), True)
    if found := rx(
        rf"before (?:you )?(?P<what>[^,]+), (?=(?:{say.WISH})?(?:tell|show|ask|check with) me"
        r"|explain|propose)"
    ).match(text, at):
        phrase = predicates.doing(sentence, found.start("what"), at)
        if phrase and phrase.end == found.end("what"):
            yield Reading(phrase._replace(end=len(text)), True, Condition.YET)
    opening = rf"(?=.*(?:only|nothing else)){say.ONLY}(?:(?P<first>only(?: ever)?) )?"
    if found := rx(opening).match(text, at):
        verb = rx(rf"(?:{lexicon.verb('change')}|work (?:in|on|within|inside)) only:? ").match(
            text, found.end()
        )
        phrase = (
            edits(sentence.things(verb.end())) if verb else predicates.predicates(sentence, found.end(), at)
        )
        if phrase:
            last = rx(r" only\b|,? (?:and )?nothing else").match(text, phrase.end)
            end = last.end() if last else phrase.end
            when = rx(r" (?:when|if|after|once|on|upon|with)\b").match(text, end)
            if (found["first"] or last) and when:
                yield Reading(_only_when(sentence, phrase, when.end()))
            elif found["first"] or last or verb:
                yield Reading(_all_but(phrase._replace(end=end)))
    if found := rx(r"(?:touch|change|edit|modify) (?=nothing)").match(text, at):
        nothing = rx(r"nothing(?P<rest> else)?").match(text, found.end())
        assert nothing
        reference = Reference.THE_REST if nothing["rest"] else Reference.ANYTHING
        yield Reading(
            edits(sentence.things(found.end()))
            or Phrase([Order(Act.EDIT, reference=reference)], nothing.end())
        )
    things = sentence.subjects(at) if " the only " in text else []
    only = (
        r" (?:is|are) the only (?:files?|folders?|place|thing) (?:that )?(?:you (?:can|may|should|need to"
        r"|are allowed to)|to) (?:touch|edit|modify|change)"
    )
    if things and (found := rx(only).match(text, things[-1].end)):
        yield Reading(_all_but(edits(things, found.end())), True)
    looks = (
        r"(?:this is (?:a )?)?read[- ]only(?: (?:review|task|mode|audit|analysis|investigation|session|pass"
        r"|please|for now)\b|(?=:))|(?:plan(?:ning)?|review|analysis|research|investigation"
        r"|discussion) only\b"
    )
    if (
        (found := rx(looks).match(text, at))
        and not any(sentence.mentions(at))
        and not rx(r"\w").search(text[:at].rpartition(",")[2])
    ):
        yield Reading(Phrase([Order(Act.EDIT, excepted=predicates.PROSE)], found.end()))


def _all_but(phrase: Phrase | None) -> Phrase | None:
    if not phrase or not all(order.action in (Act.EDIT, REWORK) and order.objects for order in phrase.orders):
        return None
    if any(order.action == REWORK for order in phrase.orders):  # "only fix a.py" leaves other work open
        return None
    spared = tuple(target for order in phrase.orders for target in order.objects)
    return Phrase([Order(Act.EDIT, excepted=spared)], phrase.end)


def _only_when(sentence: Sentence, phrase: Phrase, at: int) -> Phrase | None:
    """To do it only when something holds is not to do it unless that holds."""
    turned = Sentence(sentence.repository, f" unless{sentence.text[at:]}", following=sentence.following)
    found = conditions.completed(turned, phrase._replace(end=0))
    return found and found._replace(end=at + found.end - len(" unless"))
