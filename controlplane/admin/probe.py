"""Firing the installed hooks as a client would."""

from __future__ import annotations

import json
import subprocess
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from controlplane.clients import installation
from controlplane.clients.samples import read_reply
from controlplane.core.errors import ControlplaneError
from controlplane.core.home import Home
from controlplane.core.hooks import Moment, Reply

HOOK_SECONDS = 20


@dataclass(frozen=True)
class Session:
    home: Home
    client: str
    cwd: str
    session: str = field(default_factory=lambda: str(uuid.uuid4()))

    def fire(self, moment: Moment, **particulars: Any) -> Reply:
        """The particulars are the fields of `clients.samples.Sample`."""
        return read_reply(self.printed(moment, **particulars))

    def printed(self, moment: Moment, **particulars: Any) -> str:
        return self._run(
            *installation.sample_payload(self.client, moment, self.session, self.cwd, **particulars)
        )

    def compact(self) -> dict[str, Reply]:
        """By event, in the client's own order."""
        payloads = installation.sample_compaction(self.client, self.session, self.cwd)
        return {event: read_reply(self._run(event, payload)) for event, payload in payloads}

    def _run(self, event: str, payload: Mapping[str, Any]) -> str:
        command = installation.installed_commands(self.client, self.home).get(event)
        if command is None:
            raise ControlplaneError(f"The {event} hook is not installed.")
        try:
            done = subprocess.run(
                ["/bin/sh", "-c", command],
                input=json.dumps(payload),
                capture_output=True,
                text=True,
                timeout=HOOK_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise ControlplaneError(f"The {event} hook did not answer in {HOOK_SECONDS} s.") from None
        if done.returncode:
            cause = done.stderr.strip().rpartition("\n")[2]
            raise ControlplaneError(f"The {event} hook exited with {done.returncode}: {cause}")
        return done.stdout
