"""The two scripts in the home that the clients' settings name. Only they know where the package is.

Run as a module, it repoints them: the hook launcher does so when it finds that Python was replaced.
"""

from __future__ import annotations

import json
import os
import re
import sys
from contextlib import suppress
from pathlib import Path
from shlex import quote, split

from controlplane import __version__
from controlplane.core import resources
from controlplane.core.files import write_atomic
from controlplane.core.home import Home

GONE = (
    "controlplane is no longer installed where it was, so no rule is enforced and nothing is recorded. "
    "Install it again and run `controlplane init`, or remove its hooks from this client's settings."
)
HOOK = """\
#!/bin/sh
# Written by `controlplane init`. Arguments: CLIENT EVENT [--strict]
# Version {version}
interpreter={interpreter} python={python} stub={stub} home={home} socket={socket}
strict=$3
run() {{
    [ "$strict" = --strict ] || exec "$@"
    "$@" && exit 0
    echo "controlplane's hook failed with status $?, and --strict is on."{ask} >&2
    exit 2  # a client lets the call run after any other status
}}
[ -x "$interpreter" ] && [ -r "$stub" ] && [ -s "$stub" ] &&
    run "$interpreter" -I -S "$stub" "$socket" "$home" "$python" "$@"

# Python was replaced. The environment may have been rebuilt in place; failing that, hooks need no packages.
if [ -z "$CONTROLPLANE_REPOINTED" ] &&
    "$python" -I -m controlplane.worker.launchers "$home" </dev/null >/dev/null 2>&1; then
    CONTROLPLANE_REPOINTED=1 exec "$0" "$@"
fi
if [ -r "$stub" ] && [ -s "$stub" ] &&
    python3 -I -S -c 'import sqlite3, tomllib' </dev/null >/dev/null 2>&1; then
    run python3 -I -S "$stub" "$socket" "$home" "$python" "$@"
fi

cat >/dev/null
[ "$3" = --strict ] && echo {gone} >&2 && exit 2
[ "$2" = SessionStart ] && echo {notice}
exit 0
"""
# Codex gives an MCP server almost none of the environment, and these say where the models are kept.
CACHE_VARIABLES = ("XDG_CACHE_HOME", "HF_HOME")
MCP = """\
#!/bin/sh
# Written by `controlplane init`. Argument: CLIENT
{cache}exec {python} -I -m controlplane mcp --home {home} --client "$1"
"""


def write(home: Home) -> None:
    for path, text in _scripts(home).items():
        if not os.access(path, os.X_OK) or path.read_bytes() != os.fsencode(text):
            write_atomic(path, os.fsencode(text), 0o700)


def remove(home: Home) -> None:
    for path in _scripts(home):
        path.unlink(missing_ok=True)


def point_here(home: Home) -> bool:
    """Whether hooks run this very installation."""
    return _stub(home) == str(resources.hooks() / "stub.py")


def can_run(home: Home) -> bool:
    """Whether hooks reach an installation, this one or another."""
    return os.access(home.launcher, os.X_OK) and os.path.isfile(_stub(home))


def are_older(home: Home) -> bool:
    """Whether an older version wrote them. 0.1.0 did not name itself."""
    try:
        text = os.fsdecode(home.launcher.read_bytes())
    except OSError:
        return False
    found = re.search(r"^# Written by `controlplane init`.*\n(?:# Version (\S+))?", text, re.M)
    return found is not None and _numbers(found[1] or "0.1.0") < _numbers(__version__)


def _stub(home: Home) -> str:
    with suppress(OSError, ValueError):
        if found := re.search(r" stub=(.+?) home=", os.fsdecode(home.launcher.read_bytes()), re.S):
            return "".join(split(found[1]))
    return ""


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]


def _scripts(home: Home) -> dict[Path, str]:
    words = {
        "interpreter": os.path.realpath(sys.executable),
        "python": sys.executable,
        "stub": resources.hooks() / "stub.py",
        "home": home.path,
        "socket": home.worker_socket,
        "version": __version__,
        "gone": GONE,
        "ask": " Ask the user to run `controlplane doctor`.",
        "notice": json.dumps({"systemMessage": GONE}),
    }
    quoted = {name: quote(str(word)) for name, word in words.items()}
    given = {name: quote(os.environ[name]) for name in CACHE_VARIABLES if os.environ.get(name)}
    quoted["cache"] = "".join(f'[ -n "${name}" ] || export {name}={path}\n' for name, path in given.items())
    return {home.launcher: HOOK.format(**quoted), home.launcher.with_name("mcp"): MCP.format(**quoted)}


if __name__ == "__main__":
    write(Home(Path(sys.argv[1])))
