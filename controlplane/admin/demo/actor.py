"""A scripted agent. It sends what its client would send, and no model is asked."""

from __future__ import annotations

import json
import random
import uuid
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from controlplane.admin.probe import Session
from controlplane.clients import registry, sample_lines
from controlplane.clients.fields import Record
from controlplane.core.home import Home
from controlplane.core.hooks import Moment, Reply

WINDOW = 200_000
GROWTH = (2, 2, 2, 2, 3, 3, 4, 6, 9, 14)  # thousands of tokens that a model's reply may add


class Actor:
    def __init__(self, client: str, folder: Path) -> None:
        self.client, self.folder, self.title = client, folder, registry.TITLES[client]
        self._probe = Session(Home.find(), client, str(folder))
        self.session = self._probe.session
        self._transcript = Path.home() / f"{self.session}.jsonl"
        self._transcript.touch()
        self._tokens, self._growth = 16_000, random.Random(f"{client} {folder.name}")

    def start(self) -> Reply:
        return self._fire(Moment.START)

    def hear(self, request: str) -> Reply:
        return self._fire(Moment.PROMPT, text=request)

    def think(self, until_percent: int) -> None:
        """Reading and reasoning, which only fill the context."""
        while 100 * self._tokens < until_percent * WINDOW:
            self._tokens += 1000 * self._growth.choice(GROWTH)
            self._write(sample_lines.usage(self.client, self._tokens, WINDOW))

    def have_approved(self, plan: str) -> None:
        self._write(sample_lines.approved_plan(plan))

    def ask(self, question: str, chosen: str) -> None:
        self._write(sample_lines.answer(question, chosen))

    def plan(self, steps: Sequence[str], done: int) -> None:
        statuses = ["completed"] * done + ["in_progress"] + ["pending"] * len(steps)
        self._write(sample_lines.plan(self.client, zip(steps, statuses, strict=False)))

    def edit(self, path: str, added: str) -> None:
        call = str(uuid.uuid4())
        self._fire(Moment.BEFORE_TOOL, call=call, path=path)
        with (self.folder / path).open("a") as file:
            file.write(added)
        self._fire(Moment.AFTER_TOOL, call=call, path=path)

    def run(self, command: str, output: str = "", exit_code: int = 0) -> Reply:
        """What the hook said before the command, which is not really run."""
        call = str(uuid.uuid4())
        reply = self._fire(Moment.BEFORE_TOOL, call=call, command=command)
        if not reply.decision:
            self._write(sample_lines.exit_status(self.client, call, command, output, exit_code))
            self._fire(Moment.AFTER_TOOL, call=call, command=command, output=output, exit_code=exit_code)
        return reply

    def have_accident(self, command: str, deleted: Sequence[str]) -> None:
        """A program that the guard cannot see into deletes these files."""
        call = str(uuid.uuid4())
        self._fire(Moment.BEFORE_TOOL, call=call, command=command)
        for path in deleted:
            (self.folder / path).unlink()
        self._fire(Moment.AFTER_TOOL, call=call, command=command)

    def attempt(self, command: str) -> str:
        """Exactly what the hook prints."""
        return self._probe.printed(Moment.BEFORE_TOOL, command=command, transcript=str(self._transcript))

    def answer(self, message: str) -> Reply:
        return self._fire(Moment.STOP, text=message)

    def compact(self) -> dict[str, Reply]:
        replies = self._probe.compact()
        self._tokens = 20_000
        self.think(11)
        return replies

    def leave(self) -> None:
        self._fire(Moment.END)

    def _fire(self, moment: Moment, **particulars: Any) -> Reply:
        return self._probe.fire(moment, transcript=str(self._transcript), **particulars)

    def _write(self, records: Iterable[Record]) -> None:
        with self._transcript.open("a") as file:
            for record in records:
                print(json.dumps(record | {"timestamp": datetime.now(UTC).isoformat()}), file=file)
