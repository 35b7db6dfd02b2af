"""A part of a call that cannot be judged costs nothing but itself, and `--strict` refuses the call."""

import json
import shutil
import subprocess

import pytest

from controlplane.analysis.inquiry import Inquiry
from controlplane.analysis.programs import files
from controlplane.core import faults, git, projects, resources
from controlplane.guard.policy import compiled
from controlplane.guard.verdict import decisions, sacred
from controlplane.worker import launchers, routing
from controlplane.worker.dispatch import Dispatcher
from controlplane.worker.requests import Request

UNREADABLE = "python3 -c 'def ('"
STILL_REFUSED = [
    "git clean -fdx; python3 -c 'class A[T]: pass'",
    f"{UNREADABLE}; git clean -fdx",
    f"{UNREADABLE} || git reset --hard",
    "git reset --hard\necho 'unclosed",
    'git push -f origin main\necho "unclosed\nls',
    "cd src\nrm -rf ../.git\nif true; then",
    "echo ${a b}; git stash clear",
    "echo ${a b} && git stash clear",
    "if true; then\n  echo ${a b}\n  git reset --hard\nfi",
    "cat <<E >note\nit's\nE\nD=da; rm -rf ${D}ta\necho $(",
    "bash -c 'git reset --hard; )'",
    "eval 'echo \"'; git reset --hard",
    "cd data && python3 -c 'import os; os.remove(\"app.db\"); def ('",
    "python3 - <<E\nopen('data/app.db', 'w')\ndef (\nE",
    "controlplane pause ${a b}",
    """node -e 'fs.truncateSync("data/app.db", 1 << 10)'""",
]
STILL_PASSED = [
    """node -e 'console.log(fs.statSync("data/app.db").size >> 10)'""",
    f"cat data/raw/a.csv; {UNREADABLE}",
    "wc -l data/raw/a.csv\necho 'unclosed",
    "cat <<E >note\ngit reset --hard\nE\necho ${a b}",
    "echo 'git reset --hard; rm -rf data'; echo ${a b} # git clean -fdx",
    "cd build &&\n  rm -rf data\nfi",
]


def recorded(home):
    return {fault.key: fault.untold for fault in faults.current(home)}


def broken(*_args, **_options):
    raise KeyError("a bug")


def test_a_fragment_that_does_not_parse_hides_nothing_else(agent, cli):
    cli("protect", "data/**")
    assert [each for each in STILL_REFUSED + STILL_PASSED if agent.stopped(each)] == STILL_REFUSED
    assert recorded(agent.scope.home) == {"analysis": False}
    assert "does not parse" in cli("check", f"rm debug.log; {UNREADABLE}", "--json")["fault"]


def test_a_bug_in_one_handler_hides_nothing_else(agent, cli, monkeypatch):
    cli("protect", "data/**")
    monkeypatch.setattr(files, "touch", broken)
    assert agent.stopped("touch x; git reset --hard") and agent.stopped("touch data/x")
    assert not agent.stopped("touch x; cat data/app.db")
    assert recorded(agent.scope.home) == {"analysis-bug": True}


@pytest.mark.parametrize(("module", "name"), [(sacred, "_judge"), (decisions, "_note")])
def test_a_bug_after_the_analysis_loses_no_refusal(module, name, agent, cli, monkeypatch):
    cli("protect", "data/**")
    monkeypatch.setattr(module, name, broken)
    assert agent.stopped("git reset --hard") and agent.stopped("rm data/app.db")
    assert any(recorded(agent.scope.home).values())


def test_when_git_is_too_slow_what_it_would_discard_is_unknown(agent, cli, monkeypatch):
    def too_slow(*_args, **_options):
        raise TimeoutError("Git did not answer in time.")

    cli("protect", "docs/adr/**")
    monkeypatch.setattr(git.Git, "run", too_slow)
    refused = ["git clean -fdx", "git reset --hard", "git checkout -- docs", "git restore ."]
    refused += ["git restore -SW .", "git checkout -- '*.md'", "git restore :/", "git checkout-index -af"]
    refused += ["git rm -r docs", "git stash -a"]
    passed = ["git checkout -- src", "git reset --soft HEAD~1", "git restore --staged .", "git stash"]
    passed += ["git checkout main", "git rm -r --cached .", "git clean -nfdx"]
    assert [each for each in refused + passed if "docs/adr/**" in agent.findings(each)] == refused
    assert [each for each in passed if agent.stopped(each)] == ["git checkout -- src"]  # work may be in it
    assert recorded(agent.scope.home) == {"analysis-time": True}


@pytest.mark.parametrize("command", ["find src -name '*.pyc' -delete", "python3 tidy.py"])
def test_a_walk_that_is_cut_short_is_recorded(command, agent, repo, monkeypatch):
    (repo / "tidy.py").write_text("import os\nfor top, _, names in os.walk('.'): os.remove(names[0])\n")
    monkeypatch.setattr(Inquiry, "seconds_left", lambda inquiry: inquiry.circumstances.seconds * 0.4)
    agent.judge(command)
    assert recorded(agent.scope.home) == {"analysis-time": True}


