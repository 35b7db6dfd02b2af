"""A task's terms: the rules and the instructions that the person's prompts make and lift."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from controlplane.continuity.entries import Entry, Mark, mark
from controlplane.continuity.gitstate import some
from controlplane.continuity.state import (
    Instruction,
    Rule,
    State,
    derived_id,
    is_exception,
    on_conduct,
    on_paths,
    rule_name,
    short_id,
    stored_conduct,
    stored_rules,
    united,
)
from controlplane.core.events import Kind
from controlplane.core.tasks import task_conduct, task_rules
from controlplane.core.text import one_line
from controlplane.store.journal.streams import Stream

if TYPE_CHECKING:
    from controlplane.language.chat import Terms

MAX_INSTRUCTIONS, MAX_REMARKS, MAX_ENDED = 200, 40, 200
TYPED_PROMPT = 1500  # longer ones are mostly pasted
CURT_PROMPT = 100
_CURT_NO = re.compile(r"(?i)\b(?:not?|nothing|zero|without|myself|before|i'll)\b|n't")  # "no commits please"
QUESTION = 400  # characters at the end of the agent's message


@dataclass(frozen=True)
class Speaker:
    """Whose prompts a stream holds."""

    root: str
    name: str
    automation: bool = False
    agent: str = ""  # a subagent's prompts are an agent's words, and make neither rules nor instructions


def _after(
    request: Entry, standing: list[Rule], speaker: Speaker, just_made: bool, question: str = ""
) -> tuple[list[Rule], list[str]]:
    """The rules after a prompt, and the actions that it asks for."""
    from controlplane.language import chat

    text, cwd = request.get("text", ""), request.get("cwd", speaker.root)
    if speaker.automation:
        # The standing rules come last, so that no exception in the prompt can open them.
        return united(_stored(chat.apply(text, chat.Terms(), speaker.root, cwd), []), standing), []
    after = chat.apply(text, _terms(standing), speaker.root, cwd, just_made=just_made, question=question)
    return _stored(after, standing), list(after.asked)


def _terms(rules: list[Rule], asked: tuple[str, ...] = ()) -> Terms:
    from controlplane.language.chat import Terms

    return Terms(task_rules(rules), task_conduct(rules), asked)


def _stored(terms: Terms, before: list[Rule]) -> list[Rule]:
    """What a newer version put into the rules as they were `before` stays."""
    earlier = {task_conduct([rule]): rule for rule in on_conduct(before)}
    unread = [rule for rule in on_conduct(before) if not task_conduct([rule])]
    conduct = [earlier.get((rule,)) or stored_conduct(rule) for rule in terms.conduct]
    return [*stored_rules(terms.paths, on_paths(before)), *unread, *conduct]


def without(rules: list[Rule], patterns: list[str]) -> list[Rule]:
    from controlplane.language.path_rules import without_idle_exceptions

    left = [rule for rule in rules if rule["pattern"] not in patterns]
    return stored_rules(without_idle_exceptions(list(task_rules(left))), left)


def set_rules(state: State, rules: list[Rule]) -> None:
    """The words of a lifted rule stay, with a note, since they may say more than the rule did."""
    kept = {rule["pattern"] for rule in rules}
    for rule in state.rules:
        if rule["pattern"] not in kept and not is_exception(rule):
            words, name = " ".join(rule["words"].split()), rule["pattern"].removeprefix("never ")
            for each in (*state.instructions, *state.remarks):
                if (words in each["text"] or each["text"] in words) and name not in each["lifted"]:
                    each["lifted"].append(name)
            if on_conduct([rule]) and all(each["words"] != rule["words"] for each in rules):
                _retire(state, words)
    names = set(map(rule_name, rules))
    state.ended += [_digest(rule) for rule in state.rules if rule_name(rule) not in names]
    del state.ended[:-MAX_ENDED]
    state.rules = rules


def _digest(rule: Rule) -> str:
    return short_id(derived_id(rule_name(rule), rule["words"]))


def _retire(state: State, words: str) -> None:
    """An instruction whose rules are all lifted binds no more."""
    for each in [each for each in state.instructions if each["text"] == words]:
        state.instructions.remove(each)
        _remark(state, each)


def heed(state: State, request: Entry, speaker: Speaker) -> None:
    standing = state.rules
    if "made" in request:  # the person was told of these, so they stand whatever has changed on disk
        kept, made = [rule for rule in standing if rule_name(rule) not in request["lifted"]], request["made"]
        rules = united(made, kept) if speaker.automation else united(kept, made)
    elif standing or _may_make_a_rule(request, speaker):
        rules, _ = _after(request, standing, speaker, state.just_ruled)
    else:
        rules = []
    set_rules(state, rules)
    state.just_ruled = any(rule not in standing for rule in rules)
    typed = len(request.get("text", "")) <= TYPED_PROMPT
    ruled = [rule["words"] for rule in rules if rule not in standing and not is_exception(rule)]
    earlier = {rule["words"] for rule in standing}
    for sentence in dict.fromkeys(
        [*request.get("instructions", ()), *(each for each in ruled if each not in earlier)]
    ):
        _instruct(state, _said(sentence, speaker, typed))
    for sentence in request.get("remarks", ()):
        if sentence not in ruled:
            _remark(state, _said(sentence, speaker, typed))


def _may_make_a_rule(request: Entry, speaker: Speaker) -> bool:
    """Most of a transcript's prompts make none, and reading each one whole would slow its first read."""
    text, remarks = request.get("text", ""), "\n".join(request.get("remarks", ()))
    if request.get("instructions") or (len(text) <= CURT_PROMPT and _CURT_NO.search(text)):
        return True
    return bool(remarks and (remarks == text or _after(request | {"text": remarks}, [], speaker, False)[0]))


