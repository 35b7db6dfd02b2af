"""A program that was written against a release keeps working."""

import importlib
import json
import re

from controlplane.core.files import write_atomic
from controlplane.store.journal import streams
from tests.released import frozen, story, surface
from tests.released.running import run
from tests.support.people import HOOK_FILES


def test_commands_flags_tools_routes_settings_and_schema_files(release):
    then, now = set((release / "surface.txt").read_text().splitlines()), set(surface.lines())
    assert sorted(line for line in then - now if " requires " not in line) == []
    assert sorted(line for line in now - then if line.partition(" requires ")[0] in then) == []
    formats = {line.partition("_")[0] for line in then if line.startswith("schema ")}
    assert sorted(line for line in now - then if line.partition("_")[0] in formats) == []


def test_json_keys(release, left):
    left.migrated()
    run("flush")
    printed = story.json_outputs(run)
    for command, keys in json.loads((release / "json-keys.json").read_text()).items():
        now = story.keys(printed[command])
        typed = {key.partition(": ")[0] for key in now if ": " in key}
        lost = [
            key for key in keys if key not in now and (": " not in key or key.partition(": ")[0] in typed)
        ]
        assert lost == [], command


def test_init_installs_the_same_hooks(release, new_user, user_home, shop, database_url):
    """Codex withdraws its approval of a hook whose definition changes."""
    user, clients = new_user(user_home, shop), frozen.with_every_client(user_home)
    for flag, installed in json.loads((release / "hooks.json").read_text()).items():
        user.init("--database-url", database_url, flag, *clients)
        now = frozen.hook_commands(user)
        assert {name: now.get(name) for name in installed} == installed


def test_installed_hooks_and_launchers_run_todays_code(release, left, new_user, user_home):
    scope, user = left.migrated(), new_user(user_home, left.repo)
    # The release's own processes, which may still run, start the worker by this name.
    modules = {"controlplane.worker.__main__"}
    for script in (release / "home/bin").iterdir():
        write_atomic(left.home.path / "bin" / script.name, frozen.read(script, left.places), 0o700)
        modules.update(re.findall(r" -m ([\w.]+)", script.read_text()))
    assert len(list(map(importlib.import_module, modules))) == 3
    hooks = json.loads((release / "hooks.json").read_text())["--strict"]
    events = {
        name.split()[1]: [{"hooks": each}] for name, each in hooks.items() if name.startswith("claude ")
    }
    (user_home / HOOK_FILES["claude"]).write_text(json.dumps({"hooks": events}))

    agent = user.agent()
    (agent.id,) = {
        each.session for each in streams.seen_since(scope.journal, scope.project.id, 0) if each.client
    }
    story.guards(agent)
    restored = agent.compact()
    assert all(words in restored for words in (story.REQUEST, story.LATE_REQUEST, "src/app.py"))
    assert user.attempt(left.home.path / "bin/mcp", "claude").returncode == 0
