"""A task's plan and the person's answers, as an agent is told them."""

from __future__ import annotations

from controlplane.continuity import excerpts, outline, plans, trail
from controlplane.continuity.budget import Page, size
from controlplane.continuity.state import Plan, State, short_id
from controlplane.core.text import counted, one_line

STEP_NAMES = 12
PLAN = "Plan"
STEP = "The current step"
ANSWERS = "Decisions that the user made when asked (oldest first)"
_BOXES = {plans.DONE: "[x] ", plans.CURRENT: "[>] ", plans.BEGUN: "[~] ", "": "[ ] "}
_LEGEND = {
    plans.DONE: "[x] done",
    plans.CURRENT: "[>] in progress",
    plans.BEGUN: "[~] a file that it names was changed",
    "": "[ ] not seen to be done",
}


def shown(state: State) -> Plan | None:
    """A proposal counts only while it waits for the person's reply."""
    waiting = state.proposal and state.proposal["turn"] == state.requests
    return state.proposal if waiting else state.plan


class PlanWriter:
    def __init__(self, page: Page, state: State) -> None:
        self.page, self.state, self.plan = page, state, shown(state)
        self.items = outline.of(self.plan["text"]) if self.plan else ()
        self.in_hand = self.plan is not None and self.plan is plans.in_hand(state)
        stands = plans.progress(self.plan) if self.plan and self.plan is state.plan else {}
        # An empty box would call for work that may have been done long since, with no word of it.
        self.progress = {place: mark for place, mark in stands.items() if self.in_hand or mark == plans.DONE}
        if not state.open_todos() and state.todos:  # and so would one that the agent's own list has passed
            last_done = max((place for place, mark in stands.items() if mark == plans.DONE), default=-1)
            self.progress = {
                place: mark
                for place, mark in self.progress.items()
                if mark == plans.DONE or place > last_done
            }
        self.unmarked = len(stands) > len(self.progress) > 0
        self.lines: dict[int, str] = {}

    def outline(self, limit: int, within: int | None = None) -> None:
        """Steps first, then the other headings, then what is listed under them."""
        if not self.plan:
            return
        self.page.offer(PLAN, "about", self._about(self.plan), -1)
        if not self.items:
            self.page.offer(PLAN, 0, f"- {one_line(self.plan['text'], 8 * limit)}")
        for place, item in sorted(
            enumerate(self.items), key=lambda each: (not each[1].is_step, each[1].depth)
        ):
            line = _BOXES[self.progress[place]] if place in self.progress else ""
            line += excerpts.opening(item.title, limit)
            depth = max(len(outline.ancestors(self.items, item)) - (self.items[0].depth == 1), 0)
            line = f"{' ' * depth}- {line}"
            if self.page.offer(PLAN, place, line, place, within):
                self.lines[place] = line

    def names(self, room: int) -> dict[int, str]:
        """For about so many bytes, what the steps that are left deal with and the page lacks."""
        shown, endings = self.page.words(), {}
        left = [place for place, mark in self.progress.items() if mark != plans.DONE and place in self.lines]
        for place in left if self.in_hand else ():
            new = [name for name in trail.names(self.items[place].text) if name not in shown][:STEP_NAMES]
            if new and size(ending := f" — {', '.join(new)}") <= room:
                endings[place] = ending
                room -= size(ending)
                shown.update(new)
        return endings

    def add_names(self, room: int) -> None:
        for place, ending in self.names(room).items():
            self.page.offer(PLAN, place, self.lines[place] + ending, place)

    def step(self, limit: int) -> None:
        """As the plan has it; without a plan, as the agent wrote it into its todo."""
        place = plans.current(self.plan) if self.plan and self.in_hand else None
        if place is not None:
            known = self.progress[place] == plans.CURRENT
            lead = "In the plan's words:" if known else "Probably this one, in the plan's words:"
            self.page.offer(STEP, "plan", f"{lead}\n{excerpts.quoted(self.items[place].text, limit)}")
        for number, text, status in self.state.todos:
            detail = self.state.todo_details.get(number)
            if status == "in_progress" and detail and place is None:
                self.page.offer(STEP, number, f"{one_line(text, 120)}:\n{excerpts.quoted(detail, limit)}")

    def whole(self) -> None:
        if self.plan:
            self.page.offer(PLAN, "whole", f"In full:\n{excerpts.quoted(self.plan['text'], 100_000)}", 1e9)

    def answers(self, asked: int, answered: int, within: int | None = None) -> None:
        for number, each in reversed(list(enumerate(self.state.answers))):
            words, _, meaning = each["answer"].partition("\n\n[")
            line = f'- {excerpts.opening(each["question"], asked)} → "{excerpts.opening(words, answered)}"'
            if meaning and len(words) + 60 < answered:
                line += f" ({one_line(meaning.removesuffix(']'), answered - len(words))})"
            self.page.offer(ANSWERS, number, line, number, within)

    def left_out(self) -> dict[str, int]:
        return {
            "plan item": len(self.items) - sum(isinstance(key, int) for key in self.page.shown(PLAN)),
            "answer": len(self.state.answers) - len(self.page.shown(ANSWERS)),
        }

    def _about(self, plan: Plan) -> str:
        since = self.state.requests - plan["turn"]
        if plan is not self.state.plan:
            standing = "Proposed, and NOT yet approved by the user."
        else:
            standing = f"Approved by the user {counted(since, 'turn') + ' ago' if since else 'in this turn'}"
            standing += "." if self.in_hand else "; the talk has moved on, and it may be finished."
        where = f"`controlplane task show {short_id(self.state.task)}`"
        where = f"{one_line(plan['file'], 200)}, or {where}" if plan["file"] else where
        legend = ", ".join(words for mark, words in _LEGEND.items() if mark in self.progress.values())
        legend += "; of a step with no box, nothing is known" * self.unmarked
        return f"{standing} The whole of it: {where}.\n{legend}".rstrip()
