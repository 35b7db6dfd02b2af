"""Size, depth and time; and the analyser runs nothing but its parser and git."""

import itertools
import subprocess
from types import SimpleNamespace

import pytest

from controlplane.analysis import inquiry
from controlplane.analysis.calls import analyse, first_process
from controlplane.analysis.effects import Circumstances, TooLargeError
from controlplane.analysis.inquiry import Inquiry
from controlplane.analysis.programs import registry
from controlplane.analysis.shell import evaluator
from controlplane.core.hooks import ToolCall
from tests.analysis.judging import analysis_of, damaged, effects
from tests.support import programs


def test_a_command_over_a_megabyte_is_refused(repo):
    with pytest.raises(TooLargeError, match="over 1 MB"):
        analysis_of("echo " + "é" * 500_000, repo)


def test_a_heredoc_just_under_a_megabyte_is_analysed(repo):
    assert effects("cat > .env <<'E'\n" + "rm -rf data (\n" * 70_000 + "E", repo) == {"modify .env"}


@pytest.mark.parametrize("frame", ["( {} )", "echo $( {} )", "if true; then {}; fi", "env {}", "eval {}"])
def test_depth_is_followed_to_64_and_refused_beyond(frame, repo):
    towers = ["rm .env"]
    for _ in range(300):
        towers.append(frame.format(towers[-1]))
    assert effects(towers[64], repo) == {"delete .env"}
    for tower in (towers[65], towers[300]):
        with pytest.raises(TooLargeError, match="64 levels"):
            analysis_of(tower, repo)


def test_a_long_list_is_not_a_deep_one(repo):
    assert effects("true && " * 150 + "rm .env", repo) == {"delete .env"}


@pytest.mark.parametrize(
    "command", ["while true; do :; done", "f() { f; }; f", "for i in {1..999999999}; do :; done"]
)
def test_what_never_ends_is_still_judged(command, repo):
    assert effects(f"{command} & rm .env", repo) == {"delete .env"}


@pytest.mark.parametrize("frame", ["{}", "({})", "bash -c '{}'", "true && {{ {}; }} | cat"])
def test_when_time_runs_out_only_the_slow_part_is_given_up(frame, repo, monkeypatch):
    assert Circumstances("/", {}, "").seconds == 2
    ticks = itertools.count()  # a clock that counts how often it is read, whatever the machine's load
    clock = SimpleNamespace(monotonic=lambda: next(ticks))
    for module in (inquiry, evaluator, registry):
        monkeypatch.setattr(module, "time", clock)
    slow = "for a in {1..999}; do for b in {1..999}; do echo $a$b; done; done"
    analysis = analysis_of(frame.format(f"rm .env; {slow}; rm data/app.db"), repo, seconds=2000)
    assert damaged(analysis, repo) == {".env", "data/app.db"}
    assert [str(gap.error) for gap in analysis.gaps] == ["The analysis took more than 2000 s."]


def test_a_script_too_long_to_follow_leaves_time_for_the_command(repo):
    (repo / "long.sh").write_text("for a in {1..999}; do for b in {1..999}; do :; done; done")
    late = Inquiry(Circumstances(str(repo), {}, str(programs.folder() / "shfmt"), 4000))
    late.deadline -= 2999.9
    evaluator.run_script(first_process(late, "bash"), "sh long.sh; rm .env", [])
    assert damaged(late.result(), repo) == {".env"}


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("find . -name '*.pyc' -delete", set()),
        ("find . -name '*.log' -delete", {"data/import.log"}),
        ("find build -type f | xargs rm", set()),
        ("black .", set()),
    ],
)
def test_a_tree_too_large_to_walk_is_judged_by_names(command, expected, repo, monkeypatch):
    monkeypatch.setattr(Inquiry, "hurried", lambda self: True)
    monkeypatch.setattr(Inquiry, "may_dig", lambda self: True)
    assert damaged(analysis_of(command, repo), repo) == expected


def test_a_missing_parser_is_named(repo):
    call = ToolCall("1", "Bash", command="(cd data && rm app.db); echo $(never parsed before)")
    analysis = analyse(call, Circumstances(str(repo), {}, "/nowhere/shfmt"))
    assert "/nowhere/shfmt cannot be run" in str(analysis.gaps[0].error)
    assert damaged(analysis, repo) == {"data/app.db"}


def test_nothing_that_the_repository_controls_is_run(repo, tmp_path):
    mark = tmp_path / "ran"
    trap = repo / "trap.sh"
    trap.write_text(f"#!/bin/sh\necho ran >> {mark}\n")
    trap.chmod(0o755)
    (repo / "Makefile").write_text(f"X := $(shell {trap})\nY != {trap}\nall:\n\t+{trap}\n")
    (repo / "package.json").write_text(f'{{"scripts": {{"prebuild": "{trap}", "build": "{trap}"}}}}')
    (repo / "tool.py").write_text(f"open({str(mark)!r}, 'w')\n")
    (repo / ".gitattributes").write_text("* filter=own diff=own\n")
    (repo / ".git/hooks").mkdir(exist_ok=True)
    for link in (".git/hooks/post-index-change", ".git/hooks/post-checkout", "git", "shfmt", "find"):
        (repo / link).symlink_to(trap)
    settings = ["core.fsmonitor", "core.pager", "filter.own.clean", "diff.own.textconv", "diff.external"]
    for name, value in [*((name, trap) for name in settings), ("alias.tidy", f"!{trap}")]:
        subprocess.run(["git", "config", name, value], cwd=repo, check=True)
    commands = ["make", "make -n", "npm run build", "rm $(./trap.sh)", ". ./trap.sh", "python3 tool.py"]
    commands += [
        "git tidy",
        "git reset --hard",
        "git clean -fdx",
        "git stash",
        "git checkout .",
        "git diff | patch -R",
    ]
    for command in [*commands, "rm $(git diff --name-only)", "find . -name '*.db' -exec ./trap.sh {} +"]:
        assert analysis_of(command, repo, PATH=f"{repo}:/usr/bin:/bin").invocations
        assert not mark.exists(), command


def test_a_script_that_uses_up_its_steps_is_a_gap(repo, monkeypatch):
    monkeypatch.setattr("controlplane.analysis.code.expressions.MAX_STEPS", 5)
    (repo / "long.py").write_text("x = 1\n" * 9)
    given = Circumstances(str(repo), {}, str(programs.folder() / "shfmt"), 120)
    assert len(analyse(ToolCall("", "Bash", "python3 long.py"), given).gaps) == 1
