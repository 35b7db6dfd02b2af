"""The text that gives a task's state back: a pure rendering of it within a byte budget."""

from __future__ import annotations

import os
from collections.abc import Sequence
from itertools import takewhile

from controlplane.continuity import excerpts, failures, fold, gitstate, trail_text
from controlplane.continuity.budget import Page, size
from controlplane.continuity.gitstate import some
from controlplane.continuity.plan_text import ANSWERS, PLAN, STEP, PlanWriter
from controlplane.continuity.state import Failure, State, Turn, short_id
from controlplane.continuity.terms_text import HEADINGS, TermsWriter
from controlplane.continuity.trail_text import LOG, NAMES, TrailWriter
from controlplane.core.text import counted, one_line

BUDGET = 7_900  # under the promised 8,000, which a line from the guard may share
EARLIER_TURNS = 12
NAMES_BYTES = 1100
SETBACK_CALLS = 20
_FOOTER = 260

TOP = ""
REQUESTS = "Requests"
NOW = "Where the work stands"
FAILING = "Failed, and not seen to pass since"
TODOS = "Todos"
FILES = "Files changed"
DECISIONS = "Decisions"
SUBAGENTS = "Subagents"
TURNS = "Earlier turns"
_ORDER = (
    *(TOP, *HEADINGS, REQUESTS, NOW, FAILING, PLAN, STEP, TODOS, ANSWERS, DECISIONS),
    *(TURNS, SUBAGENTS, LOG, FILES, NAMES),
)


def render(
    state: State,
    opening: Sequence[str],
    reader: str,
    *,
    standing: Sequence[str] = (),
    notes: str = "",
    budget: int = BUDGET,
    footer: bool = True,
) -> str:
    """`reader` is the person whose agent reads this; anybody else's words are labelled."""
    page = Page(budget - sum(size(each) + 1 for each in standing) - _FOOTER * footer, _ORDER)
    writer = _Writer(page, state, reader, roomy=budget > BUDGET)
    for number, line in enumerate(opening):
        page.offer(TOP, number, line)
    writer.essentials()
    writer.details()
    if notes and size(notes) < page.room:
        page.room -= size(notes) + 1
        standing = [*standing, notes]
    # The names are those that nothing else on the page holds, so they come last, in room kept for them.
    wanted = [*writer.plan.names(NAMES_BYTES).values(), *writer.trail.names(NAMES_BYTES), NAMES]
    kept = min(sum(map(size, wanted)) + 4, NAMES_BYTES, page.room)
    page.room -= kept
    writer.depth()
    writer.history()
    page.room += kept
    writer.plan.add_names(min(page.room, NAMES_BYTES))
    for number, line in enumerate(writer.trail.names(min(page.room, NAMES_BYTES))):
        page.offer(NAMES, number, line, number)
    return "\n\n".join(filter(None, [page.text(), *standing, writer.left_out() if footer else ""]))


def headline(state: State) -> str:
    closed = "" if state.status == "open" else f" ({one_line(state.status, 20)})"
    return f"Task {short_id(state.task)}{closed}: {one_line(state.title, 120)}"


def _each_error_once(failing: list[Failure]) -> list[Failure]:
    """Two spellings of a command that fail with the same words are one failure."""
    by_error: dict[object, Failure] = {}
    for each in failing:
        told = tuple(failures.telling_lines(each["output"], 2)) or each["command"]
        by_error.setdefault((told, each["exit_code"]), each)
    return list(by_error.values())