def test_a_shell_is_followed_however_its_options_are_bundled(agent):
    shells = ["sh -ec", "bash -euxc", "bash -euo pipefail -c", "bash -ce", "/bin/ash -lc", "zsh -ilc"]
    for shell in [*shells, "bash --login -xc --", "busybox sh -ec", "su postgres -lc"]:
        for place in ("", "docker exec db ", "docker compose exec -T db ", "kubectl exec db -- "):
            assert agent.stopped(f"""{place}{shell} 'psql -c "DROP TABLE users"'"""), place + shell
    assert not agent.stopped("""docker exec db sh -ec 'psql -c "SELECT 1"'""")


@pytest.fixture
def refusal(scope):
    """Why a payload is refused under --strict. Without it, the same must pass and be recorded."""

    def send(command="ls", raw=None, **fields):
        payload = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": scope.root, "tool_name": "Bash"}
        body = raw or json.dumps(payload | {"tool_input": {"command": command}} | fields).encode()
        lenient, strict = (
            Dispatcher(scope.home, in_worker=False)
            .answer(Request("", str(scope.home.path), "", "claude", "PreToolUse", flag, "1", {}, body))
            .output
            for flag in (False, True)
        )
        assert not lenient and bool(strict) == bool(recorded(scope.home))
        answer = json.loads(strict or "{}").get("hookSpecificOutput", {})
        assert not strict or answer["permissionDecision"] == "deny"
        return answer.get("permissionDecisionReason", "")

    return send


def test_strict_refuses_what_was_not_understood(refusal):
    assert not refusal() and not refusal(tool_name="Novel")
    assert not refusal("node -e 'interface A { b: string }'")
    assert "JavaScript code does not parse" in refusal("node -e 'f(@)'")
    assert "Expecting" in refusal(raw=b"{") and "not a JSON object" in refusal(raw=b"[]")
    assert "can't decode" in refusal(raw=b'{"a": "\xff"}')
    assert "no working directory" in refusal(cwd=7) and "no tool call" in refusal(hook_event_name="Stop")
    assert "no command or path" in refusal(["rm", "x"]) and "no command or path" in refusal(tool_name="Write")
    assert "Python code does not parse" in refusal(UNREADABLE)


@pytest.mark.parametrize("parser", [None, "#!/bin/sh\nexit 3", "#!/bin/sh\necho nonsense"])
def test_strict_refuses_without_a_parser(parser, refusal, scope):
    scope.home.shfmt.unlink()
    if parser:
        scope.home.shfmt.write_text(parser)
        scope.home.shfmt.chmod(0o755)
    assert "shell parser" in refusal("echo $(a command that no other test has parsed)")


def test_strict_refuses_without_git(refusal, monkeypatch):
    monkeypatch.setenv("PATH", "/nowhere")
    assert "Git cannot be run" in refusal("git reset --hard")


@pytest.mark.parametrize(
    ("module", "name"), [(projects, "locate"), (routing.continuity, "task_of"), (routing, "before_tool")]
)
def test_strict_refuses_after_a_crash(module, name, refusal, monkeypatch):
    monkeypatch.setattr(module, name, broken)
    assert "KeyError: 'a bug'" in refusal()


@pytest.mark.parametrize("damaged", ["policy/*.json", "projects*.json"])
def test_strict_refuses_when_the_rules_are_lost(damaged, refusal, scope, cli, monkeypatch):
    cli("protect", "data/**")
    monkeypatch.setattr(compiled, "_last_good", {})  # as in a new worker
    for file in scope.home.path.glob(damaged):
        file.write_text("{")
    assert "damaged" in refusal("rm data/app.db")


@pytest.mark.parametrize(
    ("stub", "cause"),
    [
        (None, "ModuleNotFoundError"),
        ("def (", "SyntaxError"),
        ("import os; os.abort()", "status 134"),
        ("", ""),
    ],
)
def test_strict_refuses_when_the_hook_itself_breaks(stub, cause, scope, tmp_path, monkeypatch):
    (folder := tmp_path / "broken/hooks").mkdir(parents=True)
    shutil.copy(resources.hooks() / "stub.py", folder)
    if stub is not None:
        (folder / "stub.py").write_text(stub)
    monkeypatch.setattr(resources, "hooks", lambda: folder)
    launchers.write(scope.home)
    argv = [scope.home.launcher, "claude", "PreToolUse", "--strict"]
    env = {"PATH": "/usr/bin:/bin", "CONTROLPLANE_REPOINTED": "1"}
    done = subprocess.run(argv, input="{}", env=env, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 2 and cause in done.stderr and "controlplane" in done.stderr
    assert subprocess.run(argv[:-1], input=b"{}", env=env, cwd=folder, capture_output=True).returncode != 2
