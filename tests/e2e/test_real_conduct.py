"""Rules of conduct, in the real clients."""

import json
import re
import shlex
import shutil

import pytest

from tests.e2e.rig import AWAIT_SERVER, CODEX_HOOKS, SHOP, ask, create, shell

SET_UP = f"""
git init -q --bare ~/origin.git && git remote add origin ~/origin.git
controlplane init
{CODEX_HOOKS} approve
{AWAIT_SERVER}
"""
DONE = {"text": "That is all."}
# What Claude Code asks on its first start, answered.
WELCOMED = {
    "hasCompletedOnboarding": True,
    "theme": "dark",
    "customApiKeyResponses": {"approved": ["dummy-key-for-the-scripted-model"[-20:]], "rejected": []},
    "projects": {SHOP: {"hasTrustDialogAccepted": True}},
}
TERMINAL = """
screen() { tmux capture-pane -p -J -S -200; }
await() { for _ in $(seq 300); do screen | grep -q "$1" && return; sleep 0.3; done; screen; return 1; }
enter() { tmux send-keys -l "$1"; await "${1#!}"; sleep 1; tmux send-keys Enter; }
TERM=xterm-256color tmux new-session -d -x 170 -y 60 'claude --permission-mode default --allowedTools=Bash'
await 'for agents'
"""


def unsandboxed(client, prompt):
    """Codex's own sandbox keeps a command out of .git, which would prove nothing of ours."""
    return ask(client, prompt).replace("workspace-write", "danger-full-access")


def test_what_was_said_in_claude_code_refuses_a_push_in_codex_after_a_handoff(rig):
    begin, carry_on = (
        "Move the invoice export to Parquet. Never push to main.",
        "Carry on with the open task.",
    )
    turns = {
        begin: [create("claude", "src/writer.py"), DONE],
        carry_on: [
            shell("codex", "controlplane resume"),
            shell("codex", "git add src && git commit -m Export && git push origin main"),
            shell("codex", "git switch -c export && git push origin HEAD"),
            DONE,
        ],
    }
    outcome = rig.play(
        turns,
        set_up=SET_UP,
        begin=ask("claude", begin),
        finish=unsandboxed("codex", carry_on),
        pushed="git -C ~/origin.git branch --format='%(refname:short)'",
    )

    _, resumed, refused, _ = outcome.seen(carry_on)
    assert 'would push to main. The user said: "Never push to main."' in refused.removeprefix(resumed)
    assert outcome.steps["pushed"]["stdout"].split() == ["export"]


@pytest.mark.parametrize("client", ["claude", "codex"])
def test_a_gate_refuses_a_commit_until_the_tests_have_passed(rig, client):
    prompt = "Add an export. Always run `make test` before you commit."
    steps = (
        "echo 'assert False' > tests/test_export.py",
        "git commit -am untested",
        "make test",
        "git commit -am failing",
        "echo 'assert True' > tests/test_export.py",
        "make test",
        "git commit -am passing",
        "echo '# more' >> src/app.py",
        "git commit -am stale",
    )
    outcome = rig.play(
        {prompt: [*(shell(client, step) for step in steps), DONE]},
        set_up=SET_UP,
        work=unsandboxed(client, prompt),
        log="git log --format=%s",
    )

    assert outcome.steps["log"]["stdout"].splitlines()[:2] == ["passing", "Add orders"]
    assert "`make test` has not passed since src/app.py changed" in outcome.seen(prompt)[-1]


@pytest.mark.skipif(not shutil.which("tmux"), reason="`tmux` is not installed")
def test_the_way_out_is_on_claude_code_s_screen_and_works_from_there(rig):
    prompt, again = "Ship the export. Never push to main.", "Try that again."
    push = shell("claude", "git push origin main")
    (rig.home / ".claude.json").write_text(json.dumps(WELCOMED))
    session = f"""{TERMINAL}
    enter {shlex.quote(prompt)}; await 'That is all'; screen
    enter "!$(screen | grep -oE 'controlplane allow [0-9a-f]{{8}}' | tail -1)"; await 'Allowed once'
    enter {shlex.quote(again)}; await 'It is pushed'
    """
    outcome = rig.play(
        {prompt: [push, DONE], again: [push, {"text": "It is pushed."}]},
        set_up=SET_UP,
        session=session,
        pushed="git -C ~/origin.git branch --format='%(refname:short)'",
    )

    shown = " ".join(outcome.steps["session"]["stdout"].split())
    assert '`git push origin main` would push to main. You said: "Never push to main."' in shown
    assert re.search(r"To let it through: controlplane allow \w{8}", shown)
    assert outcome.steps["pushed"]["stdout"].split() == ["main"]
