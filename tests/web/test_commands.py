"""`web` and `demo --web`, as a user runs them."""

import re
import signal
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import psutil

from tests.support.people import eventually
from tests.web.pasting import offered
from tests.web.support import request

ADDRESS = re.compile(r"http://127\.0\.0\.1:(\d+)(/\?token=[\w-]{32})\n")


@contextmanager
def running(user, *args, ending):
    with subprocess.Popen(
        ["controlplane", *args], cwd=user.repo, env=user.env, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process
        finally:
            process.send_signal(ending)
            process.communicate(timeout=120)


def fake_browser(user):
    """Returns the file in which it notes its HOME and the address."""
    script = user.home / "browser"
    script.write_text('#!/bin/sh\necho "$HOME $1" > "$0.tmp" && mv "$0.tmp" "$0.opened"\n')
    script.chmod(0o755)
    user.env["BROWSER"] = str(script)
    return user.home / "browser.opened"


def test_web_prints_its_address_first_and_listens_only_on_loopback(user):
    opened = fake_browser(user)
    with running(user, "web", "--no-open", ending=signal.SIGTERM) as process:
        port, path = ADDRESS.fullmatch(process.stdout.readline()).groups()
        assert "No task is in progress" in request(int(port), "GET", path, {}).text
        assert "refused a forbidden call" in request(int(port), "GET", f"/health{path[1:]}", {}).text
        listening = [
            each for each in psutil.Process(process.pid).net_connections() if each.status == "LISTEN"
        ]
        assert [tuple(each.laddr) for each in listening] == [("127.0.0.1", int(port))]
    assert not opened.exists()
    assert user.agent().shell("controlplane web --no-open").stopped
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Leave out --port" in user.refused("web", "--port", taken.getsockname()[1])
    assert "controlplane init" in user.refused("web", cwd=user.home)


def test_the_demo_ends_in_the_dashboard_and_leaves_nothing(new_user, user_home, tmp_path):
    user = new_user(user_home, tmp_path)
    opened = fake_browser(user)
    with running(user, "demo", "--web", ending=signal.SIGTERM) as process:
        port, path = next(filter(None, map(ADDRESS.fullmatch, process.stdout))).groups()
        eventually(opened.exists, 120)
        home, address = opened.read_text().split()
        assert home == str(user_home) and path not in address
        board = request(int(port), "GET", address.partition(port)[2], {})
        assert "In progress 4" in board.text and "1 overlap" in board.text
        assert "No rule is enforced" not in board.text and "in a turn" in board.text
        tasks = [request(int(port), "GET", f"{each}{path[1:]}", {}).text for each in board.links("/tasks/")]
        for piece in (
            "2 of 4 steps done",
            "Which compression? zstd",
            "Rules from chat",
            "controlplane allow",
        ):
            assert any(piece in text for text in tasks), piece
        assert "To review 0" not in request(int(port), "GET", f"/memory{path[1:]}", {}).text
        health = request(int(port), "GET", f"/health{path[1:]}", {}).text
        stage = Path(re.search(r"\S+/controlplane-demo-\w+", health)[0])
        assert stage.exists()
    assert process.returncode == 0 and not stage.exists()


def test_web_starts_and_hooks_guard_with_broken_settings(user):
    user.cli("protect", "data/")
    user.cli("down")
    (user.state / "settings.toml").write_text("embeddings = maybe\n")
    (user.state / "clients.json").write_text("[]")
    (user.repo / ".controlplane.toml").write_text("project = 3\n")
    (user.home / ".codex/hooks.json").write_text("{")
    assert user.agent().shell("rm -rf data").stopped
    with running(user, "web", "--no-open", ending=signal.SIGINT) as process:
        port, path = ADDRESS.fullmatch(process.stdout.readline()).groups()
        page = request(int(port), "GET", f"/health{path[1:]}", {})
    printed = user.attempt("controlplane", "doctor").stdout
    for said in (page.text, printed):
        assert all(
            name in said for name in ("settings.toml", "clients.json", ".controlplane.toml", "hooks.json")
        )
        assert "its hook refused a forbidden call" in said
    assert printed.count("settings.toml") == 1

    (user.state / "settings.toml").write_text("embeddings = false\n")
    for path in (user.repo / ".controlplane.toml", user.home / ".codex/hooks.json"):
        path.unlink()
    assert "controlplane init" in offered(page)
    user.cli("init")
    assert "FAIL  files" not in user.attempt("controlplane", "doctor").stdout
