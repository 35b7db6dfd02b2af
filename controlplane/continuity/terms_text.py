"""A task's rules and instructions, as an agent is told them."""

from __future__ import annotations

from controlplane.continuity import briefing
from controlplane.continuity.budget import Page, size
from controlplane.continuity.gitstate import some
from controlplane.continuity.state import Instruction, Rule, State, rule_name
from controlplane.core.text import one_line

RULES = briefing.TASK_RULES
INSTRUCTIONS = "Instructions, word for word (oldest first; a later one wins)"
REMARKS = "The user also said (some of it may be done with)"
HEADINGS = (RULES, INSTRUCTIONS, REMARKS)
SUBAGENT_BYTES = 2_500


def for_subagent(parent: State, rules: list[Rule], reader: str) -> str:
    page = Page(SUBAGENT_BYTES, HEADINGS)
    writer = TermsWriter(
        page, State(parent.task, rules=rules, instructions=parent.instructions), reader, False
    )
    writer.rules()
    writer.instruct(typed=True)
    return page.text()


class TermsWriter:
    def __init__(self, page: Page, state: State, reader: str, roomy: bool) -> None:
        self.page, self.state, self.reader, self.roomy = page, state, reader, roomy
        quoted = {one_line(rule["words"], 600) for rule in state.rules}
        self.instructions = [
            (number, each)
            for number, each in enumerate(state.instructions)
            if each["text"] not in quoted or each["lifted"] or each["by"] != reader
        ]

    def rules(self) -> None:
        lines = briefing.rule_lines(self.state.rules)
        if sum(map(size, lines)) > 2000 and not self.roomy:
            self.instructions = list(enumerate(self.state.instructions))
            lines = [some([rule_name(rule) for rule in self.state.rules], 60)[:2000]]
        for number, line in enumerate(lines):
            self.page.offer(RULES, number, f"- {line}")

    def instruct(self, typed: bool, within: int | None = None) -> None:
        wanted = [(number, each) for number, each in self.instructions if each["typed"] == typed]
        # The opening terms and the latest word, then inwards.
        for rank in range(len(wanted)):
            number, each = wanted[rank // 2 if rank % 2 else -1 - rank // 2]
            self.page.offer(INSTRUCTIONS, number, self._instruction(each), number, within)

    def remarks(self, within: int | None = None) -> None:
        """The latest first, until the room is used."""
        for number, each in reversed(list(enumerate(self.state.remarks))):
            self.page.offer(REMARKS, number, self._instruction(each), number, within)

    def _instruction(self, each: Instruction) -> str:
        notes = [f"said by {one_line(each['by'], 40)}"] * (each["by"] != self.reader)
        notes += [f"since lifted for {some([name.lstrip('/') for name in each['lifted']])}"] * bool(
            each["lifted"]
        )
        return f'- "{one_line(each["text"], 2000)}"' + (f" ({'; '.join(notes)})" if notes else "")

    def left_out(self, shown: list[str]) -> int:
        """`shown`: the requests that the page holds whole."""
        return sum(
            number not in self.page.shown(INSTRUCTIONS) and not any(each["text"] in text for text in shown)
            for number, each in self.instructions
        )
