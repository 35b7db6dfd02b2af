"""Has a release write its folder here: python -m tests.released.make VERSION

Name the release's commit in `tests/support/releases.py` first. A folder is written once, and never edited.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.released import frozen, story
from tests.support import people, programs, releases
from tests.support.postgres import Server

SETTINGS = "embeddings = false\nidle_minutes = 20\nvault_days = 21\nvault_file_mb = 50\n"
NOT_STORED = re.compile(r"(locks|run|faults)/.*|journal\.db.*|bin/shfmt|worker\.pid|.*\.(log|lock)")


def record(version, folder, server):
    """The files of the release's folder, by name, and the places that they mention."""
    home = people.make_home(folder / "dev")
    environment = people.environment(home) | {"CONTROLPLANE_SHFMT": str(server.programs / "shfmt")}
    os.environ.clear()
    os.environ.update(environment)
    user = releases.give(
        people.User(home, story.repository(folder / "shop"), environment), version, folder / "env"
    )
    database = server.new_database()
    clients = frozen.with_every_client(home)
    try:
        user.init("--database-url", server.url(database), "--strict", *clients)
        hooks = {"--strict": frozen.hook_commands(user)}
        user.cli("init", "--no-strict")
        hooks["--no-strict"] = frozen.hook_commands(user)
        (user.state / "settings.toml").write_text(SETTINGS)
        agent = story.work(user)
        files = {"policy.toml": user.cli("policy", "export"), "export.jsonl": user.cli("export")}
        dump = [server.programs / "pg_dump", "--no-owner", "--restrict-key=fixture", server.url(database)]
        files["database.sql"] = re.sub(
            r"(?m)^(--.*)?\n", "", subprocess.check_output(dump, text=True, env={"PGTZ": "UTC"})
        )

        # With the database shut, what follows stays in the journal.
        user.cli("down")
        server.execute(f"ALTER DATABASE {database} ALLOW_CONNECTIONS false")
        agent.prompt(story.LATE_REQUEST)
        agent.edit("src/app.py")
        story.guards(agent)
        agent.compact()
        user.cli("remember", story.LATE_MEMORY)
        user.attempt("controlplane", "flush")
        user.cli("down")
        agent.stop()
        files["home/journal.sql"] = frozen.journal_as_sql(user.state / "journal.db")
        for path in user.state.rglob("*"):
            if path.is_file() and not NOT_STORED.fullmatch(name := str(path.relative_to(user.state))):
                files[f"home/{name}"] = path.read_text()

        server.execute(f"ALTER DATABASE {database} ALLOW_CONNECTIONS true")
        user.cli("flush")
        printed = story.json_outputs(lambda *args: user.attempt("controlplane", *args).stdout)
        keys = {command: sorted(story.keys(value)) for command, value in printed.items()}
        files["json-keys.json"] = json.dumps(keys, indent=0) + "\n"
        files["hooks.json"] = json.dumps(hooks, indent=1) + "\n"
        files["surface.txt"] = user.run("python", "-I", Path(__file__).with_name("surface.py"))
    finally:
        user.attempt("controlplane", "down")
    return files, {
        "STUB": next(folder.glob("env/lib/*/site-packages/controlplane/_hooks/stub.py")),
        "PYTHON": folder / "env/bin/python",
        "INTERPRETER": os.path.realpath(sys.executable),
        "DATABASE": server.url(database),
        "SOCKET": user.state / "run/worker.sock",
        "HOME": home,
        "REPO": user.repo,
        "FOLDER": folder,
    }


def main(version):
    server = Server(programs.folder())
    server.start()
    try:
        with tempfile.TemporaryDirectory() as folder:
            files, places = record(version, Path(folder).resolve(), server)
    finally:
        server.remove()
    target, now = Path(__file__).with_name(version), time.time()
    shutil.rmtree(target, ignore_errors=True)
    for name, text in files.items():
        for place, value in places.items():
            text = text.replace(str(value), f"@{place}@")
        text = re.sub(rf"(?<=[\t\"']){re.escape(os.uname().nodename)}(?=[\t\"'])", "@MACHINE@", text)
        assert folder not in text and str(server.folder) not in text, f"{name} names a path of this machine"
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (target / name).write_text(text if "/policy/" in name else frozen.moved(text, now, frozen.THEN))


if __name__ == "__main__":
    main(sys.argv[1])
