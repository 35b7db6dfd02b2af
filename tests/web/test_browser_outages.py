"""The banner says what is wrong, and goes by itself."""

import threading

from playwright.sync_api import expect

from controlplane.store.postgres import projects
from controlplane.web import pulse
from tests.web.support import copied, work


def test_a_page_that_failed_comes_back_with_postgres(page, cut_off):
    site, bring_back = cut_off
    page.goto(f"{site.gate.address}#main")
    expect(page.locator("h1")).to_have_text("Postgres is not answering")
    assert copied(page, page.locator("main")) == "controlplane doctor"
    bring_back()
    expect(page.locator("h1")).to_have_text("Tasks")
    expect(page.locator("#connection")).to_be_empty()


def test_a_page_that_works_without_postgres_says_that_it_is_down(page, cut_off):
    site, bring_back = cut_off
    page.goto(f"{site.origin}/sources?token={site.gate.token}")
    expect(page.locator("#connection")).to_contain_text("Not up to date. Postgres did not answer")
    bring_back()
    expect(page.locator("#connection")).to_be_empty()
    expect(page.locator("#live")).to_have_text("Live")


def test_an_open_tab_goes_on_after_a_restart(page, serve, desk):
    first, banner = serve(desk.scope), page.locator("#connection")
    page.goto(first.gate.address)
    search = page.context.new_page()  # it has nothing to refresh
    search.goto(f"{first.origin}/memory/search?q=cache")
    first.close()
    for each in (banner, search.locator("#connection")):
        expect(each).to_contain_text("server is not running")
    expect(banner.locator("code")).to_have_text(f"controlplane web --port {first.gate.port}")

    work(desk, "Move the export to Parquet.")
    second = serve(desk.scope)
    expect(page.locator("#tasks")).to_contain_text("Parquet")
    for each in (banner, search.locator("#connection")):
        expect(each).to_be_empty()
    second.get(f"/?token={first.gate.token}", 403, Cookie=f"{first.gate.cookie}={first.gate.token}")

    second.close()
    third = serve(desk.scope, sign_out=True)
    expect(banner).to_contain_text("Open the address that controlplane web printed")
    search.goto(third.gate.address)
    expect(banner).to_be_empty()


def test_a_server_that_hangs_is_named(site, monkeypatch):
    awake = threading.Event()
    monkeypatch.setattr(pulse, "PATIENCE_SECONDS", 0.1)
    monkeypatch.setattr(projects, "membership", lambda *_: awake.wait())
    try:
        assert "Postgres has not answered" in site.get("/pulse", 503).text
    finally:
        awake.set()
