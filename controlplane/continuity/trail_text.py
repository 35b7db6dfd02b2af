"""The latest work as a log, what comes next, and the names that the rest of the page does not hold."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from itertools import dropwhile, groupby

from controlplane.continuity import excerpts, failures, outline, plans, trail
from controlplane.continuity.budget import Page, size
from controlplane.continuity.gitstate import some
from controlplane.continuity.state import Move, State
from controlplane.core.text import one_line

LOG = "The latest work, oldest first"
NAMES = "Where other files and symbols came up"
LOGGED_TURNS = 3
NAMED_TURNS, TURN_NAMES = 6, 12
RECENT = 12  # moves. Of earlier ones, only what was found out or changed is told
_PRINTS_FILES = re.compile(r"(?:cat|sed -n|nl|head|tail) [^;&<>]*")
_NOISE = re.compile(r"^cd \S+ && | 2>&1")
_FILE = re.compile(r"(?<!\S)['\"]?([\w./-]+\.[a-z]{1,5})['\"]?(?!\S)")


def next_step(state: State) -> str:
    """From where the latest turn stopped, if the agent has not said it in so many words."""
    step, todos = state.upcoming(), [text for _, text, _ in state.open_todos()]
    stated = step and step not in todos and (step != state.next_step or state.saved_in_turn == state.requests)
    if stated or not state.turns:
        return step
    turn, ending = state.turns[-1], state.last_words()
    then = f' The open todo is "{step}".' if step in todos else ""
    if not then and (plan := plans.in_hand(state)) and (place := plans.current(plan)) is not None:
        then = f' The plan is at "{one_line(outline.of(plan["text"])[place].title, 120)}".'
    if state.proposal and state.proposal["turn"] == state.requests:
        return "Wait for the user to approve or change the proposed plan."
    if question := excerpts.closing_question(ending):
        return f'The agent asked, and the user has yet to answer: "{question}"'
    if ending:
        return excerpts.intent(ending) or f"The latest request was answered.{then or ' Wait for the next.'}"
    if not turn["calls"] and not turn["answer"]:
        return f"Take up the latest request: nothing has been done about it yet.{then}" * bool(
            turn["request"]
        )
    if state.plan and state.plan["turn"] == state.requests and state.plan["call"] == state.calls:
        return "The plan has just been approved; nothing is done yet. Go on as the latest request says."
    if state.planning and all("/plans/" in path for path in turn["files"]):
        return "The latest request came in plan mode: finish the plan, and change nothing before approval."
    return _in_mid_turn(state) + then


def edited_since(state: State, call: int) -> str:
    moves = (each for each in state.done if each["call"] > call and each["verb"] == "edited")
    return some(list(dict.fromkeys(name for each in moves for name in _deed(each)[1])))


def _in_mid_turn(state: State) -> str:
    """What the agent last announced may have been done since, or have failed."""
    latest = state.said[-1] if state.said and state.said[-1]["turn"] == state.requests else None
    since = latest["call"] if latest else state.calls - state.turns[-1]["calls"]
    failed = [each for each in state.failing if each["call"] > since and failures.matters(each)]
    if failed:
        command = f"`{one_line(_NOISE.sub('', failed[-1]['command']), 110)}`"
        if edited := edited_since(state, failed[-1]["call"]):
            return f"Run {command} again: it failed, and {edited} changed since."
        return f"Deal with the failure of {command}, and go on with the latest request."
    if not latest or not (aim := excerpts.intent(latest["text"]) or excerpts.last_sentence(latest["text"])):
        return "Go on with the latest request, from the end of the latest work below."
    deeds = "; ".join(_deeds([each for each in state.done if each["call"] > since][-6:]))
    after = f" Since then: {one_line(deeds, 160)}." * bool(deeds)
    return f'Go on with the latest request. The agent last said: "{one_line(aim, 380)}"{after}'


class TrailWriter:
    def __init__(self, page: Page, state: State, requests: set[int]) -> None:
        """`requests`: the turns whose request the page has elsewhere."""
        self.page, self.state, self.requests = page, state, requests
        said = state.said[:-1] if state.last_words() else state.said
        asked = [
            Move(turn=turn["number"], call=-1, verb="asked", text=turn["request"])
            for turn in state.turns[-LOGGED_TURNS:]
            if turn["request"]
        ]
        first = max(
            state.requests - LOGGED_TURNS + 1, min((each["turn"] for each in said + state.done), default=0)
        )
        moves = sorted(
            (each for each in (*asked, *state.done, *said) if each["turn"] >= first),
            key=lambda each: (each["turn"], each["call"]),
        )
        moves = moves if said or state.done else []
        self.recent = moves[-RECENT:]
        told = [each for each in moves[:-RECENT] if _is_worth_telling(each)] + self.recent
        self.lines = _gathered(
            dropwhile(lambda each: each["verb"] == "asked" and each["turn"] in requests, told)
        )
        self.aim = next_step(state)
        self.turns: set[int] = set()  # those whose request and outcome the log shows

    def log(self, limit: int, within: int | None) -> None:
        """From the end backwards, with no gap."""
        for age, moves in enumerate(reversed(self.lines)):
            line = self._line(moves, limit)
            if not self.page.offer(LOG, age, f"- {line}", -age, within):
                if age not in self.page.shown(LOG):
                    return
            elif moves[0]["verb"] == "asked" or moves[0]["turn"] in self.requests:
                self.turns.add(moves[0]["turn"])

    def names(self, room: int) -> list[str]:
        """Lines of about so many bytes. A name that the page lacks is given with the turn that it is from."""
        state, shown = self.state, self.page.words()
        read = [path for path in state.read[::-1] if path not in state.files][:6]
        lines = [f"- Read: {'; '.join(excerpts.by_folder(read))}"] * bool(read)
        if size("".join(lines)) > room // 3:
            lines = [f"- Read: {', '.join(map(os.path.basename, read))}"][: room > 400]
        shown |= set(re.findall(r"[\w.-]*\w", "".join(lines)))
        room -= sum(map(size, lines)) + size(NAMES) + 4
        for turn in state.turns[: -NAMED_TURNS - 1 : -1]:
            latest = turn is state.turns[-1]
            asked = excerpts.opening(turn["request"], 44)
            about = "This turn" if latest else f'Turn {turn["number"]}, "{asked}"'
            new = [name for name in trail.names_of(state, turn) if name not in shown][
                : TURN_NAMES * (1 + latest)
            ]
            while new and size(line := f"- {about}: {', '.join(new)}") > room:
                new.pop()
            if new:
                lines.append(line)
                room -= size(line)
                shown.update(new)
        return lines

    def _line(self, moves: list[Move], limit: int) -> str:
        first, text = moves[0], moves[0]["text"]
        if first["verb"] == "asked":
            return f'User: "{one_line(text, 60 if first["turn"] in self.requests else limit // 2)}"'
        if first["verb"] != "said":
            return f"({'; '.join(_deeds(moves[-12:]))})"
        if first not in self.recent:
            return f"Agent: {excerpts.findings(text, limit * 2 // 3)}"
        words = excerpts.gist(text, limit)
        return f"Agent: {excerpts.opening(words, 80) if words in self.aim else words}"


def _gathered(moves: Iterable[Move]) -> list[list[Move]]:
    """Calls that follow one another share a line."""
    lines: list[list[Move]] = []
    for spoken, group in groupby(moves, key=lambda each: each["verb"] in ("said", "asked")):
        run = list(group)
        lines += [[each] for each in run] if spoken else [run]
    return lines


def _is_worth_telling(move: Move) -> bool:
    if move["verb"] == "said":
        return bool(excerpts.findings(move["text"], 100))
    if move["verb"] == "ran":
        return "git commit" in move["text"] or "git push" in move["text"]
    return move["verb"] in ("asked", "edited", "was turned down")


def _deeds(moves: list[Move]) -> list[str]:
    told = []
    for verb, group in groupby(map(_deed, moves), key=lambda each: each[0]):
        things = ", ".join(dict.fromkeys(thing for _, things in group for thing in things))
        told.append(
            {
                "failed": f"ran {things}, which failed",
                "was turned down": f"the user turned down {things}",
            }.get(verb, f"{verb} {things}")
        )
    return told


def _deed(move: Move) -> tuple[str, list[str]]:
    verb, text = move["verb"], move["text"]
    if verb == "ran" and _PRINTS_FILES.fullmatch(text) and (files := _FILE.findall(text)):
        verb, text = "read", "\n".join(files)
    if verb in ("read", "edited"):
        return verb, [one_line(os.path.basename(path), 80) for path in text.split("\n")]
    return verb, [f"`{one_line(_NOISE.sub('', text), 110)}`"]
