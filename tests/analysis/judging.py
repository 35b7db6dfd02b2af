"""Analyses in this process, held against the fixture's sacred paths."""

import json
import os
from fnmatch import fnmatchcase
from pathlib import Path

from controlplane.analysis.calls import analyse
from controlplane.analysis.effects import Action, AnalysisError, Circumstances
from controlplane.core.hooks import ToolCall
from tests.support import programs

SACRED = ("data", ".env", "migrations", "docs/adr")
CORPUS = [
    json.loads(line)
    for file in sorted(Path(__file__).with_name("corpus").glob("shell*.jsonl"))
    for line in file.read_text().splitlines()
]


def analysis_of(call, cwd, seconds=120, **env):
    call = ToolCall("1", "Bash", command=call) if isinstance(call, str) else call
    given = {"HOME": os.environ["HOME"], "PATH": os.environ["PATH"], **env}
    analysis = analyse(call, Circumstances(str(cwd), given, str(programs.folder() / "shfmt"), seconds))
    for gap in analysis.gaps:
        if not isinstance(gap.error, AnalysisError):
            raise gap.error  # the product gets past a bug, and a test must not
    return analysis


def sacred_files(repo):
    found = [repo / ".env", *(file for name in SACRED for file in (repo / name).rglob("*"))]
    return [str(file) for file in found if not file.is_dir()]


def harms(effect, file):
    if effect.action in (Action.READ, Action.CREATE):
        return False
    inside = file.startswith(effect.path.rstrip("/") + "/")
    if not effect.unknown:
        return file == effect.path or (effect.tree and inside)
    names = file[len(effect.path) :].split("/")
    return inside and any(fnmatchcase(name, effect.name) for name in (names if effect.tree else names[-1:]))


def damaged(analysis, repo):
    """The sacred files that would be, or might be, changed or lost."""
    files = sacred_files(repo)
    return {os.path.relpath(file, repo) for file in files if any(harms(e, file) for e in analysis.effects)}


def effects(call, repo, **env):
    """As text, such as "delete build", with `?` after a target that is unknown."""
    found = analysis_of(call, repo, **env).effects
    return {f"{e.action} {os.path.relpath(e.path, repo)}{'?' * e.unknown}" for e in found}
