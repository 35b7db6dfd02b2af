"""The guard, sources and health, and what holds for every page."""

import zipfile
from dataclasses import replace
from pathlib import Path

from controlplane import web
from controlplane.admin import removal
from controlplane.continuity import service as continuity
from controlplane.continuity import sources
from controlplane.core.projects import EMBEDDED
from controlplane.guard import audit
from controlplane.guard.policy import rules
from controlplane.guard.verdict import overrides
from controlplane.memory import service as memory
from controlplane.store.embedded import server
from controlplane.web.visits import PAGE_ROWS
from tests.support import packages
from tests.web.support import MARKUP, work


def test_empty_pages_say_what_to_do(site):
    for path, advice in {
        "/": "Start Claude Code or Codex",
        "/?earlier=true": "controlplane import",
        "/memory": "controlplane remember",
        "/guard": "controlplane protect",
        "/sources": "controlplane source add",
        "/health": "controlplane init",
    }.items():
        assert advice in site.get(path).text


def test_the_guard_page(site, desk):
    scope = desk.scope
    scope.home.settings.write_text("embeddings = false\nvault_file_mb = 1\n")
    (desk.repo / "ledger").mkdir()
    (desk.repo / "ledger/small.csv").write_text("1\n")
    (desk.repo / "ledger/large.csv").write_text("1" * 2_000_000)
    rules.protect(scope, "ledger/", "cannot be made again")
    assert desk.agent().shell("rm -rf ledger").stopped
    overrides.allow(scope.home, audit.trail(scope, kind="refused").entries[0]["code"], 1800)
    for number in range(PAGE_ROWS):
        audit.add(scope.journal, scope.project.id, audit.entry("deleted", detail=f"rm scratch{number}"))
    desk.settle()

    text = site.get("/guard").text
    assert "ledger/ read-only set aside cannot be made again" in text and "force-push not enforced" in text
    assert "allowed for 30m" in text and "refused rm -rf ledger dev · Claude Code" in text
    assert "The rule ledger/ is set aside until" in text and "set aside until" in site.get("/").text
    assert "1 of 2 sacred files" in text and "ledger/large.csv 2 MB" in text
    assert "scratch" not in text and "rm scratch0" in site.get("/guard?view=deletions").text
    assert "+ ledger/ (read-only)" in site.get("/guard?view=rules").text


def test_a_typed_command_is_explained_and_neither_run_nor_recorded(site, desk):
    rules.protect(desk.scope, "data/", "cannot be made again")
    denied = site.post("/guard", {"command": "cd data\r\nrm -rf ../data"}).text
    assert "Deny" in denied and "Rule data/ (read-only), whose author wrote" in denied
    passed = site.post("/guard", {"command": "touch made.txt"}).text
    assert "Pass It breaks no rule" in passed and "create made.txt by touch" in passed
    assert (desk.repo / "data").exists() and not (desk.repo / "made.txt").exists()
    assert not audit.trail(desk.scope, kind="refused").entries


def test_sources_link_only_to_the_web(site, desk):
    (desk.repo / "api.md").write_text("# API\n")
    for location in ("api.md", "https://example.invalid/spec", "javascript://%0Aalert(1)"):
        sources.add(desk.scope, location, "the API")
    (desk.repo / "api.md").unlink()
    page = site.get("/sources")
    assert "the API dev missing" in page.text and "javascript://" in page.text
    assert page.links("[a-z]+:") == ["https://example.invalid/spec"]


def test_stored_text_stays_text(site, desk):
    scope = desk.scope
    agent = work(desk, f"Mend {MARKUP} today. Never print {MARKUP}.", files=("src/<img src=x>.py",))
    agent.planned({MARKUP: "pending"}).ran(f"make {MARKUP}", MARKUP, 1)
    continuity.save_checkpoint(scope, agent.id, goal=MARKUP, decisions=[MARKUP], next_step=MARKUP)
    rules.protect(scope, "data/", f"`{MARKUP}`")
    assert agent.shell("rm -rf data '<img src=x>'").stopped
    agent.compact()
    memory.remember(scope, f"Mend {MARKUP}", origin="agent", client="<img src=x>")
    sources.add(scope, 'https://example.invalid/"><img/src=x>', MARKUP)
    desk.query("UPDATE members SET name = %s RETURNING 1", [MARKUP])

    pages = [site.get(path) for path in ("/", "/memory", "/memory/search?q=mend+%22><img+src=x>", "/guard")]
    pages += [
        site.get("/sources"),
        site.get("/health"),
        site.post("/guard", {"command": f"rm -r data #{MARKUP}"}),
    ]
    pages += [site.get(path) for path in (*pages[1].links("/memory/"), *pages[0].links("/tasks/"))]
    pages += [site.get(path) for path in pages[-1].links("/checkpoints/")]
    assert len(pages) > 10
    for page in pages:
        assert "&lt;img src=x" in page.html
        assert page.html.count("<img") == 1  # the icon


def test_without_postgres(desk, cut_off):
    site, bring_back = cut_off
    rules.protect(desk.scope, "data/", "cannot be made again")
    assert desk.agent().shell("rm -rf data").stopped
    for path in ("/", "/memory", "/memory/search?q=x"):
        assert "Postgres is not answering" in site.get(path, 503).text
    guard = site.post("/guard", {"command": "rm data/*"}).text
    assert "Deny" in guard and "refused rm -rf data" in guard and "not yet delivered" in guard
    assert "unavailable" in site.get("/health").text
    site.get("/sources")
    bring_back()
    site.get("/")


def test_an_open_tab_undoes_neither_down_nor_leave(site, serve, desk):
    scope = desk.scope
    stopped = serve(replace(scope, project=replace(scope.project, database=EMBEDDED)))
    assert "was stopped" in stopped.get("/", 503, X_Live="1").text
    assert not server.exists(scope.home)
    removal.leave(scope)
    assert "controlplane init" in site.get("/", 400).text


def test_the_wheel_has_the_templates_and_static_files():
    folder = Path(web.__file__).parent
    wanted = {f"controlplane/web/{path.relative_to(folder)}" for path in folder.glob("[st]*/*")}
    with zipfile.ZipFile(packages.wheel()) as wheel:
        assert len(wanted) > 10 and wanted <= set(wheel.namelist())
