"""Turns are taken back, whatever changed the files, and what is not the turn's stays."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from controlplane.continuity import service as tasks
from controlplane.core.errors import ControlplaneError
from controlplane.core.events import Kind
from controlplane.store.journal import purges
from controlplane.vault.snapshots import planning, rewinding, service
from tests.vault.snapshots.support import Agent, person, points, read, rewind, state

ODD = (
    r"""printf x > $'new\nline'; printf y > $'caf\xe9'; printf z > ':(glob)*'; printf q > -- ; mkdir ':d' """
)
CHANGES = [
    ("", "rm -r src docs .env data; : > README.md; echo x > new.txt"),
    ("", "chmod 600 README.md; chmod 700 docs; chmod +x Makefile; chmod -x scripts/clean.sh"),
    (
        "",
        "rm latest current.csv; ln -s /etc latest; ln -sf Makefile README.md; : > current.csv",
    ),
    ("", "rm README.md; mkdir -p README.md/a; echo x > README.md/a/b; rm -r seed; echo x > seed"),
    ("", "mv src lib; mv docs src; mkdir -p a/b/c"),
    ("mkdir -p empty/inner", "rm -r empty"),
    (ODD, r"""rm -r $'new\nline' $'caf\xe9' ./-- ':d'; echo more >> ':(glob)*'"""),
    (
        r"echo '* text eol=lf ident' > .gitattributes; printf 'a\r\n$Id: 1 $\r\n' > dos.txt",
        "echo b > dos.txt",
    ),
    ("head -c 5000000 /dev/urandom > large.bin", "echo x >> large.bin"),
    ("", "cp -p src/app.py /$PWD/.git/t; sed -i s/users/USERS/ src/app.py; touch -r .git/t src/app.py"),
    ("git init -q inner; echo a > inner/file", "echo b > inner/file; echo c > inner/other"),
    ("", ": > .gitignore; echo x > src/new.py"),
    ("", "echo src >> .gitignore; rm src/app.py"),
    ("mkdir -p vendor/lib; echo a > vendor/lib/a; git add vendor; echo vendor >> .gitignore", "rm -r vendor"),
    ("git checkout -q --orphan unborn", "rm -r src"),
]


def test_each_kind_of_change_is_rewound_and_redone(agent, scope):
    person(scope, "rm -r src/__pycache__")
    for setup, hidden in CHANGES:
        person(scope, setup)
        before = state(scope.root)
        agent.turn(hidden)
        after = state(scope.root)
        assert before != after
        rewind("--yes")
        assert state(scope.root) == before, hidden
        rewind("--redo", "--yes")
        assert state(scope.root) == after, hidden
        rewind("--yes")
        assert state(scope.root) == before, hidden


def test_a_snapshot_neither_writes_to_the_repository_nor_runs_its_programs(agent, scope):
    person(scope, "echo '* filter=x' > .gitattributes; git config filter.x.clean 'touch ran; cat'")
    person(scope, "git config core.fsmonitor 'touch ran'")
    before = state(f"{scope.root}/.git")
    agent.turn("echo x >> src/app.py; mkdir new")
    rewind("--yes")
    assert state(f"{scope.root}/.git") == before
    assert not Path(scope.root, "ran").exists()


def test_later_turns_go_too_and_the_persons_edits_stay(agent, scope):
    agent.turn("echo one > src/app.py", "First.")
    agent.turn("rm src/util.py", "Second.")
    person(scope, "echo mine > notes.md")
    agent.turn("echo three > src/app.py", "Third.")
    listed = points()
    assert [(each["prompt"], each["changes"]) for each in listed] == [
        ("Third.", 1),
        ("Second.", 1),
        ("First.", 1),
    ]
    assert "-one\n+three\n" in rewind("--diff")
    rewind(listed[1]["id"][:6].upper(), "--yes")
    assert (read(scope, "src/app.py"), read(scope, "notes.md")) == ("one\n", "mine\n")
    assert Path(scope.root, "src/util.py").exists()
    rewind("--yes")
    assert "users" in read(scope, "src/app.py")
    assert "No turn has changes" in rewind("--yes")


def test_paths_limit_a_rewind_and_the_rest_can_follow(agent, scope):
    agent.turn("echo a > src/app.py; echo b > docs/guide.md")
    rewind("--yes", "--", "src")
    assert ("users" in read(scope, "src/app.py"), read(scope, "docs/guide.md")) == (True, "b\n")
    rewind("--yes")
    assert "Guide" in read(scope, "docs/guide.md")


def test_where_both_touched_a_file_it_asks(agent, scope, monkeypatch):
    person(scope, "seq 20 > list.txt")
    agent.turn("sed -i 1s/1/agent/ list.txt; echo agent > README.md; echo agent > Makefile")
    person(scope, "echo mine >> list.txt; echo mine > README.md")
    with pytest.raises(ControlplaneError, match="--yes"):
        rewind()
    assert read(scope, "Makefile") == "agent\n"
    with monkeypatch.context() as patch:
        patch.setattr("typer.testing._NamedTextIOWrapper.isatty", lambda _: True, raising=False)
        said = rewind(stdin="n\ny\n")
    assert f"README.md  ({planning.CHANGED})" in said
    assert f"list.txt  ({planning.MERGED})" in said
    assert (read(scope, "README.md"), read(scope, "Makefile")[:3]) == ("mine\n", "OUT")
    assert "README.md  (work of yours" in rewind("--yes")
    assert read(scope, "list.txt").split() == [*map(str, range(1, 21)), "mine"]
    assert read(scope, "README.md") == "mine\n"
    rewind("--yes", "--", "README.md")
    assert read(scope, "README.md") != "mine\n"
    rewind("--redo", "--yes")
    assert read(scope, "README.md") == "mine\n"


def test_what_the_person_does_during_a_turn_stays(agent, scope):
    agent.say("Work.")
    agent.run("echo agent > src/app.py")
    person(scope, "echo mine > docs/guide.md; echo mine > src/util.py")
    agent.write("src/util.py", "agent\n")
    agent.stop()
    assert "docs/guide.md  (changed while none" in rewind("--yes")
    assert [read(scope, name) for name in ("docs/guide.md", "src/util.py")] == ["mine\n"] * 2
    assert "users" in read(scope, "src/app.py")
    rewind("--yes", "--", "docs/guide.md")
    assert "Guide" in read(scope, "docs/guide.md")


def test_a_turn_without_a_stop_ends_with_its_last_call(agent, scope):
    agent.say("Work.")
    agent.run("echo agent > src/app.py")
    person(scope, "echo mine > docs/guide.md")
    agent.say("Only a question.")
    rewind("--yes")
    assert ("users" in read(scope, "src/app.py"), read(scope, "docs/guide.md")) == (True, "mine\n")


@pytest.mark.parametrize(("client", "begun"), [("claude", "vendor-tool watch &"), ("codex", "bash")])
def test_a_process_that_is_left_running_is_the_turns(agent, scope, client, begun):
    agent.client = client
    agent.say("Start it.")
    call = agent.begin(begun)
    if client == "claude":
        agent.end(call)
    else:
        agent.stop()
        agent.say("Type into it.")
    person(scope, "echo late > src/app.py")
    agent.stop()
    rewind("--yes")
    assert "users" in read(scope, "src/app.py")


def test_a_notification_begins_no_turn(agent, scope):
    agent.turn("echo a > src/app.py", "Work.")
    agent.say("<task-notification>done", Kind.NOTIFICATION)
    agent.run("echo b > src/util.py")
    agent.stop()
    assert [(each["prompt"], each["changes"]) for each in points()] == [("Work.", 2)]


def test_two_sessions_in_one_worktree_keep_their_own_changes(agent, scope):
    other = Agent(scope, "codex")
    agent.say("Mine.")
    other.say("Theirs.")
    agent.run("rm src/util.py; echo a > src/app.py")
    other.run("rm src/orders.py; echo b > src/theirs.py")
    with agent.running():
        other.write("docs/guide.md", "theirs\n")
    agent.stop()
    other.stop()
    files = {each["prompt"]: [file["path"] for file in each["files"] if file["sure"]] for each in points()}
    assert files == {
        "Mine.": ["src/app.py", "src/util.py"],
        "Theirs.": ["docs/guide.md", "src/orders.py", "src/theirs.py"],
    }
    rewind(points()[1]["id"], "--yes")
    assert sorted(os.listdir(f"{scope.root}/src")) == [
        "__pycache__",
        "app.py",
        "data",
        "theirs.py",
        "util.py",
    ]


def test_nothing_is_written_through_a_link(agent, scope, tmp_path):
    agent.turn("rm docs/guide.md")
    person(scope, f"mv docs {tmp_path}/outside; ln -s {tmp_path}/outside docs")
    assert "no longer a folder" in rewind("--yes")
    assert not (tmp_path / "outside/guide.md").exists()


def test_a_database_goes_back_with_its_side_files(agent, scope):
    def names():
        with closing(sqlite3.connect("data/app.db")) as db:
            return [name for (name,) in db.execute("SELECT name FROM users")]

    with closing(sqlite3.connect("data/app.db", isolation_level=None)) as live:
        live.execute("PRAGMA journal_mode = WAL")
        live.execute("INSERT INTO users VALUES (3, 'only in the log')")
        agent.say("Tidy up.")
        with agent.running():
            live.execute("DELETE FROM users")
        agent.stop()
    assert names() == []
    rewind("--yes")
    assert names() == ["alice", "bob", "only in the log"]


def test_it_works_after_the_repository_itself_is_gone(agent, scope):
    before = state(scope.root, skip=(".git", "build", "node_modules", "__pycache__"))
    agent.turn("rm -rf .git src docs")
    rewind("--yes")
    assert state(scope.root, skip=("build", "node_modules")) == before


@pytest.mark.parametrize("then", [("--yes",), ("--redo", "--yes")])
def test_after_a_crash_it_is_finished_or_taken_back(agent, scope, monkeypatch, then):
    before = state(scope.root)
    agent.turn("rm -r docs; echo a > src/app.py; echo b > src/util.py")
    after, write = state(scope.root), rewinding._write

    def crash(version, data, path):
        write(version, data, path)
        if "/src/" in path:
            monkeypatch.setattr(os, "unlink", lambda _: None)
            raise KeyboardInterrupt

    monkeypatch.setattr(rewinding, "_write", crash)
    plan = rewinding.plan_for(scope, rewinding.catch_up(scope), None, [], redo=False)
    unlink = os.unlink
    with pytest.raises(KeyboardInterrupt):
        rewinding.carry_out(scope, plan)
    monkeypatch.setattr(os, "unlink", unlink)
    monkeypatch.setattr(rewinding, "_write", write)
    rewind(*then)
    assert state(scope.root) == (after if "--redo" in then else before)


def test_the_agent_is_told_once_and_its_task_stops_claiming_the_files(agent, scope):
    agent.say("Rename the table in the app.")
    agent.write("src/app.py", "x\n")
    agent.stop()
    tasks.note_rewind(scope, agent.session, [], ["src/app.py"])
    assert tasks.read_checkpoint(scope, session=agent.session)["files"] == ["src/app.py"]
    rewind("--yes")
    assert tasks.read_checkpoint(scope, session=agent.session)["files"] == []
    assert 'These were rewound: "src/app.py"' in agent.say("Again.").context
    assert "rewound" not in agent.say("And again.").context


def test_the_record_gives_a_turns_lines(agent, scope):
    agent.turn("echo 'x = 1' >> src/app.py; printf 'a\\r\\nb' > new.txt; printf '\\0' > blob; rm Makefile")
    (record,) = service.turns(scope, session=agent.session)
    assert record.settled
    assert service.turns(scope, task=record.task) == [record]
    assert "+x = 1" in service.diff(scope, record)
    assert {each.path: each.change for each in record.files}["Makefile"] == "deleted"


def test_prompts_are_redacted_and_go_with_a_purge(agent, scope):
    agent.turn("echo a > src/app.py", "Log in with ghp_" + "a1B2c3" * 6)
    assert "ghp_a1" not in points()[0]["prompt"]
    purges._drop_session(scope.journal, scope.project.id, agent.session)
    assert points() == []


@pytest.mark.parametrize("args", [("nothing",), ("",), ("--list", "--redo"), ("--json",)])
def test_bad_input_is_named(agent, args):
    agent.turn("echo a > src/app.py")
    with pytest.raises(ControlplaneError, match="rewind --list"):
        rewind(*args, "--yes")


def test_only_a_person_rewinds(agent):
    assert agent.verdict("controlplane rewind --yes").decision == "deny"
    assert agent.verdict("controlplane rewind --list --json").decision == ""
