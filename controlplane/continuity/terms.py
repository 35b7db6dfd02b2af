"""A task's terms: the rules and the instructions that the person's prompts make and lift."""

from __future__ import annotations

from dataclasses import dataclass

from controlplane.continuity.entries import Entry
from controlplane.continuity.gitstate import some
from controlplane.continuity.state import (
    Instruction,
    Rule,
    State,
    is_exception,
    rule_name,
    stored_rules,
    united,
)
from controlplane.core.tasks import task_rules
from controlplane.language import prohibitions
from controlplane.store.journal.streams import Stream

MAX_INSTRUCTIONS = 200
TYPED_PROMPT = 1500  # longer ones are mostly pasted


@dataclass(frozen=True)
class Speaker:
    """Whose prompts a stream holds."""

    root: str
    name: str
    automation: bool = False
    agent: str = ""  # a subagent's prompts are an agent's words, and make neither rules nor instructions


def rules_after(prompt: str, standing: list[Rule], speaker: Speaker, cwd: str, just_made: bool) -> list[Rule]:
    if not speaker.automation:
        after = prohibitions.apply(prompt, task_rules(standing), speaker.root, cwd, just_made=just_made)
        return stored_rules(after, standing)
    # The standing rules come last, so that no exception in the prompt can open them.
    return united(stored_rules(prohibitions.apply(prompt, (), speaker.root, cwd)), standing)


def without(rules: list[Rule], patterns: list[str]) -> list[Rule]:
    left = [rule for rule in rules if rule["pattern"] not in patterns]
    return stored_rules(prohibitions.without_idle_exceptions(list(task_rules(left))), left)


def set_rules(state: State, rules: list[Rule]) -> None:
    """The words of a lifted rule stay, with a note, since they may say more than the rule did."""
    kept = {rule["pattern"] for rule in rules}
    for rule in state.rules:
        if rule["pattern"] not in kept and not is_exception(rule):
            words = " ".join(rule["words"].split())
            for each in state.instructions:
                if (words in each["text"] or each["text"] in words) and rule["pattern"] not in each["lifted"]:
                    each["lifted"].append(rule["pattern"])
    state.rules = rules


def heed(state: State, request: Entry, speaker: Speaker) -> None:
    text, standing = request.get("text", ""), state.rules
    if "made" in request:  # the person was told of these, so they stand whatever has changed on disk
        kept, made = [rule for rule in standing if rule_name(rule) not in request["lifted"]], request["made"]
        rules = united(made, kept) if speaker.automation else united(kept, made)
    elif standing or request.get("instructions"):
        rules = rules_after(text, standing, speaker, request.get("cwd", speaker.root), state.just_ruled)
    else:
        rules = []
    set_rules(state, rules)
    state.just_ruled = any(rule not in standing for rule in rules)
    typed = len(text) <= TYPED_PROMPT
    for sentence in request.get("instructions", ()):
        _instruct(
            state, Instruction(text=" ".join(sentence.split()), by=speaker.name, typed=typed, lifted=[])
        )


def _instruct(state: State, instruction: Instruction) -> None:
    state.instructions = [each for each in state.instructions if each["text"] != instruction["text"]]
    state.instructions.append(instruction)
    if len(state.instructions) > MAX_INSTRUCTIONS:
        # Pasted ones go first. Of typed ones, the opening terms and the latest word matter most.
        pasted = next((n for n, each in enumerate(state.instructions) if not each["typed"]), None)
        del state.instructions[MAX_INSTRUCTIONS // 2 if pasted is None else pasted]


def lifted(state: State, entry: Entry, _: Speaker) -> None:
    set_rules(state, without(state.rules, entry["patterns"]))


def carry_over(state: State, adopted: State) -> None:
    """What the person said in this session goes on holding in the task that it takes up."""
    adopted.rules = united(adopted.rules, state.rules)
    for instruction in state.instructions:
        _instruct(adopted, instruction)


def take_request(stream: Stream, entry: Entry, speaker: Speaker, unread: bool) -> None:
    """Its rules must hold at the very next call, long before the entry is folded."""
    standing = stream.rules
    stream.rules = rules_after(entry.get("text", ""), standing, speaker, entry["cwd"], stream.just_ruled)
    made = [rule for rule in stream.rules if rule not in standing]
    stream.just_ruled = bool(made)
    if not unread:  # else the prompt may lift a rule that is still in the transcript
        names = {rule_name(rule) for rule in stream.rules}
        entry["made"] = made
        entry["lifted"] = [rule_name(rule) for rule in standing if rule_name(rule) not in names]


def rule_news(stream: Stream) -> str:
    """One line on the rules that were made or lifted since the person was last told."""
    names = [rule_name(rule) for rule in stream.rules]
    made, lifted = [n for n in names if n not in stream.told], [n for n in stream.told if n not in names]
    stream.told = names
    parts = [f"lifted for this task: {some(lifted)}."] * bool(lifted)
    parts += [
        f"enforced for this task: {some(made)}. To lift it, say so or run `controlplane task lift`;"
        " `controlplane task promote` keeps it for the project."
    ] * bool(made)
    return f"controlplane: {' Now '.join(parts)}" if parts else ""
