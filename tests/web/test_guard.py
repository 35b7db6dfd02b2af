"""The guard's page: what is enforced, for whom, and the command that changes it."""

import html
import json
import time
import uuid

import pytest

from controlplane.admin import chat_rules, enforcement
from controlplane.clients import installation
from controlplane.continuity import sources
from controlplane.core.conduct import Act, ConductRule
from controlplane.guard import audit
from controlplane.guard.policy import conduct_rules, rules
from controlplane.guard.policy.model import PathRule
from controlplane.guard.verdict import explain, overrides
from controlplane.store.journal import tasks as known_tasks
from controlplane.store.postgres import audit as stored
from controlplane.web.visits import PAGE_ROWS
from controlplane.worker import launchers
from tests.web.pasting import offered, paste
from tests.web.support import MARKUP, work


def test_a_refusal_offers_allow_only_while_that_helps(site, desk):
    scope, agent = desk.scope, desk.agent()
    rules.protect(scope, "data/")
    assert agent.shell("rm -rf data").stopped
    (line,) = offered(site.get("/guard"), "allow")
    paste(desk, line)

    def says(words):
        page = site.get("/guard")
        return words in page.text and not offered(page, "allow")

    assert says("Allowed once")
    assert not agent.shell("rm -rf data").stopped
    assert says("let through since")
    assert agent.shell("rm -rf data").stopped and line in offered(site.get("/guard"))
    overrides.pause(scope.home, scope.project.id, scope.root, 600)
    assert says("set aside for now")
    paste(desk, offered(site.get("/guard"), "pause")[0])
    rules.protect(scope, "data/", locked=True)
    assert says("is locked")
    rules.unprotect(scope, "data/")
    assert says("lifted since")
    (scope.home.path / f"overrides/refusals/{line.split()[-1]}.json").unlink()
    assert says("another machine")
    desk.query("UPDATE guard_decisions SET at = at - interval '25 hours' RETURNING 1")
    assert says("has expired")
    assert agent.shell("controlplane pause 1h").stopped and says("No agent may do this")


def test_a_colleague_is_offered_only_what_they_may_do(site, desk, colleague, serve):
    rules.protect(desk.scope, "data/")
    rules.switch(desk.scope, "force-push", "locked")
    (desk.repo / "api.md").write_text("# API\n")
    sources.add(desk.scope, "api.md", "the API")
    assert work(desk, "Mend the cart. Never push to main.").shell("rm -rf data").stopped
    desk.settle()
    theirs = serve(colleague("ana").scope)
    page = theirs.get("/guard")
    assert "Only dev can let it through" in page.text and "An admin can lift it" in page.text
    assert "Never push to main. said dev" in page.text and "Only dev can lift it" in page.text
    assert "Mend the cart. Never" not in page.text.replace("Never push", "")
    assert all(line.endswith(" off --personal") for line in offered(page) if " init" not in line)
    assert not offered(page, "force-push")
    page = theirs.get("/sources")
    assert "dev or an admin can remove it" in page.text and not offered(page)


def test_every_kind_of_rule_is_lifted_by_its_command(site, desk):
    scope, agent = desk.scope, desk.agent()
    agent.begin("Mend the cart. Never push to main. Don't touch src/app.py. Never run `make reset`.")
    for owner in (scope, scope.home):
        for pattern in ("data/", "-old/", "it's $HOME/*.csv", "!data/tmp/"):
            rules.protect(owner, pattern)
        rules.forbid(owner, "terraform destroy", locked=True)
    adopted = ConductRule(Act.RUN, targets=("make drop",), words="Never run it.", file="AGENTS.md", line=7)
    conduct_rules.change(scope, add=[adopted])
    rules.protect(scope, "vendor/", "docs/AGENTS.md:3: Leave vendor alone.")
    rules.switch(scope, "drop-table", "locked")
    rules.switch(scope.home, "publish", "off")
    page = site.get("/guard")
    assert "Never run it. AGENTS.md , line 7" in page.text
    assert "Leave vendor alone. docs/AGENTS.md , line 3" in page.text
    assert "never push to main not enforced Never push to main. said dev" in page.text
    assert len(offered(page, "task lift")) == 3
    for line in offered(page):
        if " init" not in line:
            paste(desk, line)
    states = {rule["pattern"]: rule["state"] for rule in rules.listing(scope.home, scope)}
    assert states.pop("publish") == "on" and set(states.values()) == {"off"}
    assert not chat_rules.in_force(scope) and not agent.shell("git push origin main").stopped


