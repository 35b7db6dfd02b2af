"""The throw-away home and repository."""

from __future__ import annotations

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs
import tomlkit

from controlplane.admin import removal
from controlplane.clients import entries
from controlplane.clients.codex import approval
from controlplane.core import git, settings
from controlplane.core.errors import ControlplaneError
from controlplane.core.home import Home
from controlplane.worker.control import INHERITED

FILES = {
    ".gitignore": "/data/\n",
    "data/orders.csv": "id,cents\n1,1250\n",
    "docs/exports.md": "# Exports\n\nAmounts are integer cents.\n",
    "docs/payments.md": "# Payments\n\nEvery request carries an idempotency key.\n",
    "migrations/0001_orders.sql": "CREATE TABLE orders (id bigint, cents bigint);\n",
    "src/export.py": "def export(rows): ...\n",
    "src/totals.py": "def total(rows): ...\n",
    "tests/test_export.py": "def test_cents(): ...\n",
}


@contextmanager
def entered() -> Iterator[Path]:
    """This process moves into a new HOME, with a repository in it. Only the download cache is shared."""
    given = settings.load(Home.find())
    kept = {name: value for name, value in os.environ.items() if re.fullmatch(INHERITED, name)}
    for name in ("postgres_bin", "shfmt", "conda_channel"):
        kept[f"CONTROLPLANE_{name.upper()}"] = str(getattr(given, name) or "")
    kept["XDG_CACHE_HOME"] = platformdirs.user_cache_dir()
    kept.pop("XDG_CONFIG_HOME", None)
    for ending in (signal.SIGTERM, signal.SIGHUP):  # a closed terminal must not leave a Postgres behind
        signal.signal(ending, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="controlplane-demo-") as folder:
        user = Path(folder).resolve()
        os.environ.clear()
        os.environ.update(kept, HOME=str(user))
        home = Home.find()
        home.create()
        home.settings.write_text("embeddings = false\n")
        try:
            yield _make_repository(user)
        finally:
            removal.down(home)
            if (home.path / "locks/init").exists():
                removal.purge(home)


def controlplane(repo: Path, *args: str) -> str:
    """What the command prints. Its progress and errors go straight to the terminal."""
    argv = [sys.executable, "-m", "controlplane", *args]
    done = subprocess.run(
        argv, cwd=repo, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True, check=False
    )
    if done.returncode:
        raise ControlplaneError(f"The demo stopped at `controlplane {args[0]}`.")
    return done.stdout.rstrip()


def approve_in_codex(repo: Path) -> None:
    """What Codex would store at its review screen, in the throw-away home beside the repository."""
    hooks = repo.with_name(".codex") / "hooks.json"
    named = (approval.named(hooks, entry) for entry in entries.find(json.loads(hooks.read_text())["hooks"]))
    with hooks.with_name("config.toml").open("a") as config:
        tomlkit.dump({"hooks": {"state": {key: {"trusted_hash": value} for key, value in named}}}, config)


def worktree(repo: Path, branch: str) -> Path:
    path = repo.with_name(branch)
    _git(repo, "worktree", "add", "-q", "-b", branch, str(path), "main")
    return path


def _make_repository(user: Path) -> Path:
    repo = user / "shop"
    (user / ".gitconfig").write_text("[user]\nname = dev\nemail = dev@example.invalid\n")
    for name, content in FILES.items():
        (repo / name).parent.mkdir(parents=True, exist_ok=True)
        (repo / name).write_text(content)
    _git(repo, "init", "-q", "-b", "main")
    _git(repo, "add", ".")
    _git(repo, "commit", "-q", "-m", "Start the shop")
    _git(repo, "switch", "-q", "-c", "parquet-export")
    return repo


def _git(repo: Path, *args: str) -> None:
    if not (answer := git.Git(repo).run(*args, timeout=60)).ok:
        raise ControlplaneError(f"The demo stopped at `git {args[0]}`: {answer.errors}")
