"""From a line to its task, through real turns, git and Postgres."""

import io
import subprocess
import time
import uuid
from dataclasses import replace

import pytest

from controlplane.admin import why
from controlplane.admin.team import exports, purging
from controlplane.continuity import arranging
from controlplane.continuity import service as tasks
from controlplane.core.errors import ControlplaneError
from controlplane.mcp import why as tool
from controlplane.mcp.callers import Caller
from controlplane.store.journal import delivered
from controlplane.store.postgres import projects, written_lines
from controlplane.vault.lines import recording
from controlplane.vault.snapshots import service
from controlplane.worker import delivery
from tests.vault.snapshots.support import rewind

CENTS = r"printf 'def cents(amount):\n    return round(amount * 100)\n\n' >> src/orders.py"
MEMBERS = r"printf 'def discount(amount):\n    return amount * MEMBER_RATE\n' >> src/orders.py"
THEIRS = "echo 'SHIPPING = free_above(threshold=50)' >> src/orders.py"


def sh(desk, script):
    time.sleep(0.03)  # far enough from any call for file times to tell
    subprocess.run(["bash", "-ec", script], cwd=desk.repo, check=True, capture_output=True)
    time.sleep(0.03)


def call(desk, agent, script, tool=("Bash", {"command": "vendor-tool apply"})):
    agent.before(*(named := (*tool, uuid.uuid4().hex)))
    sh(desk, script)
    agent.after(*named)


def turn(desk, script, prompt="Round the totals to cents.", agent=None, client="claude", said="Done."):
    if agent is None:
        (agent := desk.agent(client)).start()
    agent.prompt(prompt)
    call(desk, agent, script)
    agent.stop(said)
    return agent


def reasons(desk, place):
    desk.settle()
    return why.of(desk.scope, place, str(desk.repo))


def written(desk, name="src/orders.py"):
    """By the first word of a task's title, its lines."""
    lines = (desk.repo / name).read_text().split("\n")
    return {
        each.title.split()[0]: [
            line.strip() for first, last in each.lines for line in lines[first - 1 : last]
        ]
        for each in reasons(desk, name)
    }


ROUND = {"Round": ["def cents(amount):", "return round(amount * 100)"]}
BOTH = {**ROUND, "Add": ["def discount(amount):", "return amount * MEMBER_RATE"]}


@pytest.fixture
def desk(desk):
    sh(desk, "git checkout -q -- . && git switch -q -c work")
    return desk


def test_lines_keep_their_tasks_whatever_git_and_people_do(desk):
    turn(desk, f"{CENTS}; git commit -qam wip")
    turn(desk, MEMBERS, "Add a discount for members.", client="codex")
    for script, name in (
        ("git commit -qam wip; git commit -q --amend -m More", "src/orders.py"),
        (
            "git switch -q main; echo a > a; git add a; git commit -qm a; git rebase -q main work",
            "src/orders.py",
        ),
        (
            "git switch -q main; git merge -q --squash work; git commit -qm All; git branch -qD work",
            "src/orders.py",
        ),
        ("cp src/orders.py src/copy.py", "src/copy.py"),
        ("sed -i '1i import decimal' src/orders.py; git mv src/orders.py src/totals.py", "src/totals.py"),
        (r"sed -i 's/^/\t/; s/$/\r/; 1s/^/\xef\xbb\xbf/' src/totals.py", "src/totals.py"),
    ):
        sh(desk, script)
        assert written(desk, name) == BOTH, script
    first, second = reasons(desk, "src/totals.py")
    assert (first.person, first.client, first.request) == ("dev", "claude", "Round the totals to cents.")
    assert reasons(desk, f"src/totals.py:{second.lines[0][1]}")[0].client == "codex"
    assert reasons(desk, "src/totals.py:1") == []
    sh(desk, "sed -i s/100/1000/ src/totals.py")
    assert written(desk, "src/totals.py")["Round"] == ["def cents(amount):"]


