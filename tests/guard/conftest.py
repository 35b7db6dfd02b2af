"""A person at the command line and their agents, all in this process."""

import json
import os
import re
import subprocess
import uuid
from dataclasses import dataclass, field, replace

import pytest
import typer
from typer.testing import CliRunner

from controlplane.cli.commands import rules, verdicts
from controlplane.core import git
from controlplane.core.hooks import Hook, Moment, ToolCall
from controlplane.core.tasks import TaskContext
from controlplane.guard import hooks
from controlplane.guard.verdict import judging
from controlplane.guard.verdict.situation import Situation
from controlplane.store.scope import Scope


@pytest.fixture
def cli(scope, repo, monkeypatch):
    """Runs a command in the repository and returns its output. Errors are raised."""
    monkeypatch.chdir(repo)
    app = typer.Typer()
    app.add_typer(rules.app)
    app.add_typer(verdicts.app)

    def run(*args):
        result = CliRunner().invoke(app, [str(word) for word in args], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout) if "--json" in args else result.stdout

    return run


@pytest.fixture(autouse=True)
def unhurried(monkeypatch):
    """A loaded machine must not turn a verdict into a fault."""
    analyse, uncommitted = judging.analyse, git.uncommitted
    monkeypatch.setattr(git, "uncommitted", lambda root, _timeout=0: uncommitted(root, 120))
    monkeypatch.setattr(judging, "analyse", lambda call, given: analyse(call, replace(given, seconds=120)))


@dataclass
class Agent:
    scope: Scope
    task: str = "task"
    can_ask: bool = False
    session: str = field(default_factory=lambda: str(uuid.uuid4()))
    conduct: tuple = ()
    asked: tuple = ()

    @property
    def context(self):
        return TaskContext(self.task, conduct=self.conduct, asked=self.asked)

    def findings(self, call):
        """The names of the rules that a call breaks. Nothing is recorded."""
        call = ToolCall("1", "Bash", call) if isinstance(call, str) else call
        situation = Situation(self.scope.home, self.scope.journal, self.scope, self.hook(call), self.context)
        return [each.rule for each in judging.judge(situation, call).findings]

    def hook(self, call, cwd=None):
        folder = str(cwd or self.scope.root)
        given = {"can_ask": self.can_ask, "call": call, "id": str(uuid.uuid4()), "env": dict(os.environ)}
        return Hook("claude", "", Moment.BEFORE_TOOL, self.session, folder, **given)

    def judge(self, call, cwd=None):
        """With `cwd`, from a folder that is in no project."""
        call = ToolCall(str(uuid.uuid4()), "Bash", call) if isinstance(call, str) else call
        scope = self.scope
        task = self.context
        return hooks.before_tool(
            scope.home, scope.journal, None if cwd else scope, self.hook(call, cwd), task
        ).reply

    def stopped(self, command, cwd=None):
        return bool(self.judge(command, cwd).decision)

    def code(self, command):
        return re.search(r"(?:allow|code) (\w{8})\b", self.judge(command).reason)[1]

    def start(self):
        return hooks.on_start(self.scope, self.hook(None))

    def run(self, command):
        call = ToolCall(str(uuid.uuid4()), "Bash", command)
        assert not (reply := self.judge(call)).decision, reply.reason
        subprocess.run(["bash", "-c", command], cwd=self.scope.root, check=True, capture_output=True)
        hooks.after_tool(self.scope, self.hook(call), TaskContext(self.task))


@pytest.fixture
def new_agent(scope):
    return lambda **options: Agent(scope, **options)


@pytest.fixture
def agent(new_agent):
    return new_agent()


@pytest.fixture
def sh(repo):
    return lambda command: subprocess.run(["bash", "-c", command], cwd=repo, check=True, capture_output=True)
