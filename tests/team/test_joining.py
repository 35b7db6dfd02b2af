"""A newcomer's first day, and who is really guarded."""

import re
import shlex
from pathlib import Path

from controlplane.admin.team import joining
from controlplane.core import identity, team_file
from tests.support import releases
from tests.support.people import eventually, make_home
from tests.support.teams import join_url, unique

PAGE = (Path(__file__).parents[2] / "docs/team.md").read_text()


def clone_for(name, admin, new_user, tmp_path):
    admin.run("git", "clone", "-q", admin.repo, tmp_path / name / "shop")
    return new_user(make_home(tmp_path / name, name), tmp_path / name / "shop")


def test_the_team_page_leads_a_newcomer_to_a_guarded_machine(new_url, new_user, user_home, repo, tmp_path):
    url, login, admin = new_url("blank"), unique("ann"), new_user(user_home, repo)
    admin.state.mkdir(mode=0o700)
    (admin.state / "settings.toml").write_text("embeddings = false\n")
    script = re.search(r"```sh\n(.*?)```", PAGE, re.S)[1].replace("LOGIN", login)
    printed = admin.run("bash", "-ec", re.sub(r"'postgresql://\S+'", shlex.quote(url), script))
    admin.cli("protect", "migrations/")
    assert "keeper" not in admin.run("git", "show", "HEAD:.controlplane.toml")

    ann = clone_for("ann", admin, new_user, tmp_path).init()
    assert ann.json("status")["embedded"]
    assert "member add LOGIN" in ann.cli("init")
    agent = ann.agent()
    assert not agent.shell("rm -r migrations").stopped
    eventually(lambda: "has a team" in str(ann.json("status")["faults"]))

    assert "has a team" not in ann.cli("init", "--database-url", join_url(printed))
    assert agent.shell("rm -r migrations").stopped
    assert ann.json("status")["faults"] == [] and not ann.run("git", "status", "--porcelain")
    ann.cli("flush")
    (machine,) = next(each for each in admin.json("member", "list") if each["login"] == login)["machines"]
    assert machine["gaps"] == ["Codex skips controlplane's hooks until you approve them."]
    ann.cli("uninstall")
    assert f"{login} on {machine['host']}: They ran `controlplane uninstall`." in admin.cli("member", "list")


def test_the_file_names_no_project_and_keeps_a_name_that_a_person_gave(team):
    root, file = str(team.owner.repo), team.owner.repo / ".controlplane.toml"
    keys = identity.keys(root)
    assert joining.announce(team.add("ann").scope) == []
    assert "Commit it" in joining.announce(team.owner.scope)[0]
    assert joining.announce(team.owner.scope) == [] and identity.keys(root) == keys
    file.write_bytes(b'\xef\xbb\xbf\r\nProject = "Shop"\r\n')
    joining.announce(team.owner.scope)
    assert team_file.names_team(root) and identity.keys(root) == ["name:shop", *keys]


def test_the_list_says_who_is_not_guarded(team, monkeypatch):
    monkeypatch.setattr("controlplane.worker.self_report._gaps", lambda _: [])
    owner, ann = team.owner, team.add("ann")

    def gaps():
        (machine,) = next(each for each in owner.json("member", "list") if each["name"] == "ann")["machines"]
        assert machine["guarded"] == (not machine["gaps"])
        return " ".join(machine["gaps"])

    ann.sync()
    assert gaps() == ""
    owner.cli("protect", "data/")
    assert gaps() == "It has an old policy."
    ann.cli("pause", "30m")
    ann.sync()
    assert gaps() == "Rules are paused for another 30 min."
    assert re.search(r"ann .* NO ", owner.cli("member", "list"))
    ann.cli("pause", "off")
    ann.sync()
    assert gaps() == ""
    ann.cli("leave")
    assert gaps() == "They ran `controlplane leave`."


def test_a_member_on_the_release_works_on_through_the_migration(new_url, new_user, user_home, repo, tmp_path):
    url, admin = new_url("blank"), new_user(user_home, repo)
    today = admin.env["PATH"]
    releases.give(admin, "0.1.0", tmp_path / "env").init("--database-url", url)
    admin.cli("protect", "migrations/")
    old = clone_for("old", admin, new_user, tmp_path)
    old.env["PATH"] = admin.env["PATH"]
    joined = join_url(admin.cli("member", "add", unique("old"), "--role", "admin", "--name", "old"))
    theirs, ours = old.init("--database-url", joined).agent(), admin.agent()
    theirs.prompt("Speed up the importer")

    admin.env["PATH"] = today
    assert "controlplane migrate" in admin.refused("init")
    ours.prompt("Round the totals")
    assert ours.shell("rm -r migrations").stopped
    admin.cli("migrate")
    admin.cli("init")
    admin.cli("protect", "--action", "push", "--branch", "main")
    admin.cli("protect", "README.md", "--lock")
    eventually(lambda: theirs.shell("rm README.md").stopped)
    old.cli("protect", "docs/")
    eventually(lambda: ours.shell("rm -r docs").stopped)
    assert ours.shell("git push origin main").stopped
    for user, agent in ((old, theirs), (admin, ours)):
        agent.edit("src/util.py")
        agent.stop()
        user.cli("remember", f"The {user.home.name} note")
        user.cli("flush")
    assert "Round the totals" in old.cli("resume", "totals") and admin.home.name in old.cli("memory", "list")
    assert "importer" in admin.cli("resume", "importer") and "The old note" in admin.cli("memory", "list")
    assert re.search(r"old_\w+ on .*old version", admin.cli("member", "list"))

    # The release finds the project by the file that this version wrote.
    admin.run("sh", "-c", "git add .controlplane.toml && git commit -qm Team")
    late = clone_for("late", admin, new_user, tmp_path)
    late.env["PATH"] = old.env["PATH"]
    assert late.init("--database-url", joined).agent().shell("rm README.md").stopped
    assert old.json("status")["faults"] == []
