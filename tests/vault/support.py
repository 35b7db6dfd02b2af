"""Agents whose hooks go through the real routing in this process, with no worker."""

import subprocess
import time
import uuid
from dataclasses import dataclass, field

from typer.testing import CliRunner

from controlplane.cli.commands import undo as command
from controlplane.core.hooks import FileUse, Hook, Moment, ToolCall
from controlplane.store.scope import Scope
from controlplane.vault import undoing
from controlplane.worker import routing

SACRED = ("data/**", "/.env", "migrations/**", "docs/adr/**")
TOOL = "vendor-tool tidy"


def unshielded(_part, work, _otherwise):
    return work()


@dataclass
class Agent:
    scope: Scope
    client: str = "claude"
    session: str = field(default_factory=lambda: str(uuid.uuid4()))

    def fire(self, moment, call=None):
        scope = self.scope
        hook = Hook(self.client, moment.name, moment, self.session, scope.root, call=call)
        hook.feeds_shells = self.client == "codex"
        if moment is Moment.BEFORE_TOOL:
            return routing.before_tool(scope.home, scope.journal, scope, hook, unshielded, strict=False)
        return routing.other_moment(scope, hook, unshielded)

    def begin(self, command=TOOL):
        call = ToolCall(str(uuid.uuid4()), "Bash", command=command)
        verdict = self.fire(Moment.BEFORE_TOOL, call)
        assert not verdict.decision, verdict.reason
        return call

    def end(self, call):
        return self.fire(Moment.AFTER_TOOL, call)

    def run(self, hidden="", command=TOOL):
        """The guard sees `command`, and `hidden` is what happens."""
        call = self.begin(command)
        sh(self.scope, hidden)
        return self.end(call)

    def write(self, name, text):
        path = f"{self.scope.root}/{name}"
        call = ToolCall(str(uuid.uuid4()), "Write", files=(FileUse("write", path, text),))
        assert not self.fire(Moment.BEFORE_TOOL, call).decision
        with open(path, "w") as file:
            file.write(text)
        return self.end(call)

    def prompt(self):
        return self.fire(Moment.PROMPT)

    def stop(self):
        return self.fire(Moment.STOP)


def sh(scope, script):
    subprocess.run(["bash", "-ec", script], cwd=scope.root, check=True, capture_output=True)


def outside_a_call(scope, script):
    """Far enough from any call for file times to tell."""
    time.sleep(0.03)
    sh(scope, script)
    time.sleep(0.03)


def undo(*args, stdin=None):
    done = CliRunner().invoke(command.app, args, input=stdin, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.output


def states(scope):
    return [each["state"] for each in undoing.listing(scope)]
