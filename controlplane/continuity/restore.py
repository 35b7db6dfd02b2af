"""The text that gives a task's state back: a pure rendering of it within a byte budget."""

from __future__ import annotations

import os
from collections.abc import Sequence

from controlplane.continuity import excerpts, fold, gitstate
from controlplane.continuity.budget import Page, size
from controlplane.continuity.gitstate import some
from controlplane.continuity.state import Failure, State, Turn, short_id
from controlplane.continuity.terms_text import HEADINGS, TermsWriter
from controlplane.core.text import counted, one_line

BUDGET = 7_900  # under the promised 8,000, which a line from the guard may share
EARLIER_TURNS = 8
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
_ORDER = (TOP, *HEADINGS, REQUESTS, NOW, FAILING, TODOS, FILES, DECISIONS, SUBAGENTS, TURNS)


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
    writer.history()
    return "\n\n".join(filter(None, [page.text(), *standing, writer.left_out() if footer else ""]))


def headline(state: State) -> str:
    closed = "" if state.status == "open" else f" ({one_line(state.status, 20)})"
    return f"Task {short_id(state.task)}{closed}: {one_line(state.title, 120)}"


def _each_error_once(failures: list[Failure]) -> list[Failure]:
    """Two spellings of a command that fail with the same words are one failure."""
    by_error: dict[object, Failure] = {}
    for each in failures:
        told = tuple(excerpts.telling_lines(each["output"], 2)) or each["command"]
        by_error.setdefault((told, each["exit_code"]), each)
    return list(by_error.values())