def _said(sentence: str, speaker: Speaker, typed: bool) -> Instruction:
    return Instruction(text=" ".join(sentence.split()), by=speaker.name, typed=typed, lifted=[])


def _remark(state: State, remark: Instruction) -> None:
    state.remarks = [*(each for each in state.remarks if each["text"] != remark["text"]), remark][
        -MAX_REMARKS:
    ]


def _instruct(state: State, instruction: Instruction) -> None:
    state.instructions = [each for each in state.instructions if each["text"] != instruction["text"]]
    state.instructions.append(instruction)
    if len(state.instructions) > MAX_INSTRUCTIONS:
        # Pasted ones go first. Of typed ones, the opening terms and the latest word matter most.
        pasted = next((n for n, each in enumerate(state.instructions) if not each["typed"]), None)
        del state.instructions[MAX_INSTRUCTIONS // 2 if pasted is None else pasted]


def lifted(state: State, entry: Entry, _: Speaker) -> None:
    """Rules changed by other means than a prompt: a command, an answer, an approval or a proposal."""
    set_rules(state, united(without(state.rules, entry["patterns"]), entry.get("made", ())))


def carry_over(state: State, adopted: State) -> None:
    """What the person said in this session goes on holding in the task that it takes up."""
    adopted.rules = united(adopted.rules, state.rules)
    for instruction in state.instructions:
        _instruct(adopted, instruction)
    for remark in state.remarks:
        _remark(adopted, remark)


def take_unheard(state: State, other: State) -> None:
    """What the person said of the task in another session. No rule here is loosened, or made again."""
    names = set(map(rule_name, state.rules))
    new = [rule for rule in other.rules if rule_name(rule) not in names and _digest(rule) not in state.ended]
    new = without(new, [])
    # An exception opens the rules before it, so those of this session follow the last one.
    cut = max((number + 1 for number, rule in enumerate(new) if is_exception(rule)), default=0)
    state.rules = [*new[:cut], *state.rules, *new[cut:]]
    heard = {each["text"] for each in (*state.instructions, *state.remarks)}
    for instruction in other.instructions:
        if instruction["text"] not in heard:
            _instruct(state, instruction)


def take_request(stream: Stream, entry: Entry, speaker: Speaker, unread: bool) -> None:
    """Its rules must hold at the very next call, long before the entry is folded."""
    standing = stream.rules
    stream.rules, stream.asked = _after(entry, standing, speaker, stream.just_ruled, stream.question)
    stream.question = ""
    made = [rule for rule in stream.rules if rule not in standing]
    stream.just_ruled = bool(made)
    if not unread:  # else the prompt may lift a rule that is still in the transcript
        names = {rule_name(rule) for rule in stream.rules}
        entry["made"] = made
        entry["lifted"] = [rule_name(rule) for rule in standing if rule_name(rule) not in names]


def take_exchange(stream: Stream, entry: Entry, speaker: Speaker) -> list[Entry]:
    """What else bears on the rules: the agent's closing question, an answer to one, and an approved plan."""
    kind, text, standing = entry["kind"], entry.get("text", ""), stream.rules
    if kind == Kind.MESSAGE:
        stream.question = text[-QUESTION:] if "?" in text[-QUESTION:] else ""
    if speaker.automation or not (
        kind == Kind.ANSWER or (kind == Kind.PLAN and entry.get("failed") is False)
    ):
        return []
    from controlplane.language import chat

    terms = _terms(standing, tuple(stream.asked))
    if kind == Kind.ANSWER:
        terms = chat.answered(entry.get("command", ""), text, terms, speaker.root)
    else:
        terms = terms._replace(
            conduct=tuple(chat.after_approval(terms.conduct)), asked=(*terms.asked, "edit")
        )
    stream.rules, stream.asked = _stored(terms, standing), list(terms.asked)
    return changed(standing, stream.rules)


def changed(before: list[Rule], after: list[Rule]) -> list[Entry]:
    """The mark, if any, by which the fold comes to the same rules."""
    patterns = [rule["pattern"] for rule in before if rule not in after]
    made = [rule for rule in after if rule not in before]
    return [mark(Mark.LIFTED, patterns=patterns, made=made)] if patterns or made else []


def rule_news(stream: Stream) -> str:
    """One line on the rules that were made or lifted since the person was last told."""
    names = [rule_name(rule) for rule in stream.rules]
    made, lifted = [n for n in names if n not in stream.told], [n for n in stream.told if n not in names]
    stream.told = names
    proposed = {rule_name(rule): rule["words"] for rule in stream.rules if rule.get("proposed")}
    made = [
        f'{name} (the agent\'s reading of "{one_line(proposed[name], 80)}")' if name in proposed else name
        for name in made
    ]
    parts = [f"lifted for this task: {some(lifted)}."] * bool(lifted)
    parts += [
        f"enforced for this task: {some(made)}. To lift it, say so or run `controlplane task lift`;"
        " `controlplane task promote` keeps it for the project."
    ] * bool(made)
    return f"controlplane: {' Now '.join(parts)}" if parts else ""
