"""Who answers a search, and with which environment."""

import json
import subprocess

from controlplane.core.home import Home
from controlplane.worker import control, launchers


def test_the_worker_answers_without_the_command_reaching_postgres(user):
    user.cli("remember", "Prices are integer cents.")
    user.cli("source", "add", "README.md", "--about", "the project")
    (user.repo / "README.md").write_text("# Prices\n\nThey include tax.\n")
    assert control.start_and_wait(Home(user.state))
    user.env["PYTHONPROFILEIMPORTTIME"] = "1"
    answered = user.attempt("controlplane", "search", "prices", "--json")
    del user.env["PYTHONPROFILEIMPORTTIME"]
    assert "psycopg" not in answered.stderr and "typer" in answered.stderr
    hits = json.loads(answered.stdout)
    assert {hit["source"] for hit in hits} == {"memory", "document"}
    assert "no kind `poem`" in user.attempt("controlplane", "search", "prices", "--kind", "poem").stderr
    assert user.cli("search", "kubernetes") == "Nothing matches.\n"
    control.stop(Home(user.state))
    assert json.loads(user.cli("search", "prices", "--json")) == hits


def test_the_mcp_server_is_told_where_the_models_are(tmp_path, monkeypatch):
    python = tmp_path / "python"
    python.write_text('#!/bin/sh\necho "$XDG_CACHE_HOME"')
    python.chmod(0o700)
    monkeypatch.setattr("sys.executable", str(python))
    monkeypatch.setenv("XDG_CACHE_HOME", "/it's a $cache")
    launchers.write(home := Home(tmp_path / "home"))
    server = home.launcher.with_name("mcp")
    assert subprocess.check_output([server], env={}, text=True) == "/it's a $cache\n"
    assert subprocess.check_output([server], env={"XDG_CACHE_HOME": "/other"}, text=True) == "/other\n"
