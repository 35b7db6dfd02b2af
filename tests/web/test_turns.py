"""A task's turns and their diffs. The commands that the pages offer are run as they are copied."""

import re
import shlex
import subprocess
from contextlib import chdir

import pytest

from controlplane.continuity import arranging
from controlplane.continuity import service as tasks
from controlplane.core.tasks import Mode
from controlplane.guard.policy import rules
from controlplane.store.journal import turns as stored
from controlplane.vault.snapshots import objects
from controlplane.web import turns as pages
from tests.admin.test_why import CENTS, MEMBERS, sh, turn
from tests.vault.snapshots.support import git, rewind
from tests.web.pasting import offered
from tests.web.support import MARKUP


@pytest.fixture(autouse=True)
def in_the_repository(desk, monkeypatch):
    monkeypatch.chdir(desk.repo)


def address(desk):
    (row,) = desk.query("SELECT id::text FROM tasks ORDER BY created_at DESC LIMIT 1")
    return f"/tasks/{row['id']}/turns"


def latest(site, desk, query=""):
    path = address(desk)
    return site.get(site.get(path).links(f"{path}/")[0] + query)


def paste(line):
    """As a shell reads it."""
    script = f'controlplane() {{ printf "%s\\0" "$PWD" "$@"; }}; {line}'
    folder, command, *words = subprocess.check_output(["bash", "-c", script], text=True).split("\0")[:-1]
    assert command == "rewind"
    with chdir(folder):
        return rewind("--yes", *words)


def test_turns_are_rewound_and_redone_by_their_commands(site, desk):
    before = (desk.repo / "src/orders.py").read_text()
    turn(desk, MEMBERS, f"Add {MARKUP} for members.", turn(desk, CENTS))
    after, path = (desk.repo / "src/orders.py").read_text(), address(desk)
    page = site.get(f"{path[:15]}/turns")  # as the commands print the id
    assert MARKUP in page.text and "<img src=x" not in page.html
    assert "Take back this turn and its session's 1 later turn" in page.text
    assert "<ins>def discount(amount):</ins>" in latest(site, desk).html

    paste(offered(page)[1])
    assert (desk.repo / "src/orders.py").read_text() == before
    page = site.get(path)
    assert page.html.count(">rewound<") == 2 and "Take back this turn" not in page.text
    paste(offered(page)[0])
    assert (desk.repo / "src/orders.py").read_text() == after
    assert "rewound" not in site.get(path).text


def test_a_rewind_of_one_file_or_one_cut_short_is_told_apart(site, desk):
    turn(desk, f"{CENTS}; echo new > new.py")
    path = address(desk)
    rewind("--yes", "--", "new.py")
    page = site.get(path)
    assert "partly rewound" in page.text and "Take back the rest" in page.text and len(offered(page)) == 2
    stored.update(desk.scope.journal, stored.where(desk.scope.journal)[0].number, state=stored.BEGUN)
    page = site.get(path)
    assert "was interrupted" in page.text
    paste(*offered(page))
    paste(offered(site.get(path))[0])
    assert "def cents" not in (desk.repo / "src/orders.py").read_text()

    rewind("--redo", "--yes")
    diff = site.get(path).links(f"{path}/")[0]
    assert "def cents" in site.get(diff).text
    rules.protect(desk.scope, "src", mode=Mode.NO_ACCESS)
    turn(desk, "true")
    text = site.get(diff).text
    assert "no copy: no-access" in text and "def cents" not in text


def test_every_kind_of_file_has_a_bounded_diff(site, desk):
    rules.protect(desk.scope, "keys", mode=Mode.NO_ACCESS)
    sh(
        desk,
        r"""seq 30000 > long; printf 'caf\351\n' > latin; printf 'a\nb\n' > ends; printf 'a\r\nb\r\n' > dos
        echo moved > old; touch run; echo .env >> .gitignore; echo A=1 > .env; mkdir keys""",
    )
    turn(
        desk,
        rf"""sed -i '1~2s/$/x/' long; printf 'caf\350\n' > latin; printf 'a\r\nb' > ends; sed -i s/b/c/ dos
        mv old new; chmod +x run; echo A=hunter2 > .env; printf 'a\0b' > blob; seq 300000 > huge; touch empty
        ln -s /etc/passwd link; printf 'if\342\200\256 x\n' > "$(printf 'odd\377\nname')"
        echo {shlex.quote(MARKUP)} > ./-markup; seq -s, 2000 > ./-wide; echo hush > keys/own""",
    )
    page = latest(site, desk)
    files = {re.search("<code>(.*?)</code>", each)[1]: each for each in page.html.split("<details")[1:]}
    for name, wanted in {
        "long": ["+15000", "<del>1</del>", "Cut short"],
        "latin": [r"<del>caf\xe9</del>", r"<ins>caf\xe8</ins>"],
        "ends": [r"<ins>a\r</ins>", "No newline at end of file"],
        "dos": ["<span>2</span><del>b</del>", "<span>2</span><ins>c</ins>"],
        "old": ["renamed", "<code>new</code>", "The content is the same"],
        "run": ["to 755"],
        ".env": ["may hold a secret", "A=hunter2"],
        "blob": ["(binary). 3 B"],
        "huge": ["over 1 MB"],
        "empty": ["It is empty"],
        "link": ["symlink", "<ins>/etc/passwd</ins>"],
        r"odd\udcff\nname": [r"if\u202e x"],
        "-markup": ["&lt;img"],
        "-wide": ["…</ins>"],
    }.items():
        assert [each for each in wanted if each not in files[name]] == [], name
    assert [name for name, text in files.items() if " open>" not in text] == [".env"]
    assert "hush" not in page.html and "root:" not in page.html and len(page.html) < 80_000
    wide, long = offered(page, "--diff")
    assert paste(wide).endswith(",2000\n") and "+29999x\n" in paste(long)