@pytest.mark.parametrize(
    ("before", "script"),
    [
        (f"{THEIRS}; git commit -qam x; git switch -q main", "git switch -q work"),
        (
            f"{THEIRS}; git commit -qam x; git switch -q main",
            "git merge -q --no-ff work -m m; git branch -d work",
        ),
        (f"{THEIRS}; git commit -qam x; git switch -q main", "git merge -q --squash work"),
        (f"{THEIRS}; git commit -qam x; git switch -q main", "git cherry-pick work"),
        (f"{THEIRS}; git commit -qam x; git revert --no-edit HEAD", "git checkout HEAD~ -- src"),
        (f"{THEIRS}; git stash -q", "git stash pop"),
        (f"{THEIRS}; git stash -q", "git stash apply"),
        (THEIRS, "git stash -q; git stash pop"),
        ("git clone -q . ../other", f"(cd ../other; {THEIRS}; git commit -qam x); git pull -q ../other work"),
        (THEIRS, "sed -i 's/^/    /' src/orders.py"),
        (
            f"{THEIRS}; echo pass >> src/orders.py",
            r"sed -i 's/(threshold=50)/(\n  threshold=50,\n)/' src/orders.py",
        ),
        (f"{THEIRS}; mv src/orders.py src/old.py", "mv src/old.py src/orders.py"),
        (
            "echo 'RATES = load_rates(\"rates.csv\", cached=True)' > r.py",
            "cat r.py >> src/orders.py; rm r.py",
        ),
    ],
)
def test_a_turn_does_not_get_the_lines_that_it_only_brings_in(desk, before, script):
    sh(desk, before)
    turn(desk, f"{script}; {CENTS}")
    assert written(desk) == ROUND


def test_a_turn_under_way_has_its_lines_and_not_those_typed_between_its_calls(desk):
    agent = desk.agent().begin("Round the totals to cents.")
    call(desk, agent, CENTS, agent.edit_call("src/orders.py"))
    assert written(desk) == ROUND
    sh(desk, THEIRS)
    call(desk, agent, MEMBERS, agent.edit_call("src/orders.py"))
    agent.stop()
    assert written(desk) == {"Round": BOTH["Round"] + BOTH["Add"]}
    assert [file.sure for file in service.turns(desk.scope)[0].files] == [False]


def test_two_sessions_that_take_turns_at_one_file_keep_their_own_lines(desk):
    first, second = desk.agent().begin("Round the totals."), desk.agent("codex").begin("Add a discount.")
    call(desk, first, "echo 'def cents(amount):' >> src/orders.py")
    call(desk, second, MEMBERS)
    call(desk, first, "sed -i '/def cents/a\\    return round(amount * 100)' src/orders.py")
    first.stop(), second.stop()
    assert written(desk) == BOTH


def test_a_file_of_another_worktree_and_a_line_as_a_link_gives_it(desk):
    turn(desk, "echo 'retries = 3' > 'src/a b:3.py'; git add src; git commit -qm x")
    sh(desk, "git worktree add -q .trees/side")
    for place in ("a b:3.py", "a b:3.py:1", "a b:3.py#L1-L1", "../.trees/side/src/a b:3.py:1"):
        desk.settle()
        assert [each.lines for each in why.of(desk.scope, place, f"{desk.repo}/src")] == [[(1, 1)]], place


def test_a_private_turn_does_not_get_the_request_of_a_shared_one_beside_it(desk, colleague):
    agent = turn(desk, CENTS)
    turn(desk, f"{MEMBERS}; git commit -qam x", "Add a discount for members.", agent)
    (whole,) = reasons(desk, "src/orders.py")
    arranging.split(desk.scope, tasks.find_task(desk.scope, whole.task), None, "")
    desk.settle()
    tasks.share(desk.scope, tasks.find_task(desk.scope, whole.task))
    ana = colleague("ana")
    desk.query("UPDATE members SET role = 'reader' WHERE name = 'ana' RETURNING 1")
    texts = [each.requests[0].text for each in reasons(ana, "src/orders.py")]
    assert texts == ["Round the totals to cents.", None]
    desk.query("UPDATE members SET removed_at = now() WHERE name = 'ana' RETURNING 1")
    with pytest.raises(ControlplaneError, match="not a member"):
        why.of(ana.scope, "src/orders.py", str(ana.repo))


