"""A person at a machine, whose agents' hooks are answered in this process, and made-up transcripts."""

import json
import subprocess
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from controlplane.clients import registry, sample_lines
from controlplane.continuity import jobs, tasks
from controlplane.store.scope import Scope
from controlplane.worker import delivery
from controlplane.worker.dispatch import Dispatcher
from controlplane.worker.requests import Request
from tests.support import people

CLIENTS = ("claude", "codex")


def git(folder, *args):
    return subprocess.run(["git", *args], cwd=folder, check=True, capture_output=True, text=True).stdout


def commit(folder, name, message):
    (folder / name).write_text(message)
    git(folder, "add", name)
    git(folder, "commit", "-qm", message, "--", name)


class Desk:
    """Stands in for `people.User`, with no worker: `settle` does the worker's rounds."""

    def __init__(self, scope):
        self.scope, self.repo, self.home = scope, Path(scope.root), scope.home.path.parent
        self.dispatcher = Dispatcher(scope.home, in_worker=False)

    def agent(self, client="claude", cwd=None):
        return {"claude": Claude, "codex": Codex}[client](self, client, cwd or self.repo)

    def worktree(self, name):
        git(self.repo, "worktree", "add", "-q", "-b", name, self.repo.parent / name)
        return self.repo.parent / name

    def at(self, folder):
        return Scope(self.scope.home, self.scope.journal, *_checkout(self.scope.home, folder))

    def settle(self):
        while jobs.follow(self.scope, registry.transcripts):
            pass
        delivery.deliver_all(self.scope)
        while tasks.sync(self.scope):
            pass

    def query(self, statement, parameters=None):
        self.settle()
        with self.scope.postgres() as db:
            return db.execute(statement, parameters).fetchall()

    def archived(self, kind):
        rows = self.query("SELECT text FROM events WHERE kind = %s ORDER BY position", [kind])
        return [row["text"] for row in rows]


def _checkout(home, folder):
    found = Scope.of(home, str(folder))
    return found.project, found.worktree


@dataclass
class Agent(people.Agent):
    def send(self, event, stdin):
        desk = self.user
        request = Request(
            "", str(desk.scope.home.path), "", self.client, event, False, uuid.uuid4().hex, {}, stdin.encode()
        )
        answer = desk.dispatcher.answer(request)
        for work in answer.afterwards:
            work()
        return people.Answer.to(event, answer.output.decode())

    def write(self, *records):
        now = datetime.now(UTC).isoformat()
        with self.transcript.open("a", encoding="utf-8") as file:
            file.writelines(json.dumps({"timestamp": now, **record}) + "\n" for record in records)
        return self

    def begin(self, request):
        self.start()
        self.prompt(request)
        return self


class Claude(Agent):
    """The methods in the past tense write transcript lines, and fire no hook."""

    def line(self, role, content, **message):
        body = {"role": role, "content": content, **message}
        return {"type": role, "sessionId": self.id, "cwd": str(self.cwd), "message": body}

    def was_asked(self, text):
        return self.write(self.line("user", text))

    def said(self, text):
        return self.write(self.line("assistant", [{"type": "text", "text": text}]))

    def called(self, tool, given, output="", failed=False, call=None):
        call = call or uuid.uuid4().hex
        result = {"type": "tool_result", "tool_use_id": call, "content": output, "is_error": failed}
        use = {"type": "tool_use", "id": call, "name": tool, "input": given}
        return self.write(self.line("assistant", [use]), self.line("user", [result]))

    def ran(self, command, output="", code=0, call=None):
        output = f"Exit code {code}\n{output}" if code else output
        return self.called("Bash", {"command": command}, output, bool(code), call)

    def edited(self, name, call=None):
        return self.called(*self.edit_call(name), call=call)

    def answered(self, question, chosen):
        return self.write(*sample_lines.answer(question, chosen))

    def planned(self, steps):
        todos = [{"content": text, "status": status} for text, status in steps.items()]
        return self.called("TodoWrite", {"todos": todos})

    def used(self, tokens, window):
        self.window = window
        return self.write(self.line("assistant", [], usage={"input_tokens": tokens}))

    def payload(self, event, **fields):
        if hasattr(self, "window") and event in ("PostToolUse", "Stop"):
            fields["context_window"] = {"context_window_size": self.window}
        return super().payload(event, **fields)


class Codex(Agent):
    def shown(self, kind, **fields):
        if not self.transcript.exists():
            self.write({"type": "session_meta", "payload": {"id": self.id, "cwd": str(self.cwd)}})
        return self.write({"type": "event_msg", "payload": {"type": kind, **fields}})

    def was_asked(self, text):
        return self.shown("user_message", message=text)

    def said(self, text):
        return self.shown("agent_message", message=text)

    def ran(self, command, output="", code=0, call=None):
        fields = {"command": ["bash", "-lc", command], "aggregated_output": output, "exit_code": code}
        return self.shown("exec_command_end", call_id=call or uuid.uuid4().hex, **fields)

    def edited(self, name, call=None):
        changes = {str(self.cwd / name): {"type": "update"}}
        return self.shown("patch_apply_end", call_id=call or uuid.uuid4().hex, success=True, changes=changes)

    def planned(self, steps):
        plan = json.dumps({"plan": [{"step": text, "status": status} for text, status in steps.items()]})
        call = {"type": "function_call", "name": "update_plan", "call_id": "plan", "arguments": plan}
        return self.write({"type": "response_item", "payload": call})

    def used(self, tokens, window):
        info = {"last_token_usage": {"total_tokens": tokens}, "model_context_window": window}
        return self.shown("token_count", info=info)
