"""Rules of conduct are kept, listed, reviewed and removed like any other."""

import uuid

import pytest

from controlplane.core.conduct import Act, ConductRule
from controlplane.core.errors import ControlplaneError
from controlplane.core.purges import Purge
from controlplane.guard import hooks
from controlplane.guard.policy import conduct_rules, refreshing
from controlplane.store.postgres import purges


def listed(cli):
    rows = cli("policy", "list", "--json")
    return {
        row["pattern"]: (row["state"], row["scope"], row["detail"])
        for row in rows
        if row["kind"] != "builtin"
    }


def test_flags_make_change_and_remove_rules(cli, scope):
    cli("protect", "--action", "push", "--branch", "main", "--reason", "reviews", "--lock")
    cli("protect", "--action", "commit", "--requires", "make test && make lint", "--ask")
    cli("protect", "--action", "use-manager", "NPM", "--personal")
    assert listed(cli) == {
        "never push to main": ("locked", "project", ""),
        "never commit until `make test` and `make lint` have passed": ("ask", "project", ""),
        "never use npm": ("on", "personal", ""),
    }
    assert 'never push to main, whose author wrote: "reviews"' in hooks.rule_lines(scope, scope.root)
    with pytest.raises(ControlplaneError, match="--unlock"):
        cli("protect", "--action", "push", "--branch", "main", "--warn")
    cli("unprotect", "--action", "push", "--branch", "main")
    cli("unprotect", "never commit until make test and make lint have passed")
    cli("unprotect", "never use npm")
    cli("protect", "--action", "deploy", "Production")
    cli("unprotect", "never deploy to production")
    assert listed(cli) == {}
    assert len(cli("log", "--kind", "policy", "--json")) == 8


def test_the_toml_file_carries_every_rule_and_option(cli, scope, tmp_path):
    adopted = ConductRule(Act.COMMIT, unless_asked=True, words="Never commit.", file="web/AGENTS.md", line=7)
    conduct_rules.change(scope, [adopted, ConductRule(Act.RUN, targets=("make reset", "make x"), warn=True)])
    cli("protect", "package-lock.json", "--except-command", "npm", "--ask")
    cli("protect", "--command", "terraform apply", "--ask")
    before, file = refreshing.refresh(scope), tmp_path / "rules.toml"
    exported = cli("policy", "export")
    file.write_text("version = 1\n")
    cli("policy", "apply", file, "--yes")
    assert listed(cli) == {}
    file.write_text(exported)
    cli("policy", "apply", file, "--yes")
    assert refreshing.refresh(scope) == before
    assert listed(cli)["never commit in web/ unless asked"] == ("on", "project", "web/AGENTS.md:7")
    file.write_text('version = 1\n\n[[conduct]]\naction = "deploy"\nbranches = ["main"]\n')
    with pytest.raises(ControlplaneError, match="line 3: `deploy` is not done on a branch"):
        cli("policy", "apply", file, "--yes")


def test_an_older_admin_s_rewrite_loses_nothing_and_leaves_no_stray_exception(cli, scope):
    cli("protect", "--action", "push")
    for pattern in ("a.lock", "b.lock"):
        cli("protect", pattern, "--except-command", "npm")
    insert = "INSERT INTO sacred_paths (project_id, pattern) VALUES (%s, %s)"
    with scope.postgres() as db:
        db.execute("DELETE FROM sacred_paths")
        db.execute(insert, (scope.project.id, "a.lock"))
    with scope.postgres() as db:
        db.execute(insert, (scope.project.id, "b.lock"))
    details = {name: row[2] for name, row in listed(cli).items()}
    assert details == {"a.lock": "except through `npm`", "b.lock": "", "never push": ""}


def test_an_action_of_a_newer_version_is_kept(cli, scope):
    with scope.postgres() as db:
        row = (scope.project.id, "never teleport", '{"action": "teleport"}')
        db.execute("INSERT INTO conduct_rules (project_id, name, rule) VALUES (%s, %s, %s)", row)
    cli("protect", "--action", "push")
    assert list(listed(cli)) == ["never push"]
    with scope.postgres() as db:
        assert len(db.execute("SELECT FROM conduct_rules").fetchall()) == 2


def test_a_purge_reaches_the_reason(cli, scope):
    cli("protect", "--action", "push", "--reason", "ask Project (Falcon) first")
    with scope.postgres() as db:
        text = "project (falcon)"
        tally = purges.carry_out(db, scope.project.id, Purge.of_text(str(uuid.uuid4()), text), text)
    assert tally["rules"] == 1
    assert refreshing.refresh(scope).conduct[0].words == "ask [purged] first"