def test_a_copy_and_an_ignored_file_have_no_author(desk):
    turn(desk, "cp src/orders.py src/copy.py; echo 'DATABASE_HOST=db.internal.example' >> .env")
    assert written(desk, "src/copy.py") == written(desk, ".env") == {}
    turn(desk, "echo 'PAYMENT_GATEWAY=payments.internal.example' >> .env")
    sh(desk, "mv .env gateway.txt")
    turn(desk, "true")
    assert written(desk, "gateway.txt") == {}


def test_the_lines_of_a_removed_worktree_are_recorded(desk):
    side = desk.worktree("side")
    (agent := desk.agent(cwd=side)).start()
    turn(desk, f"cd {side}; {CENTS}; git commit -qam x", agent=agent)
    sh(desk, f"git worktree remove {side}; git merge -q side")
    assert written(desk) == ROUND


def test_lines_follow_their_request_when_a_task_is_split(desk):
    agent = turn(desk, CENTS)
    turn(desk, MEMBERS, "Add a discount for members.", agent)
    (whole,) = reasons(desk, "src/orders.py")
    assert [each.text.split()[0] for each in whole.requests] == ["Round", "Add"]
    arranging.split(desk.scope, tasks.find_task(desk.scope, whole.task), None, "")
    assert written(desk) == BOTH


def test_a_rewound_turn_has_no_lines_until_it_is_redone(desk, monkeypatch):
    monkeypatch.chdir(desk.repo)
    turn(desk, CENTS)
    assert written(desk) == ROUND
    rewind("--yes")
    sh(desk, CENTS.replace("orders", "util"))
    assert written(desk, "src/util.py") == {}
    rewind("--redo", "--yes")
    assert written(desk) == ROUND


def test_a_colleague_sees_the_task_and_only_a_shared_request(desk, colleague):
    agent = turn(desk, "true")
    turn(desk, f"{CENTS}; git commit -qam x", "Do it as Acme's auditors want it.", agent)
    tasks.save_checkpoint(desk.scope, agent.id, decisions=["Halves round to even."])
    (own,) = reasons(desk, "src/orders.py")
    assert own.request == "Do it as Acme's auditors want it."
    ana = colleague("ana")
    (seen,) = reasons(ana, "src/orders.py")
    assert (seen.title, seen.person, seen.lines) == (own.title, "dev", own.lines)
    assert seen.decisions == ["Halves round to even."] and "Acme" not in repr(seen)
    tasks.share(desk.scope, tasks.find_task(desk.scope, own.task))
    assert "Acme" in tool.why(
        Caller(ana.scope, "codex", None, "", f"{ana.repo}/src"), "orders.py", own.lines[0][0]
    )

    turn(ana, f"{MEMBERS}; git commit -qam y", "Add a discount for members.")
    assert written(ana) == BOTH
    sh(desk, f"git pull -q {ana.repo} work")
    assert [(each.person, each.requests[0].text) for each in reasons(desk, "src/orders.py")][1] == (
        "ana",
        None,
    )
    with ana.scope.postgres() as db:
        assert db.execute("DELETE FROM written_lines WHERE author <> session_user").rowcount == 0


