import os
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

import pytest
from playwright.sync_api import expect, sync_playwright

from controlplane.worker import control
from tests.support import people
from tests.support.desk_fixtures import colleague, desk
from tests.web.support import OFFLINE, Site

__all__ = ["colleague", "desk"]

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
PATIENCE_MS = 60_000


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not CHROMIUM:
        pytest.skip("needs chromium on PATH")
    expect.set_options(timeout=PATIENCE_MS)
    env = people.environment(tmp_path_factory.mktemp("browser"))
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE, env=env)


@pytest.fixture
def page(browser):
    """No script may fail, nothing may break the policy, and no dialog may open."""
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
    page, complaints = context.new_page(), []
    page.set_default_timeout(PATIENCE_MS)
    page.on("pageerror", complaints.append)
    page.on("dialog", complaints.append)
    page.on("console", lambda message: "Security Policy" in message.text and complaints.append(message.text))
    yield page
    context.close()
    assert complaints == []


@pytest.fixture
def serve():
    sites = []

    def start(scope, sign_out=False, **env):
        sites.append((Site(scope, {**os.environ, **env}, sign_out), scope.home))
        return sites[-1][0]

    yield start
    for site, home in sites:
        site.close()
        control.stop(home)  # the health page starts one


@pytest.fixture
def site(desk, serve):
    return serve(desk.scope)


@pytest.fixture
def cut_off(desk, serve):
    """A site whose Postgres socket is missing, and a function that puts it there."""
    with desk.scope.postgres() as db:
        info = db.info.host, db.info.port, db.info.dbname
    with tempfile.TemporaryDirectory() as folder:
        link = Path(folder, "pg")
        url = f"postgresql://postgres@/{info[2]}?host={quote(str(link))}&port={info[1]}"
        scope = replace(desk.scope, project=replace(desk.scope.project, database=url))
        yield serve(scope), lambda: link.symlink_to(info[0])
