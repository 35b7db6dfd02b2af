"""A throw-away user, who drives the product from outside, and their agents."""

import json
import os
import re
import subprocess
import sys
import time
import uuid
from dataclasses import dataclass, field
from pathlib import Path

import psycopg
from psycopg.rows import dict_row

HOOK_FILES = {"claude": ".claude/settings.json", "codex": ".codex/hooks.json", "droid": ".factory/hooks.json"}
PASSED_ON = re.compile(r"HF_HUB_|SSL_CERT_|\w+_CA_BUNDLE$|(?i:(https?|no)_proxy)$")
CACHE = Path(__file__).resolve().parents[2] / ".tools/cache"


def environment(home):
    """Nothing of the real user's but what downloads need."""
    return {
        **{name: value for name, value in os.environ.items() if PASSED_ON.match(name)},
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "HOME": str(home),
        "XDG_CACHE_HOME": str(CACHE),
        "LANG": "C.UTF-8",
    }


def make_home(home, name="dev"):
    for client in ("claude", "codex"):
        (home / HOOK_FILES[client]).parent.mkdir(parents=True, exist_ok=True)
    (home / ".gitconfig").write_text(f"[user]\nname = {name}\nemail = {name}@example.invalid\n")
    return home


def eventually(check, seconds=120):
    """The first true result of `check`."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return result


@dataclass
class Answer:
    """What a client would make of a hook's output."""

    decision: str = ""
    reason: str = ""
    context: str = ""
    notice: str = ""
    plain: str = ""

    @classmethod
    def to(cls, event, printed):
        if not printed.startswith("{"):
            return cls(plain=printed)
        output = json.loads(printed)
        specific = output.get("hookSpecificOutput", {"hookEventName": event})
        assert specific["hookEventName"] == event
        return cls(
            specific.get("permissionDecision", ""),
            specific.get("permissionDecisionReason", ""),
            specific.get("additionalContext", ""),
            output.get("systemMessage", ""),
        )

    @property
    def stopped(self):
        return self.decision in ("deny", "ask")


@dataclass
class User:
    home: Path
    repo: Path
    env: dict

    @property
    def state(self):
        """controlplane's own home."""
        return Path(self.env.get("CONTROLPLANE_HOME", self.home / ".controlplane"))

    def attempt(self, *argv, cwd=None, stdin=""):
        argv = [str(word) for word in argv]
        return subprocess.run(
            argv, cwd=cwd or self.repo, env=self.env, input=stdin, capture_output=True, text=True, timeout=300
        )

    def run(self, *argv, **options):
        done = self.attempt(*argv, **options)
        assert done.returncode == 0, f"{argv} exited {done.returncode}: {done.stdout}{done.stderr}"
        return done.stdout

    def cli(self, *args, **options):
        return self.run("controlplane", *args, **options)

    def init(self, *args):
        """Without the embedding model, which few tests need."""
        self.state.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.state / "settings.toml").write_text("embeddings = false\n")
        self.cli("init", *args)
        return self

    def json(self, *args, **options):
        return json.loads(self.cli(*args, "--json", **options))

    def refused(self, *args, **options):
        """The message of a command that must fail cleanly."""
        done = self.attempt("controlplane", *args, **options)
        assert done.returncode in (1, 2, 3), f"{args} exited {done.returncode}: {done.stdout}{done.stderr}"
        return done.stderr

    def query(self, statement, parameters=None):
        """Rows from this project's Postgres, after everything has been delivered."""
        self.cli("flush")
        url = self.json("status")["database_url"]
        with psycopg.connect(url, row_factory=dict_row, passfile=str(self.state / "pgpass")) as db:
            return db.execute(statement, parameters).fetchall()

    def worktree(self, name):
        path = self.repo.parent / name
        self.run("git", "worktree", "add", "-q", "-b", name, path)
        return path

    def other_repo(self, name):
        """An unrelated repository whose folder has the same name as the first."""
        path = self.repo.parent / name / self.repo.name
        path.mkdir(parents=True)
        self.run("git", "init", "-q", cwd=path)
        self.run("git", "commit", "-q", "--allow-empty", "-m", name, cwd=path)
        return path

    def agent(self, client="claude", cwd=None):
        return Agent(self, client, cwd or self.repo)


@dataclass
class Agent:
    """One conversation. Hooks are run as its client would run them, from the installed settings."""

    user: User
    client: str
    cwd: Path
    id: str = field(default_factory=lambda: str(uuid.uuid4()))

    @property
    def transcript(self):
        folder = "sessions" if self.client == "codex" else "projects/shop"
        path = (self.user.home / HOOK_FILES[self.client]).parent / folder / f"{self.id}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def command(self, event):
        """The installed command for an event, if the client has that event."""
        hooks = json.loads((self.user.home / HOOK_FILES[self.client]).read_text())["hooks"]
        commands = [handler["command"] for group in hooks.get(event, []) for handler in group["hooks"]]
        return next((command for command in commands if "/bin/hook" in command), None)

    def payload(self, event, **fields):
        common = {"session_id": self.id, "transcript_path": str(self.transcript), "hook_event_name": event}
        return {"cwd": str(self.cwd), "permission_mode": "default", **common, **fields}

    def fire(self, event, **fields):
        return self.send(event, json.dumps(self.payload(event, **fields)))

    def send(self, event, stdin):
        if not (command := self.command(event)):
            return Answer()
        return Answer.to(event, self.user.run("/bin/sh", "-c", command, cwd=self.user.home, stdin=stdin))

    def start(self, source="startup"):
        return self.fire("SessionStart", source=source)

    def prompt(self, text):
        key = "turn_id" if self.client == "codex" else "prompt_id"
        return self.fire("UserPromptSubmit", prompt=text, **{key: str(uuid.uuid4())})

    def stop(self, message="Done."):
        return self.fire("Stop", last_assistant_message=message)

    def before(self, tool, tool_input, call=None, **fields):
        call = call or str(uuid.uuid4())
        return self.fire("PreToolUse", tool_name=tool, tool_input=tool_input, tool_use_id=call, **fields)

    def after(self, tool, tool_input, call, **fields):
        fields.setdefault("tool_response", "" if self.client == "codex" else {"stdout": "", "stderr": ""})
        return self.fire("PostToolUse", tool_name=tool, tool_input=tool_input, tool_use_id=call, **fields)

    def shell(self, command, **fields):
        """Ask for a verdict. The command is not run."""
        return self.before("Bash", {"command": command}, **fields)

    def edit_call(self, name):
        if self.client == "codex":
            patch = f"*** Begin Patch\n*** Update File: {name}\n@@\n-a\n+b\n*** End Patch\n"
            return "apply_patch", {"command": patch}
        return "Edit", {"file_path": str(self.cwd / name), "old_string": "a", "new_string": "b"}

    def edit(self, name, **fields):
        """Report an edit through the client's own file tool; returns the verdict."""
        call = str(uuid.uuid4())
        answer = self.before(*self.edit_call(name), call, **fields)
        if not answer.stopped:
            self.after(*self.edit_call(name), call, **fields)
        return answer

    def compact(self):
        """Compact in the client's own order of events; returns what reaches the model."""
        self.fire("PreCompact", trigger="auto")
        if self.client == "codex":
            self.fire("PostCompact", trigger="auto")
        restored = self.start("compact").context
        if self.client == "claude":
            self.fire("PostCompact", trigger="auto", compact_summary="")
        return restored