def test_postgres_gets_no_code_and_rows_survive_a_second_delivery_and_a_load(desk, tmp_path):
    agent = turn(desk, CENTS)
    assert written(desk) == ROUND
    delivered.send_again(desk.scope.journal, desk.scope.project.id, 0)
    delivery.deliver_all(desk.scope)
    (row,) = desk.query("SELECT w::text FROM written_lines w")
    assert not any(word in row["w"] for word in ("cents", "amount", "orders"))

    exports.write(desk.scope, out := io.StringIO())
    (tmp_path / "export.jsonl").write_text(out.getvalue())
    with desk.scope.postgres() as db:
        other = str(projects.register(db, ["name:other"], "other", "dev")["id"])
    moved = replace(desk.scope, project=replace(desk.scope.project, id=other))
    exports.load(moved, tmp_path / "export.jsonl")
    assert why.of(moved, "src/orders.py", str(desk.repo)) == reasons(desk, "src/orders.py")

    purging.purge(desk.scope, purging.of_session(desk.scope, agent.id))
    assert [str(each["project_id"]) for each in desk.query("SELECT project_id FROM written_lines")] == [other]


def test_only_rows_that_share_a_line_are_read_and_only_by_members(desk, colleague):
    ana, project = colleague("ana"), desk.scope.project.id
    with desk.scope.postgres() as db:
        db.execute(
            """INSERT INTO written_lines
               SELECT id, 'dev', n, n, 's', NULL, 'claude', now(), id,
                   ARRAY(SELECT generate_series(n * 10, n * 10 + 9)), '{0}'
               FROM projects, generate_series(1, 3000) AS n"""
        )
        db.execute("ANALYZE written_lines")
    with ana.scope.postgres() as db:
        found = written_lines.like(db, project, 7, [15, *range(-2000, 0)], None, 10)
        assert sorted(row["path"] for row in found) == [1, 7]
        read = "SELECT sum(seq_tup_read + coalesce(idx_tup_fetch, 0)) AS rows FROM pg_stat_xact_user_tables"
        assert db.execute(read).fetchone()["rows"] < 100
    desk.query("UPDATE members SET removed_at = now() WHERE name = 'ana' RETURNING 1")
    with ana.scope.postgres() as db:
        assert written_lines.like(db, project, 7, [15], None, 10) == []


def test_turns_that_edit_and_move_earlier_work_get_only_their_own_lines(desk):
    turn(desk, CENTS)
    script = "git mv src/orders.py src/totals.py; sed -i s/100/CENTS_PER_UNIT/ src/totals.py"
    turn(desk, script, "Name the constant.")
    assert written(desk, "src/totals.py") == {
        "Round": ["def cents(amount):"],
        "Name": ["return round(amount * CENTS_PER_UNIT)"],
    }


def test_a_turn_adds_a_bounded_number_of_lines_and_small_files_come_first(desk, monkeypatch):
    monkeypatch.setattr(recording, "MAX_LINES", 100)
    turn(desk, f"seq -f 'generated_%g = True' 200 > src/generated.py; {CENTS}")
    assert (written(desk), written(desk, "src/generated.py")) == (ROUND, {})
    assert len(service.turns(desk.scope)[0].files) == 2


@pytest.mark.parametrize(
    ("place", "cause"),
    [
        ("nothing.py:1", "not there"),
        ("src", "not a file"),
        ("/etc/passwd", "outside"),
        ("src/orders.py:0", "no line 0"),
        ("src/orders.py:999", "no line 999"),
        (".git/index", "binary"),
    ],
)
def test_a_place_that_cannot_be_asked_about_is_refused(scope, place, cause):
    with pytest.raises(ControlplaneError, match=cause):
        why.of(scope, place, scope.root)


def test_through_the_installed_hooks(user):
    agent = turn(user, CENTS)
    assert not any(agent.shell(f"controlplane {each}").stopped for each in ("why src/orders.py:3", "report"))
    (found,) = user.json("why", "src/orders.py")
    assert found["title"].startswith("Round the totals")
    assert "Dev with claude" in user.cli("why", "src/orders.py")
    assert "No agent" in user.cli("why", "README.md")
    assert "Rules that fired" in user.cli("report", "--since", "yesterday")