def test_damage_is_undone_by_its_command(site, desk):
    rules.protect(desk.scope, "src/app.py")
    site.get("/guard")  # it fills the vault
    agent, call = desk.agent().begin("Mend the cart."), ("Bash", {"command": "./mystery"}, "call")
    before = (desk.repo / "src/app.py").read_text()
    assert not agent.before(*call).stopped
    (desk.repo / "src/app.py").unlink()
    agent.after(*call)
    (line,) = offered(site.get("/guard"), "undo")
    paste(desk, line)
    assert (desk.repo / "src/app.py").read_text() == before
    page = site.get("/guard")
    assert "It was undone" in page.text and not offered(page, "undo")


def test_sources_that_are_gone_or_changed(site, desk):
    for name in ("-old's api.md", "kept.md"):
        (desk.repo / name).write_text("# API\n")
        sources.add(desk.scope, name, "the API")
    desk.agent().start()
    (desk.repo / "-old's api.md").unlink()
    (desk.repo / "kept.md").write_text("# Another API\n")
    lines = offered(site.get("/sources"))
    assert [line.split()[1] for line in lines] == ["source", "why"]
    for line in lines:
        paste(desk, line)
    assert [each.location for each in sources.listed(desk.scope)] == ["kept.md"]


def test_the_verdict_depends_on_the_task(site, desk):
    work(desk, f"Mend the cart {MARKUP}. Never push to main. Don't touch src/.", files=())
    work(desk, "Tidy the logs. Don't touch src/ except src/app.py.", files=())
    work(desk, "Write the changelog.")
    logs, cart = (each.task.id for each in chat_rules.in_force(desk.scope))

    def box(command, task=""):
        page = site.post("/guard", {"command": command, "task": task})
        assert page.html.count("<img") == 1
        page.html = page.html.partition('id="verdict"')[2].partition('class="columns"')[0]
        return page

    for command, stopped in {
        "git push origin main": [cart],
        "rm src/app.py": [cart],
        "touch src/b": [logs, cart],
    }.items():
        assert "Depends on the task" in box(command).text
        assert box(command).links("/tasks/") == [f"/tasks/{task}" for task in stopped]
    assert "Pass It breaks no rule" in box("ls").text
    assert "Pass It breaks no rule" in box("git push origin main", logs).text
    denied = box("git push origin main", cart)
    assert "Deny" in denied.text and "Never push to main" in denied.text
    paste(desk, *offered(denied))
    assert "Pass It breaks no rule" in box("git push origin main").text
    assert site.post("/guard", {"command": "ls", "task": "gone"}).status == 400


def test_check_names_those_tasks_too(desk, capsys):
    work(desk, "Mend the cart. Never push to main.")
    paste(desk, "controlplane check 'git push origin main'")
    assert "But it is refused in task" in capsys.readouterr().out
    paste(desk, "controlplane check 'git push origin main' --task cart")
    assert "Verdict: deny" in capsys.readouterr().out


def edit(path, change):
    settings = json.loads(path.read_text())
    change(settings)
    path.write_text(json.dumps(settings))


def without(event):
    return lambda desk: edit(desk.home / ".claude/settings.json", lambda found: found["hooks"].pop(event))


def written(name, text):
    def write(desk):
        (desk.repo / name).parent.mkdir(exist_ok=True)
        (desk.repo / name).write_text(text)

    return write


@pytest.mark.parametrize(
    ("harm", "words"),
    [
        (lambda desk: None, ""),
        (without("Stop"), ""),
        (written(".claude/settings.json", "{"), ""),
        (without("PreToolUse"), "PreToolUse is missing"),
        (lambda desk: installation.uninstall("claude", desk.scope.home), "init --client claude"),
        (lambda desk: (desk.home / ".claude/settings.json").write_text("{"), "does not parse"),
        (written(".claude/settings.local.json", '{"disableAllHooks": true}'), "sets disableAllHooks"),
        (lambda desk: desk.scope.home.launcher.unlink(), "is gone"),
        (lambda desk: desk.scope.home.launcher.chmod(0o600), "is gone"),
        (lambda desk: desk.scope.home.launcher.write_text("x stub=/gone/stub.py home=/"), "is gone"),
    ],
)
def test_rules_are_enforced_only_where_a_hook_runs(site, desk, capsys, harm, words):
    home = desk.scope.home
    launchers.write(home)
    for client in ("claude", "codex"):
        installation.install(client, home, strict=False)
    harm(desk)
    text = site.get("/guard", X_Live="1").text
    paste(desk, "controlplane policy list")
    for said in (text, capsys.readouterr().out):
        assert "until you approve them" in said and words in said
        assert f"No rule is enforced {'on this machine' if words else 'in Codex'}." in said
    assert f"force-push {'not enforced' if words else 'Claude Code only'}" in text
    launchers.write(home)
    assert launchers.can_run(home)


