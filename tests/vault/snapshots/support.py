"""Agents that work in turns, and the state of a folder."""

import json
import os
import subprocess
import time
import uuid
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from typer.testing import CliRunner

from controlplane.cli.commands import rewind as command
from controlplane.core.events import Event, Kind
from controlplane.core.hooks import Hook, Moment, ToolCall
from controlplane.worker import routing
from tests.vault import support
from tests.vault.support import TOOL, sh, unshielded


@dataclass
class Agent(support.Agent):
    def say(self, text, kind=Kind.REQUEST):
        hook = Hook(
            self.client, "", Moment.PROMPT, self.session, self.scope.root, events=(Event(kind, text=text),)
        )
        hook.feeds_shells = self.client == "codex"
        return routing.other_moment(self.scope, hook, unshielded)

    def turn(self, hidden, prompt="Tidy up.", command=TOOL):
        self.say(prompt)
        self.run(hidden, command)
        self.stop()

    def does(self, command):
        """A turn with one command, which the guard sees."""
        self.turn(command, command=command)

    def verdict(self, command, cwd=None):
        call = ToolCall(str(uuid.uuid4()), "Bash", command=command)
        hook = Hook(self.client, "", Moment.BEFORE_TOOL, self.session, cwd or self.scope.root, call=call)
        hook.env, scope = dict(os.environ), None if cwd else self.scope
        return routing.before_tool(self.scope.home, self.scope.journal, scope, hook, unshielded, strict=False)

    def fire(self, moment, call=None):
        hook = Hook(
            self.client, moment.name, moment, self.session, self.scope.root, call=call, env=dict(os.environ)
        )
        hook.feeds_shells = self.client == "codex"
        if moment is Moment.BEFORE_TOOL:
            return routing.before_tool(
                self.scope.home, self.scope.journal, self.scope, hook, unshielded, strict=False
            )
        return routing.other_moment(self.scope, hook, unshielded)

    @contextmanager
    def running(self, command=TOOL):
        call = self.begin(command)
        yield
        self.end(call)


def person(scope, script):
    """Far enough from any call for file times to tell."""
    time.sleep(0.03)
    sh(scope, script)
    time.sleep(0.03)


def state(root, skip=(".git",)):
    """Each path's mode, with its bytes or its link's target."""
    found = {}
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name not in skip]
        for path in (Path(folder, name) for name in folders + names):
            content = os.readlink(path) if path.is_symlink() else None if path.is_dir() else path.read_bytes()
            found[str(path.relative_to(root))] = path.lstat().st_mode, content
    return found


def git(scope, *args):
    return subprocess.run(["git", *args], cwd=scope.root, check=True, capture_output=True, text=True).stdout


def read(scope, name):
    return Path(scope.root, name).read_text()


def rewind(*args, stdin=None):
    done = CliRunner().invoke(command.app, args, input=stdin, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.output


def points():
    return json.loads(rewind("--list", "--json"))


def settings(scope, text):
    scope.home.settings.write_text(text)
