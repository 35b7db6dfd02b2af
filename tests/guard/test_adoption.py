"""`adopt`, and what is said when the files and the rules come apart."""

import json

import pytest
from typer.testing import CliRunner

from controlplane.cli.commands import adopt as command
from controlplane.core.conduct import Act, ConductRule
from controlplane.core.errors import ControlplaneError
from controlplane.guard.adoption import drift, files, plan
from controlplane.guard.policy import conduct_rules, rules
from tests.support.desks import Desk

GUIDE = "# Shop\n\n## Never\n\n- Edit files in `seed/`\n- Push to main\n- Write clever code\n"


@pytest.fixture
def adopt(scope, repo, monkeypatch):
    monkeypatch.chdir(repo)

    def run(*args, typed=None):
        monkeypatch.setattr(command, "_is_a_terminal", lambda: typed is not None)
        return CliRunner().invoke(command.app, args, input=typed, catch_exceptions=False).stdout

    return run


def names(scope):
    policy = rules.in_force(scope)
    return sorted(rule.name for rule in (*policy.paths, *policy.conduct))


def test_it_shows_each_rule_beside_its_sentence_and_enforces_it(adopt, scope, repo):
    (repo / "AGENTS.md").write_text(GUIDE)
    shown = adopt("--yes")
    assert 'never push to main\n      AGENTS.md:6  "Push to main"' in shown
    assert "stay advice" in shown and "AGENTS.md:7  Write clever code" in shown
    agent = Desk(scope).agent().begin("Add an export.")
    assert agent.edit("seed/a.csv").stopped
    assert "AGENTS.md" in agent.shell("git push origin main").reason
    assert agent.shell("controlplane adopt --yes").stopped
    assert "nothing new" in adopt("--yes")


def test_nothing_is_applied_unconfirmed(adopt, scope, repo):
    (repo / "AGENTS.md").write_text(GUIDE)
    with pytest.raises(ControlplaneError, match="--yes"):
        adopt()
    assert [each["rule"] for each in json.loads(adopt("--json"))["new"]] == [
        "/seed (read-only)",
        "never push to main",
    ]
    adopt("--dry-run", "--yes")
    assert names(scope) == []
    adopt(typed="7\n2\n")
    assert names(scope) == ["never push to main"]
    assert drift.lines(scope) == []


def test_a_changed_file_is_told_once_and_changes_no_rule(adopt, scope, repo):
    (repo / "AGENTS.md").write_text(GUIDE)
    desk = Desk(scope)
    assert "adopt" not in desk.agent().start().notice
    assert "2 rules not enforced yet" in drift.lines(scope)[0]
    adopt("--yes")
    (repo / "AGENTS.md").write_text("\n\n" + GUIDE)
    assert drift.lines(scope) == []
    (repo / "AGENTS.md").write_text(GUIDE.replace("Push to main", "Amend commits"))
    agent = desk.agent()
    assert "differ from AGENTS.md: 1 rule not enforced yet, 1 rule still enforced" in agent.start().notice
    assert "adopt" not in desk.agent().start().notice
    assert (agent.shell("git push origin main").stopped, agent.shell("git commit --amend").stopped) == (
        True,
        False,
    )
    adopt("--yes")
    assert names(scope) == ["/seed", "never amend a commit"]


def test_a_file_neither_weakens_nor_drops_what_a_person_made(adopt, scope, repo):
    rules.protect(scope, "src/app.py", "ours")
    conduct_rules.change(scope, add=[ConductRule(Act.PUSH, ("main",), locked=True)])
    (repo / "AGENTS.md").write_text("Never edit anything in `src/` except `src/app.py`. Never push to main.")
    adopt("--yes")
    assert Desk(scope).agent().edit("src/app.py").stopped
    (repo / "AGENTS.md").unlink()
    adopt("--yes")
    assert names(scope) == ["never push to main", "src/app.py"]


def test_files_as_people_keep_them(adopt, scope, repo):
    (repo / "agents.md").write_bytes(b"\xef\xbb\xbfNever force push.\r\n\r\n@docs/git.md\r\nCaf\xe9\r\n")
    (repo / "CLAUDE.md").symlink_to("agents.md")
    (repo / "docs/git.md").write_text("Never amend commits.")
    (repo / "src/CLAUDE.md").write_text("Use pnpm, not npm.")
    (repo / "node_modules/tiny/AGENTS.md").write_text("Never commit.")
    adopt("--yes")
    assert names(scope) == ["never amend a commit", "never force-push", "never use npm in src/"]


def test_a_file_saved_on_windows_gives_the_same_rules_on_the_same_lines(scope, repo):
    text = "# Never\n\n- Force push\n\nBefore committing:\n\n```\nmake test\n```\n\nDo not push\nto main.\n"
    (repo / "AGENTS.md").write_text(text)
    clean = plan.made(scope, files.found(scope.root))
    (repo / "AGENTS.md").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert plan.made(scope, files.found(scope.root)) == clean
    assert [item.line for item in clean.new] == [3, 8, 11]


@pytest.mark.parametrize(
    ("content", "problem"),
    [(b"x " * files.MAX_BYTES, "over 256 kB"), (GUIDE.encode("utf-16"), "not UTF-8")],
    ids=["large", "wide"],
)
def test_a_file_that_cannot_be_read_is_named_and_keeps_its_rules(adopt, scope, repo, content, problem):
    (repo / "AGENTS.md").write_text(GUIDE)
    adopt("--yes")
    (repo / "AGENTS.md").write_bytes(content)
    with pytest.raises(ControlplaneError, match=f"AGENTS.md was not read: it is {problem}"):
        adopt("--yes")
    assert names(scope) == ["/seed", "never push to main"]


def test_a_generated_file_is_still_written_by_its_program(adopt, scope, repo):
    (repo / "AGENTS.md").write_text("Never edit `build/` by hand.")
    adopt("--yes")
    agent = Desk(scope).agent()
    assert (agent.edit("build/app.js").stopped, agent.shell("python scripts/report.py").stopped) == (
        True,
        False,
    )


def test_init_offers_it(new_user, user_home, repo, database_url):
    (repo / "AGENTS.md").write_text(GUIDE)
    user = new_user(user_home, repo).init("--database-url", database_url)
    assert "`controlplane adopt` enforces 2 rules" in user.cli("init")
    assert "2 rules not enforced yet" in user.cli("status")