class _Writer:
    def __init__(self, page: Page, state: State, reader: str, roomy: bool) -> None:
        self.page, self.state, self.reader, self.roomy = page, state, reader, roomy
        self.terms = TermsWriter(page, state, reader, roomy)
        asked = [turn for turn in state.turns if turn["request"]]
        self.latest = asked[-1] if asked else None
        # What a person throws in during a turn does not replace what they asked at its start.
        unfinished = list(takewhile(lambda turn: turn.get("cut_short"), asked[-2::-1]))
        self.unfinished = [turn for turn in unfinished[:2] + unfinished[2:8][-1:] if turn["number"] > 1]
        others = [turn for turn in asked[:-1] if turn not in self.unfinished]
        self.earlier = sorted(others, key=lambda turn: -fold.worth(turn, state))
        requests = {1, state.requests, *(turn["number"] for turn in self.unfinished)}
        self.plan, self.trail = PlanWriter(page, state), TrailWriter(page, state, requests)
        self.failing = _each_error_once([each for each in state.failing[::-1] if failures.matters(each)])
        self.files_shown = 0

    def essentials(self) -> None:
        """A little of each kind of fact, before any gets more."""
        self.terms.rules()
        self.terms.instruct(typed=True, within=1800)
        self._requests(200, 160)
        if (note := self.state.note) and note["text"]:
            giver, words = one_line(note["by"], 40), one_line(note["text"], 1000)
            self.page.offer(NOW, "note", f'- Handed over by {giver}, with the note: "{words}"', -3)
        for failure in self.failing[:3]:
            self._failure(failure, 120, 0)
        self._setback()
        self._next_step(300)
        self._todos(56, within=2800)
        self._file_names()
        undone = [path for path in self.state.rewound[::-1] if path not in self.state.files]
        self._now("The user rewound the changes to", some(undone), 400, 7)
        self._todos(56)
        self.plan.outline(42, within=3200)
        self.plan.answers(60, 50, within=2600)
        opening = range(2, 4) if excerpts.is_bare_command(self.state.first_request) else self.state.opening
        for turn in self.earlier:
            if turn["number"] in opening:
                self._turn(turn, 100, 0)

    def details(self) -> None:
        state = self.state
        for failure in self.failing[:1]:
            self._failure(failure, 300, 3)
        self.terms.instruct(typed=True, within=4000)
        self._now("Goal", state.goal, 400, -2)
        self._now("Status", state.stage, 100, -1)
        self._next_step(650)
        if state.next_step not in trail_text.next_step(state):
            self._now("Next step, as saved earlier", state.next_step, 300, 2)
        self._last_words(400)
        self._git()
        for number, error in enumerate(state.errors):
            self.page.offer(FAILING, ("saved", number), f"- {one_line(error, 300)}", 1e9)
        self._decisions(saved=True, count=len(state.decisions))
        self.terms.instruct(typed=True)
        self.terms.remarks(within=None if self.roomy else 1500)
        self._now("Reasoning", state.reasoning, 800, 4)
        self.trail.log(400, within=900)

    def depth(self) -> None:
        """What the agent is in the middle of, and then more of everything."""
        self._requests(600, 900 if self.state.requests <= 3 else 300)
        self.plan.step(500)
        self._todos(200)
        self._done(5)
        self._last_words(900)
        self.plan.answers(130, 130, within=3000)
        self.trail.log(600, within=1900)
        self.plan.step(1500)
        self._file_paths()
        for failure in self.failing[1:3]:
            self._failure(failure, 200, 2)
        self._subagents(4, 300, since=self.state.requests - 3)
        self._decisions(saved=False, count=30 if self.roomy else 3)
        if self.plan.in_hand:
            self.plan.outline(90, within=2400)
        self.trail.log(800, within=2800)
        self.terms.instruct(typed=False, within=None if self.roomy else 800)

    def history(self) -> None:
        earlier = [turn for turn in self.earlier if turn["number"] not in self.trail.turns]
        for turn in earlier[:6]:
            self._turn(turn, 120, 0)
        for turn in earlier[:4]:
            self._turn(turn, 160, 260)
        self._requests(1500, 1200)
        self._last_words(1800)
        self.trail.log(1200, within=None)
        self._subagents(4, 800, since=self.state.requests - 1)
        self.plan.outline(120)
        self.plan.answers(200, 500)
        self._now("Last thought", excerpts.ending(self.state.thought, 400), 400, 5)
        self._done(len(self.state.todos))
        for turn in self.earlier + self.unfinished if self.roomy else earlier[:EARLIER_TURNS]:
            if self.roomy or turn["number"] not in self.trail.turns:
                self._turn(turn, *(500, 700) if self.roomy else (220, 260))
        self._subagents(12 if self.roomy else 4, 1400 if self.roomy else 300, fresh=not self.roomy)
        self._requests(3000, 3000)
        if self.roomy:
            self._last_words(3000)
            self.plan.answers(500, 1500)
            self.plan.whole()
            for failure in self.failing:
                self._failure(failure, 4000, 12)

    def left_out(self) -> str:
        page, state = self.page, self.state
        whole = [
            one_line(text, 200)
            for text in (state.first_request, self.latest["request"] if self.latest else "")
        ]
        missing = {
            "instruction": self.terms.left_out(whole),
            "open todo": len(state.open_todos()) - sum(isinstance(key, int) for key in page.shown(TODOS)),
            **self.plan.left_out(),
            "file": len(state.files) - self.files_shown,
            "decision": len(state.decisions) - len(page.shown(DECISIONS)),
            "subagent": len(state.subagents) - len(page.shown(SUBAGENTS)),
            "earlier turn": state.requests
            - len({*page.shown(TURNS), *self.trail.turns, *self.trail.requests}),
        }
        names = ", ".join(counted(number, noun) for noun, number in missing.items() if number > 0)
        if not names:
            return ""
        return (
            f"Left out: {names}. `controlplane task show {short_id(state.task)}` has more, and"
            " `controlplane search WORDS` finds any turn."
        )

    def _requests(self, latest: int, first: int) -> None:
        if self.latest and self.state.requests == 1:
            self.page.offer(REQUESTS, 0, f"- {self._request(self.latest['request'], latest + first)}")
        elif self.latest:
            self.page.offer(REQUESTS, 1, f"- Latest: {self._request(self.latest['request'], latest)}", 1e9)
            for turn in self.unfinished:
                line = (
                    f"- Then, and not finished: {self._request(turn['request'], min(first // 2 + 20, 400))}"
                )
                self.page.offer(REQUESTS, ("turn", turn["number"]), line, turn["number"])
            if self.state.first_request not in ("", self.latest["request"]):
                self.page.offer(REQUESTS, 0, f"- First: {self._request(self.state.first_request, first)}")

    def _request(self, text: str, limit: int) -> str:
        """One that is the plan is not told twice."""
        is_plan = self.state.plan and self.state.plan["text"][:200] in text[:600]
        return one_line(text, min(limit, 72) if is_plan else limit)

    def _now(self, label: str, text: str, limit: int, order: int) -> None:
        if text:
            self.page.offer(NOW, label, f"- {label}: {one_line(text, limit)}", order)

    def _next_step(self, limit: int) -> None:
        step = trail_text.next_step(self.state)
        if all(step != text for _, text, _ in self.state.open_todos()):
            self._now("Next step", step, limit, 1)

    def _last_words(self, limit: int) -> None:
        answer = self.state.last_words()
        words = answer if self.roomy else excerpts.gist(answer, limit)
        if words not in trail_text.next_step(self.state):
            self._now("The agent last said", words, limit, 3)

    def _git(self) -> None:
        seen = self.state.git
        if not seen.get("commit"):
            return
        dirty = gitstate.uncommitted(self.state, seen)
        parts = [f"{seen.get('branch') or 'detached'} at {seen['commit'][:7]}"]
        parts += [f"{counted(seen.get('unpushed', 0), 'commit')} not pushed"] * bool(seen.get("unpushed"))
        parts += [f"uncommitted: {some(dirty)}"] * bool(dirty)
        if branch := self.state.away.get("branch"):
            parts.append(f"the earlier work lies on {one_line(branch, 80)} (`{gitstate.switch_to(branch)}`)")
        self._now("Git", "; ".join(parts), 600, 6)

    def _failure(self, failure: Failure, limit: int, lines: int) -> None:
        since = self.state.calls - failure["call"]
        notes = [f"exit {failure['exit_code']}"] * (failure["exit_code"] is not None)
        notes += [f"{counted(since, 'call')} ago"] * bool(since)
        edited = trail_text.edited_since(self.state, failure["call"])
        notes += [f"edited since: {edited}"] * bool(edited)
        command = failure["command"].strip()
        # White space can matter in a command, so it is kept; indenting stops a line from posing as ours.
        shown = (command if len(command) <= limit else command[: limit - 1] + "…").replace("\n", "\n    ")
        output = "".join(
            f"\n  > {line}" for line in failures.telling_lines(failure["output"], lines) if lines
        )
        text = f"- `{shown}`" + (f" ({', '.join(notes)})" if notes else "") + output
        self.page.offer(FAILING, failure["call"], text, -failure["call"])

    def _setback(self) -> None:
        """The latest error is told even if it is no open failure, so that the same is not tried again."""
        state, last = self.state, self.state.setback
        if state.resolved:
            self._now("Failed earlier, passes now", f"`{one_line(state.resolved[-1], 80)}`", 200, 5)
        if not last or state.calls - last["call"] > SETBACK_CALLS or last["command"] in state.resolved[-1:]:
            return
        if all(each["call"] != last["call"] for each in self.failing[:3]):
            command = f"`{one_line(last['command'], 80)}`"
            if failures.matters(last) and any(each["call"] == last["call"] for each in state.failing):
                self._now("Failed too", command, 200, 5)
            elif failures.matters(last):
                self._now("Failed earlier, and the work has moved past it", command, 200, 5)
            else:
                told = "".join(f" ({line})" for line in failures.telling_lines(last["output"], 1))
                self._now("A probe that failed", command + told, 200, 5)

    def _todos(self, limit: int, within: int | None = None) -> None:
        for number, (_, text, status) in enumerate(self.state.open_todos()):
            line = f"- [ ] {one_line(text, limit)}{' (in progress)' * (status == 'in_progress')}"
            self.page.offer(TODOS, number, line, number, within)

    def _done(self, count: int) -> None:
        if done := [one_line(text, 70) for _, text, status in self.state.todos if status == "completed"]:
            more = f"; and {len(done) - count} before" * (len(done) > count)
            self.page.offer(TODOS, "done", f"- Done, not to be redone: {'; '.join(done[-count:])}{more}", 1e9)

    def _file_names(self) -> None:
        """Bare names, the latest first, for as many files as there is room."""
        paths = self.state.files[::-1]
        names, room = dict[str, None](), self.page.room - 60
        for path in paths:
            name = one_line(os.path.basename(path.rstrip("/")), 120)
            room -= 0 if name in names else size(name) + 1
            if room < 0:
                break
            names[name] = None
            self.files_shown += 1
        if names:
            self.page.offer(FILES, 0, f"- {', '.join(names)}")

    def _file_paths(self) -> None:
        paths = sorted(self.state.files, key=lambda path: (path.startswith("/"), os.path.dirname(path)))
        lines = [f"- {line}" for line in excerpts.by_folder(paths)]
        if lines and self.page.offer(FILES, 0, "\n".join(lines)):
            self.files_shown = len(self.state.files)

    def _decisions(self, saved: bool, count: int) -> None:
        wanted = [
            (number, each) for number, each in enumerate(self.state.decisions) if each["saved"] == saved
        ]
        for number, each in wanted[::-1][:count]:
            self.page.offer(DECISIONS, number, f"- {one_line(each['text'], 500)}", number)

    def _subagents(self, count: int, limit: int, since: int = 0, fresh: bool = False) -> None:
        """`fresh`: only those that the page does not have yet."""
        for number, each in list(enumerate(self.state.subagents))[::-1][:count]:
            if each.get("turn", since) < since or (fresh and number in self.page.shown(SUBAGENTS)):
                continue
            job = one_line(each["job"].partition("\n")[0], 80) or "A subagent"
            result = excerpts.findings(each["result"], limit) or excerpts.gist(each["result"], limit)
            result = result or "no result yet"
            self.page.offer(SUBAGENTS, number, f"- {job}: {result}", number)

    def _turn(self, turn: Turn, asked: int, answered: int) -> None:
        first = turn["number"] == 1
        request = "The first request" if first else f'"{one_line(turn["request"], asked)}"'
        excerpt = excerpts.findings if turn.get("cut_short") else excerpts.gist
        answer = f" → {told}" if answered and (told := excerpt(turn["answer"], answered)) else ""
        if first and not answer:
            return
        self.page.offer(TURNS, turn["number"], f"- {turn['number']}. {request}{answer}", turn["number"])