def test_without_any_hook(site, desk, capsys):
    assert offered(site.get("/guard"), "init") == [
        f"controlplane init --client {name}" for name in ("claude", "codex")
    ]
    assert "Only a hook can act" in site.post("/guard", {"command": "rm -rf .git"}).text
    paste(desk, "controlplane status")
    assert "No rule is enforced on this machine." in capsys.readouterr().out


def test_a_personal_rule_is_set_aside_apart_from_the_projects(desk):
    scope = desk.scope
    rules.protect(scope.home, "data/")
    assert desk.agent().shell("rm -rf data").stopped
    overrides.allow(scope.home, audit.trail(scope, kind="refused").entries[0]["code"], 600)
    rules.protect(scope, "data/")
    listed = enforcement.listing(scope.home, scope, enforcement.Enforcement(["claude"], [], []))
    assert [(each["scope"], each["enforced_in"]) for each in listed[:2]] == [
        ("project", ["claude"]),
        ("personal", []),
    ]


def test_much_of_everything(site, desk, monkeypatch):
    scope, now = desk.scope, time.time()
    many = tuple(PathRule(f"vault{number}/") for number in range(200))
    rules.change(scope, lambda policy: policy._replace(paths=many))
    for number in range(1000):
        said = [
            {"pattern": name, "mode": "read-only", "words": "No.", "outside": False}
            for name in ("/src", f"/only{number}")
        ]
        task = known_tasks.Task(str(uuid.uuid4()), f"Job {number}", "ana", "Ana", now, now, now, rules=said)
        known_tasks.put(scope.journal, scope.project.id, task)
    for number in range(2 * PAGE_ROWS + 5):
        audit.add(scope.journal, scope.project.id, audit.entry("warned", detail=f"call-{number}"))
    desk.settle()

    page = site.get("/guard")
    assert len(page.html) < 250_000 and "1 to 20 of 200 rules" in page.text and "of 1000 tasks" in page.text
    assert "181 to 200 of 200 rules" in site.get("/guard?rules=99").text
    assert offered(site.get("/guard?q=VAULT137"), "unprotect") == ["controlplane unprotect vault137/"]
    seen = []
    while True:
        seen += [word for word in page.text.split() if word.startswith("call-")]
        audit.add(scope.journal, scope.project.id, audit.entry("warned", detail="newer"))
        if 'id="older"' not in page.html:
            break
        page = site.get(html.unescape(page.html.partition('id="older" href="')[2].partition("#")[0]))
    assert seen == [f"call-{number}" for number in reversed(range(2 * PAGE_ROWS + 5))]

    verdicts, judge = [], explain.explain
    monkeypatch.setattr(explain, "explain", lambda *given: verdicts.append(1) or judge(*given))
    found = chat_rules.verdict(scope, "touch only777", scope.root, {})
    assert [each["title"] for each in found["stopped_in"]] == ["Job 777"] and len(verdicts) == 3
    found = chat_rules.verdict(scope, "rm src/app.py", scope.root, {})
    assert (len(found["stopped_in"]), found["untried"]) == (chat_rules.MAX_TRIED, 1000 - chat_rules.MAX_TRIED)


def test_the_trail_links_the_task_and_knows_its_rules(site, desk):
    agent = work(desk, "Mend the cart. Never push to main.")
    assert agent.shell("git push origin main").stopped
    (task,) = desk.query("SELECT id::text FROM tasks")
    page = site.get("/guard")
    page.html = page.html.partition('id="entries"')[2]
    assert page.links("/tasks/") == [f"/tasks/{task['id']}"]
    assert offered(page, "allow")
    paste(desk, "controlplane task lift")
    page = site.get("/guard")
    assert "lifted since" in page.text and not offered(page, "allow")


def test_the_trail_reads_no_more_rows_than_it_shows(desk, colleague):
    scope = colleague("ana").scope
    with desk.scope.postgres() as db:
        db.execute(
            """INSERT INTO guard_decisions (project_id, id, at, kind)
               SELECT %s, gen_random_uuid(), now() - n * interval '1 min',
                      CASE WHEN n %% 20 = 0 THEN 'refused' ELSE 'deleted' END
               FROM generate_series(1, 20000) n""",
            [scope.project.id],
        )
        db.execute("ANALYZE guard_decisions")
    read = "SELECT seq_tup_read + idx_tup_fetch AS n FROM pg_stat_xact_user_tables WHERE relname = %s"
    with scope.postgres() as db:
        for until in (audit.END_OF_TIME, time.time() - 600_000):
            for kind in audit.Kind:
                before = db.execute(read, ["guard_decisions"]).fetchone()["n"]
                rows = stored.select(db, scope.project.id, path="", kind=kind, since=0, until=until, limit=50)
                assert len(rows) == 50 * (kind in ("refused", "deleted"))
                assert db.execute(read, ["guard_decisions"]).fetchone()["n"] - before < 70
