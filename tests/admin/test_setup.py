"""init, doctor, leave, uninstall and demo, as a user runs them."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.people import HOOK_FILES, make_home


def failures(user, **options):
    findings = json.loads(user.attempt("controlplane", "doctor", "--json", **options).stdout)
    return [f"{each['detail']} {each['remedy']}" for each in findings if not each["ok"]]


def test_init_proposes_and_changes_nothing_unasked(database_url, new_user, user_home, repo):
    user = new_user(user_home, repo)
    printed = user.cli("init", "--database-url", database_url)
    for piece in ("source add README.md", "source add docs/adr", "controlplane protect", "approve"):
        assert piece in printed
    assert user.query("SELECT * FROM sacred_paths") == user.query("SELECT * FROM sources_of_truth") == []


def test_twice_is_the_same_as_once(user):
    before = [(user.home / name).read_bytes() for name in (HOOK_FILES["claude"], HOOK_FILES["codex"])]
    assert "already installed" in user.cli("init")
    assert before == [(user.home / name).read_bytes() for name in (HOOK_FILES["claude"], HOOK_FILES["codex"])]
    assert len(user.query("SELECT * FROM projects")) == 1


def test_racing_first_runs_agree(new_user, user_home, repo):
    user = new_user(user_home, repo)
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: user.cli("init"), range(3)))
    assert len(user.query("SELECT * FROM projects")) == 1


def test_a_settings_file_that_does_not_parse_is_left_alone(database_url, new_user, user_home, repo):
    user, broken = new_user(user_home, repo), user_home / HOOK_FILES["claude"]
    broken.write_text('{"hooks": ')
    assert str(broken) in user.refused("init", "--database-url", database_url)
    assert broken.read_text() == '{"hooks": '
    assert user.agent("codex").command("PreToolUse")


def test_errors_are_short_and_name_the_remedy(new_user, user_home, repo, tmp_path):
    user = new_user(user_home, repo)
    nowhere = f"postgresql://dev:hunter2@/db?host={tmp_path}"
    for args, cwd, remedy in (
        (["init"], tmp_path, "git init"),
        (["status"], repo, "controlplane init"),
        (["init", "--client", "vim"], repo, "claude"),
        (["init", "--ci"], repo, "--database-url"),
        (["init", "--database-url", nowhere], repo, "Check"),
        (["uninstall", "--purge"], repo, "--yes"),
    ):
        message = user.refused(*args, cwd=cwd)
        assert remedy in message
        assert len(message.splitlines()) <= 2
        assert "hunter2" not in message


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"idle_minutes = ", "line 1|end of document"),
        (b"idle_minuets = 3", "no such setting"),
        (b"idle_minutes = -1", "greater"),
    ],
)
def test_bad_settings_name_their_cause(home, content, cause):
    from controlplane.core import settings
    from controlplane.core.errors import ControlplaneError

    home.settings.write_bytes(content)
    with pytest.raises(ControlplaneError, match=cause):
        settings.load(home)


def test_doctor_names_unreadable_settings_and_forgets_them_once_mended(home):
    from controlplane.admin import doctor
    from controlplane.core import faults

    home.settings.mkdir()
    faults.record(home, "settings", "The worker could not read them.", "")
    assert "cannot be read" in doctor.examine(home, "/")[0].detail
    home.settings.rmdir()
    assert [each.check for each in doctor.examine(home, "/") if not each.ok] == ["project"]


def test_settings_as_people_save_them_and_their_overrides(home, monkeypatch):
    from controlplane.core import settings

    home.settings.write_bytes(b"\xef\xbb\xbf\r\nIdle_Minutes = 5\r\n\r\nvault_days = 2\r\n")
    monkeypatch.setenv("CONTROLPLANE_VAULT_DAYS", "3")
    assert (settings.load(home).idle_minutes, settings.load(home).vault_days) == (5, 3)


def test_doctor_fires_the_hooks_and_leaves_no_trace(user):
    (only,) = failures(user)
    assert "approve" in only
    assert user.query("SELECT * FROM guard_decisions") == user.query("SELECT * FROM sessions") == []


def test_doctor_notices_hooks_that_are_off_or_broken(user):
    (user.repo / ".claude").mkdir()
    (user.repo / ".claude/settings.local.json").write_text('{"disableAllHooks": true}')
    (user.state / "bin/hook").write_text("#!/bin/sh\n")
    found = "\n".join(failures(user))
    assert "disableAllHooks" in found
    assert "let a forbidden command through" in found
    user.cli("init")
    assert "let a forbidden command through" not in "\n".join(failures(user))


def test_leave_switches_off_and_init_switches_on(user):
    user.cli("protect", "data/")
    user.cli("leave")
    assert not user.agent().shell("rm -rf data").stopped
    assert user.agent().start().context == ""
    user.cli("init")
    assert user.agent().shell("rm -rf data").stopped


def test_uninstall_keeps_the_data_unless_told_to_purge(new_user, user_home, repo):
    theirs = {"model": "opus", "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}
    (user_home / HOOK_FILES["claude"]).write_text(json.dumps(theirs))
    user = new_user(user_home, repo).init()
    user.cli("protect", "data/")
    data = type(repo)(user.query("SELECT current_setting('data_directory') AS path")[0]["path"])
    user.cli("uninstall", cwd="/")
    assert json.loads((user_home / HOOK_FILES["claude"]).read_text()) == theirs
    user.cli("init")
    assert user.agent().shell("rm -rf data").stopped
    user.cli("uninstall", "--purge", "--yes", cwd="/")
    assert not user.state.exists()
    assert not data.exists()
    assert not (repo / ".git/controlplane-project").exists()


def test_purge_spares_a_folder_that_is_not_ours(new_user, user_home, repo):
    assert "left alone" in new_user(user_home, repo, CONTROLPLANE_HOME=str(repo)).refused(
        "uninstall", "--purge", "--yes"
    )
    assert (repo / "README.md").exists()


def test_purge_spares_a_home_that_holds_a_repository(database_url, new_user, user_home, repo):
    user = new_user(user_home, repo, CONTROLPLANE_HOME=str(repo.parent)).init("--database-url", database_url)
    assert "left alone" in user.refused("uninstall", "--purge", "--yes")
    assert (repo / "README.md").exists()


def test_the_ci_recipe(user, database_url, new_user, tmp_path):
    user.cli("protect", "migrations/")
    user.run("git", "clone", "-q", user.repo, tmp_path / "job")
    runner = new_user(
        make_home(tmp_path / "runner", "ci"), tmp_path / "job", CONTROLPLANE_DATABASE_URL=database_url
    )
    assert "approve" in runner.refused("init", "--ci", "--client", "codex")
    runner.cli("uninstall")
    runner.cli("init", "--ci", "--client", "claude")
    agent = runner.agent()
    assert agent.shell("rm -rf migrations").stopped
    agent.prompt("Bump the dependencies. Don't touch src/util.py.")
    agent.prompt("You can edit src/util.py now.")
    assert agent.edit("src/util.py").stopped
    agent.edit("package.json")
    agent.stop()
    runner.cli("flush")
    assert user.query("SELECT automation FROM sessions") == [{"automation": True}]
    user.cli("init")
    assert "Bump" not in user.agent().start().context


def test_the_dev_container_recipe(user, database_url, new_user, tmp_path):
    """The container has another HOME, into which the host's client settings are mounted."""
    user.cli("protect", "data/")
    inside = new_user(make_home(tmp_path / "vscode"), user.repo, CONTROLPLANE_DATABASE_URL=database_url)
    mounted = inside.home / HOOK_FILES["claude"]
    mounted.symlink_to(user.home / HOOK_FILES["claude"])
    before = mounted.read_bytes()
    assert not inside.agent().shell("rm -rf data").stopped
    inside.cli("init")
    assert inside.agent().shell("rm -rf data").stopped
    assert user.agent().shell("rm -rf data").stopped
    assert mounted.read_bytes() == before


def test_demo(new_user, user_home, tmp_path):
    user = new_user(user_home, tmp_path)
    printed = user.cli("demo")
    assert printed.count('"deny"') == 2
    in_order = (
        "restore  data/orders.csv",
        "files were rewound",
        "enforced for this task: tests",
        "`sed` would change tests/test_export.py",
        "12.5 != 1250",
        "Approved by the user",
        "$ controlplane protect",
        "Codex starts",
        "the export format",
        "`git rm` would delete tests/test_export.py",
    )
    for piece in in_order:
        assert piece in printed
        printed = printed.partition(piece)[2]
    assert not user.state.exists()
    assert not (user_home / HOOK_FILES["claude"]).exists()


def test_completion_and_no_colour(new_user, user_home, repo):
    user = new_user(
        user_home, repo, _CONTROLPLANE_COMPLETE="complete_bash", COMP_WORDS="controlplane unp", COMP_CWORD="1"
    )
    assert user.cli().split() == ["unprotect"]
    del user.env["_CONTROLPLANE_COMPLETE"]
    user.env |= {"FORCE_COLOR": "1", "NO_COLOR": "1"}
    assert "\x1b" not in user.cli("--help")