def test_turns_and_files_are_paged_and_a_poll_runs_no_git(site, desk, monkeypatch):
    monkeypatch.setattr(pages, "PAGE_TURNS", 1)
    turn(desk, "for n in $(seq 100 144); do echo $n > f$n; done", "Also these.", turn(desk, CENTS))
    path = address(desk)
    first, second = site.get(path), site.get(f"{path}?page=2")
    assert (
        "all 45 files" in first.text
        and "f106" not in first.text.replace(",", " ").split()
        and "Older" in first.text
    )
    assert "Round the totals" in second.text and "Older" not in second.text
    last = latest(site, desk, "?page=3")
    assert "Files 41 to 45 of 45" in last.text and "<ins>144</ins>" in last.html and "Next" not in last.text
    assert "only 45 files" in latest(site, desk, "?page=4").text

    monkeypatch.setattr(subprocess, "Popen", None)
    monkeypatch.setattr(stored, "changes", None)  # nor does it read the changes again
    for each in (path, *first.links(f"{path}/")):
        assert "Also these." in site.get(each, X_Live="1").text


def test_other_tasks_turns_are_not_read(desk):
    journal, steps = desk.scope.journal, []
    with journal.transaction() as db:
        for n in range(3000):
            stored.add(journal, stored.Turn(0, f"{n}", "p", "s", 1, "turn", "", "", f"t{n}", 0, 0, "", {}))
        db.set_progress_handler(lambda: steps.append(1), 10)
        assert stored.of_task(journal, "p", "t0", 20, 0) == stored.starting_with(journal, "p", "0") != []
    assert len(steps) < 20


def test_a_turn_of_another_worktree_is_rewound_there(site, desk):
    other = desk.worktree("it's")
    (agent := desk.agent(cwd=other)).start()
    turn(desk, f"echo parquet > {shlex.quote(str(other))}/src/export.py", agent=agent)
    page = site.get(address(desk))
    assert "another worktree" in page.text and (other / "src/export.py").exists()
    paste(*offered(page))
    assert not (other / "src/export.py").exists()
    git(desk.scope, "worktree", "remove", "--force", str(other))
    page = latest(site, desk)
    assert "which is gone" in page.text and "<ins>" in page.html and offered(page) == []


def test_a_turn_that_is_under_way_lost_or_pruned_says_so(site, desk):
    agent = turn(desk, CENTS)
    path, diff = address(desk), site.get(address(desk)).links("/tasks/.*/turns/")[0]
    for pack in (objects.folder(desk.scope.home) / "objects/pack").iterdir():
        pack.unlink()
    assert "missing or damaged" in site.get(diff).text
    agent.prompt("Go on.")
    assert "It is under way" in site.get(path).text

    stored.remove(desk.scope.journal, [1])
    desk.query("UPDATE tasks SET created_at = created_at - interval '20 days' RETURNING 1")
    assert "before the earliest turn here" in site.get(path).text
    assert "kept for 14 days of use" in site.get(diff, 404).text
    stored.remove(desk.scope.journal, [2])
    assert "No turn of this task is on this machine" in site.get(path).text


def test_a_colleague_is_told_where_the_turns_are(desk, colleague, serve):
    turn(desk, CENTS)
    path, theirs = address(desk), serve(colleague("ana").scope)
    assert "Its turns are on dev's machine" in theirs.get(path).text
    theirs.get(f"{path}/{stored.where(desk.scope.journal)[0].id}", 404)


def test_snapshots_that_are_switched_off_are_named(site, desk):
    desk.scope.home.settings.write_text("embeddings = false\nsnapshot_total_mb = 0\n")
    turn(desk, CENTS)
    page = site.get(address(desk))
    assert "Snapshots are switched off" in page.text and offered(page) == []


def test_turns_follow_their_request_when_a_task_is_split(site, desk):
    turn(desk, MEMBERS, "Add a discount for members.", turn(desk, CENTS))
    whole = address(desk)
    new = arranging.split(desk.scope, tasks.find_task(desk.scope, whole.split("/")[2]), None, "")
    desk.settle()
    for path, request in (
        (whole, "Round the totals to cents."),
        (f"/tasks/{new.id}/turns", "Add a discount for members."),
    ):
        assert re.findall("<blockquote>(.*?)<", site.get(path).html) == [request]
