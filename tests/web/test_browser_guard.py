"""The guard's page and Health in Chromium, by keyboard."""

from playwright.sync_api import expect

from controlplane.clients import installation
from controlplane.continuity import sources
from controlplane.guard.policy import rules
from controlplane.worker import launchers
from tests.web.pasting import paste
from tests.web.support import copied, work


def test_a_lead_finds_out_what_holds_and_mends_it(page, site, desk):
    scope = desk.scope
    rules.protect(scope, "data/", "cannot be made again")
    agent = work(desk, "Mend the cart. Never push to main.")
    assert agent.shell("rm -rf data").stopped
    page.set_viewport_size({"width": 340, "height": 700})
    page.goto(site.gate.address.replace("/?", "/guard?"))

    expect(page.locator("#rules")).to_contain_text("not enforced")
    assert copied(page, page.locator("#unguarded")) == "controlplane init --client claude"
    launchers.write(scope.home)
    installation.install("claude", scope.home, strict=False)
    expect(page.locator("#rules")).to_contain_text("Claude Code only")

    paste(desk, copied(page, page.locator("#trail")))
    expect(page.locator("#trail")).to_contain_text("Allowed once")
    assert not agent.shell("rm -rf data").stopped

    page.get_by_label("A shell command").fill("git push origin main")
    page.keyboard.press("Enter")
    expect(page.locator("#verdict")).to_contain_text("Depends on the task")
    expect(page.locator("#verdict").get_by_role("link")).to_contain_text("Mend the cart")
    for key in ("Tab", "ArrowDown", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#verdict")).to_contain_text("Deny")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    paste(desk, copied(page, page.locator("#chat")))
    expect(page.locator("#chat")).to_contain_text("No open task has one")

    (desk.repo / "api.md").write_text("# API\n")
    sources.add(scope, "api.md", "the API")
    (desk.repo / "api.md").unlink()
    page.get_by_role("link", name="Sources").press("Enter")
    paste(desk, copied(page, page.locator("#sources")))
    expect(page.locator("#sources")).to_contain_text("No sources yet")

    scope.home.settings.write_text("embeddings = maybe\n")
    (desk.home / ".claude/settings.json").write_text("{")
    page.get_by_role("link", name="Health").press("Enter")
    for words in ("settings.toml is not valid", "settings.json does not parse"):
        expect(page.get_by_role("row").filter(has_text=words).first).to_contain_text("failed")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_damage_appears_with_the_command_that_undoes_it(page, site, desk):
    rules.protect(desk.scope, "src/app.py")
    page.goto(site.gate.address.replace("/?", "/guard?"))  # it fills the vault
    agent, call = desk.agent().begin("Mend the cart."), ("Bash", {"command": "./mystery"}, "call")
    before = (desk.repo / "src/app.py").read_text()
    assert not agent.before(*call).stopped
    (desk.repo / "src/app.py").unlink()
    agent.after(*call)
    desk.settle()
    paste(desk, copied(page, page.locator("#trail .remedy", has_text="controlplane undo")))
    assert (desk.repo / "src/app.py").read_text() == before
    expect(page.locator("#trail")).to_contain_text("It was undone")