class _Writer:
    def __init__(self, page: Page, state: State, reader: str, roomy: bool) -> None:
        self.page, self.state, self.reader, self.roomy = page, state, reader, roomy
        self.terms = TermsWriter(page, state, reader, roomy)
        asked = [turn for turn in state.turns if turn["request"]]
        self.latest = asked[-1] if asked else None
        self.earlier = sorted(asked[:-1], key=lambda turn: -fold.worth(turn, state))
        # Whatever failed last comes first, and a search that found nothing only while it is the last.
        newest = state.failing[::-1]
        exited = next((each for each in newest if each["exit_code"] is not None), None)
        worth_telling = [
            each for each in newest if each is exited or not excerpts.is_one_off(each["command"])
        ]
        self.failing = _each_error_once(worth_telling)
        self.files_shown = 0

    def essentials(self) -> None:
        """A little of each kind of fact, before any gets more."""
        self.terms.rules()
        self.terms.instruct(typed=True, within=1800)
        self._requests(200, 160)
        for failure in self.failing[:3]:
            self._failure(failure, 120, 0)
        self._next_step(200)
        self._todos(56, within=2800)
        self._file_names()
        undone = [path for path in self.state.rewound[::-1] if path not in self.state.files]
        self._now("The user rewound the changes to", some(undone), 400, 7)
        self._todos(56)
        for turn in self.earlier:
            if turn["number"] in (*self.state.opening, self.state.requests - 1, self.state.requests - 2):
                self._turn(turn, 100, 0)

    def details(self) -> None:
        state = self.state
        for failure in self.failing[:1]:
            self._failure(failure, 600, 4)
        self.terms.instruct(typed=True, within=4000)
        self._now("Goal", state.goal, 400, -2)
        self._now("Status", state.stage, 100, -1)
        self._next_step(500)
        if state.next_step != state.upcoming():
            self._now("Next step, as saved earlier", state.next_step, 300, 2)
        self._last_words(300)
        self._git()
        for number, error in enumerate(state.errors):
            self.page.offer(FAILING, ("saved", number), f"- {one_line(error, 300)}", 1e9)
        self._decisions(saved=True, count=len(state.decisions))
        self.terms.instruct(typed=True)
        self._requests(600, 400)
        self._todos(200)
        self._file_paths()
        self._now("Reasoning", state.reasoning, 800, 4)
        for failure in self.failing[1:3]:
            self._failure(failure, 300, 2)
        self.terms.instruct(typed=False, within=None if self.roomy else 1500)
        self.terms.remarks(within=None if self.roomy else 1500)
        self._last_words(800)
        self._decisions(saved=False, count=30 if self.roomy else 4)
        self._subagents(12 if self.roomy else 3)
        self._done()

    def history(self) -> None:
        self._requests(1500, 700)
        for turn in self.earlier if self.roomy else self.earlier[:EARLIER_TURNS]:
            self._turn(turn, *(500, 460) if self.roomy else (220, 180))
        if not self.state.turns or not self.state.turns[-1]["answer"] or self.roomy:
            self._now("Last thought", self.state.thought[-400:].partition(" ")[2], 400, 5)
        if self.roomy:
            self._requests(3000, 3000)
            self._last_words(3000)
            for failure in self.state.failing:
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
            "file": len(state.files) - self.files_shown,
            "decision": len(state.decisions) - len(page.shown(DECISIONS)),
            "subagent": len(state.subagents) - len(page.shown(SUBAGENTS)),
            "earlier turn": state.requests - 2 - len([n for n in page.shown(TURNS) if n != 1]),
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
            self.page.offer(REQUESTS, 0, f"- {one_line(self.latest['request'], latest + first)}")
        elif self.latest:
            self.page.offer(REQUESTS, 1, f"- Latest: {one_line(self.latest['request'], latest)}", 1)
            if self.state.first_request not in ("", self.latest["request"]):
                self.page.offer(REQUESTS, 0, f"- First: {one_line(self.state.first_request, first)}")

    def _now(self, label: str, text: str, limit: int, order: int) -> None:
        if text:
            self.page.offer(NOW, label, f"- {label}: {one_line(text, limit)}", order)

    def _next_step(self, limit: int) -> None:
        step = self.state.upcoming()
        if all(step != text for _, text, _ in self.state.open_todos()):
            self._now("Next step", step, limit, 1)

    def _last_words(self, limit: int) -> None:
        answer = self.state.turns[-1]["answer"] if self.state.turns else ""
        words = answer if self.roomy else excerpts.gist(answer, limit)
        if words != self.state.upcoming():
            self._now("The agent last said", words, limit, 3)

    def _git(self) -> None:
        seen = self.state.git
        if not seen.get("commit"):
            return
        dirty = gitstate.uncommitted(self.state, seen)
        parts = [f"{seen.get('branch') or 'detached'} at {seen['commit'][:7]}"]
        parts += [f"{counted(seen.get('unpushed', 0), 'commit')} not pushed"] * bool(seen.get("unpushed"))
        parts += [f"uncommitted: {some(dirty)}"] * bool(dirty)
        self._now("Git", "; ".join(parts), 400, 6)

    def _failure(self, failure: Failure, limit: int, lines: int) -> None:
        since = self.state.calls - failure["call"]
        notes = [f"exit {failure['exit_code']}"] * (failure["exit_code"] is not None)
        notes += [f"{counted(since, 'call')} ago"] * bool(since)
        command = failure["command"].strip()
        # White space can matter in a command, so it is kept; indenting stops a line from posing as ours.
        shown = (command if len(command) <= limit else command[: limit - 1] + "…").replace("\n", "\n    ")
        output = "".join(
            f"\n  > {line}" for line in excerpts.telling_lines(failure["output"], lines) if lines
        )
        text = f"- `{shown}`" + (f" ({', '.join(notes)})" if notes else "") + output
        self.page.offer(FAILING, failure["call"], text, -failure["call"])

    def _todos(self, limit: int, within: int | None = None) -> None:
        for number, (_, text, status) in enumerate(self.state.open_todos()):
            line = f"- [ ] {one_line(text, limit)}{' (in progress)' * (status == 'in_progress')}"
            self.page.offer(TODOS, number, line, number, within)

    def _done(self) -> None:
        if done := [one_line(text, 70) for _, text, status in self.state.todos if status == "completed"]:
            shown = done if self.roomy else done[-5:]
            more = f"; and {len(done) - len(shown)} before" * (len(done) > len(shown))
            self.page.offer(TODOS, "done", f"- Done, not to be redone: {'; '.join(shown)}{more}", 1e9)
        if self.state.resolved:
            fixed = ", ".join(f"`{one_line(command, 80)}`" for command in self.state.resolved[-2:])
            self._now("Failed earlier, passes now", fixed, 200, 5)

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
        folders: dict[str, list[str]] = {}
        for path in self.state.files:
            folder, slash, name = one_line(path, 300).rpartition("/")
            folders.setdefault(folder + slash, []).append(name)
        lines = [
            f"- {folder}{names[0]}"
            if len(names) == 1
            else f"- {folder + ': ' if folder else ''}{', '.join(names)}"
            for folder, names in sorted(folders.items(), key=lambda each: (each[0].startswith("/"), each[0]))
        ]
        if lines and self.page.offer(FILES, 0, "\n".join(lines)):
            self.files_shown = len(self.state.files)

    def _decisions(self, saved: bool, count: int) -> None:
        wanted = [
            (number, each) for number, each in enumerate(self.state.decisions) if each["saved"] == saved
        ]
        for number, each in wanted[::-1][:count]:
            self.page.offer(DECISIONS, number, f"- {one_line(each['text'], 500)}", number)

    def _subagents(self, count: int) -> None:
        for number, each in list(enumerate(self.state.subagents))[::-1][:count]:
            job = one_line(each["job"].partition("\n")[0], 80) or "A subagent"
            result = excerpts.gist(each["result"], 1200 if self.roomy else 240) or "no result yet"
            self.page.offer(SUBAGENTS, number, f"- {job}: {result}", number)

    def _turn(self, turn: Turn, asked: int, answered: int) -> None:
        first = turn["number"] == 1
        request = "The first request" if first else f'"{one_line(turn["request"], asked)}"'
        answer = f" → {excerpts.gist(turn['answer'], answered)}" if turn["answer"] and answered else ""
        if first and not answer:
            return
        self.page.offer(TURNS, turn["number"], f"- {turn['number']}. {request}{answer}", turn["number"])
