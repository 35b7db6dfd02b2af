"""`doctor` and Health name a broken file, while the other pages and the guard go on."""

import os
import shutil

import pytest

from controlplane.admin import doctor, home_files, installed
from controlplane.clients import installation
from controlplane.guard.policy import rules
from controlplane.worker import launchers
from tests.web.pasting import offered, paste

FOLDER, UNREADABLE = object(), object()
FOR_ANY = [b"{[ = ", b'a = "\xff\xfe"', b"[" * 100_000, UNREADABLE, FOLDER]
OF_THEIR_OWN = {
    ".controlplane/settings.toml": [
        b"idle_minutes = 'soon'",
        b"embedings = 1",
        b"_env_file = 3",
        b"[vault_days]",
    ],
    "shop/.controlplane.toml": [b"project = 3", b"project = ''", b"project = 'shop'\nteem = 'x'"],
    ".claude/settings.json": [b"[]", b'{"hooks": []}', b'{"hooks": {"PreToolUse": 3}}'],
    ".claude.json": [b"3", b'{"mcpServers": "none"}'],
    "shop/.claude/settings.local.json": [b"[]"],
    ".codex/hooks.json": [b'{"hooks": {}, "hoks": 1}', b'{"hooks": 3}'],
    ".codex/config.toml": [b"mcp_servers = 3"],
    ".factory/settings.json": [b'{"hooks": "none"}'],
    ".factory/mcp.json": [b'{"mcpServers": []}'],
    ".controlplane/clients.json": [b"[]", b'{"strict": 0, "clients": [1]}', b"{}"],
    ".controlplane/projects.json": [
        b"[]",
        b'{"projects": [{"colour": 1}]}',
        b'{"projects": [{"id": "", "name": "", "database": "", "member": "", "person": "", "clones": [3]}]}',
    ],
    ".controlplane/policy/personal.json": [b"[]", b'{"version": 1, "checksum": 1, "policy": {}}'],
}


@pytest.fixture
def set_up(desk, monkeypatch):
    """All three clients, without the two checks that start processes."""
    home = desk.scope.home
    launchers.write(home)
    clients = {name: installation.install(name, home, strict=False) for name in ("claude", "codex", "droid")}
    installed.write(
        home, installed.Record(False, {name: list(map(str, it.files)) for name, it in clients.items()})
    )
    rules.protect(home, "data/")
    monkeypatch.setattr(doctor, "_worker", lambda home: doctor.Finding("worker", True, ""))
    monkeypatch.setattr(doctor, "_fired", lambda scope, client: doctor.Finding(client, True, ""))


def put(path, content):
    shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    path.parent.mkdir(exist_ok=True)
    if content is FOLDER:
        path.mkdir()
    elif content is UNREADABLE:
        path.touch(0)
    else:
        path.write_bytes(content)


@pytest.mark.parametrize("name", OF_THEIR_OWN)
def test_a_broken_file_is_named(desk, set_up, site, name):
    path = (desk.repo.parent if name.startswith("shop/") else desk.home) / name
    for content in (*OF_THEIR_OWN[name], *FOR_ANY):
        put(path, content)
        if content is UNREADABLE and os.access(path, os.R_OK):
            continue  # root reads anything
        findings = doctor.examine(desk.scope.home, desk.scope.root)
        named = [each for each in findings if str(path) in each.detail and not each.ok]
        assert len(named) == 1 and named[0].remedy, (content, findings)
        assert {"project", "postgres", "journal", "worker"} <= {each.check for each in findings if each.ok}
        assert desk.agent().shell("rm -rf data").stopped
    assert str(path) in site.get("/health").text
    for page in ("/", "/guard", "/sources", "/memory", "/memory/search?q=cart"):
        found = site.send("GET", page)
        assert found.status == 200 or (found.status == 400 and str(path) in found.text), found.text


def test_each_wrong_setting_is_named_with_its_place(desk, set_up, site, monkeypatch):
    desk.scope.home.settings.write_text("vault_days = -1\n")
    monkeypatch.setenv("CONTROLPLANE_IDLE_MINUTES", "soon")
    text = site.get("/health").text
    assert "idle_minutes in the variable CONTROLPLANE_IDLE_MINUTES" in text
    assert f"vault_days in {desk.scope.home.settings}" in text and "Members and their machines Member" in text


def test_health_outlives_the_list_of_projects(desk, set_up, site):
    for path in desk.scope.home.path.glob("projects*.json"):
        path.write_text("{")
    page = site.get("/health")
    assert "projects.copy.json is not valid" in page.text and "controlplane init" in offered(page)
    assert "projects.copy.json is damaged" in site.get("/guard", 400).text


def test_a_damaged_file_of_rules_is_mended_by_its_command(desk, set_up, site):
    home = desk.scope.home
    first, second = sorted(home.path.glob("policy/personal*.json"), reverse=True)
    first.write_text("{")
    paste(desk, offered(site.get("/health"), "flush")[0])
    assert not list(home_files.problems(home))
    assert "data/" in second.read_text() and "data/" in first.read_text()
