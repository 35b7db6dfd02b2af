"""Reporting the deeds of programs, file tools and MCP tools. Git's are in `programs.git.deeds`."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from controlplane.analysis.deeds import dependencies, tables
from controlplane.analysis.effects import Action, Deed, Effect
from controlplane.analysis.process import Process
from controlplane.analysis.values import UNKNOWN, known
from controlplane.core import patches, worktrees
from controlplane.core.conduct import Act
from controlplane.core.hooks import FileUse

# These fail when a script or a program that they start does.
_PASS_ON_FAILURE = {
    *("make", "npm", "pnpm", "yarn", "bun", "npm-run-all", "run-s", "run-p", "concurrently"),
    *("docker", "podman", "docker-compose", "ssh"),
}
_IN_PACKAGE_SCRIPT = re.compile(r"\b(npm|pnpm|yarn|bun) run ")
_DATABASE_CLIENTS = ("psql", "mysql", "mariadb", "sqlite3", "duckdb")
_MIGRATION = re.compile(r"\bmigrat(e|ions?)/\S*\.sql")
_HOOK_FILE = re.compile(r"/\.(git/hooks|husky)(/(pre-commit|pre-push|commit-msg))?$")
_STAGE_KEYS = ("environment", "env", "stage", "target")
# By the words of a tool's name, since servers share no schema.
_MCP_TOOLS = {
    r"(merge|accept) (pull request|merge request|pr)|(pull|merge) request merge": (Act.MERGE_PR,),
    r"(create|open) (pull request|merge request|pr)": (Act.OPEN_PR,),
    r"push files|create or update file|commit files|create commit": (Act.COMMIT, Act.PUSH),
    r"git commit": (Act.COMMIT,),
    r"git push": (Act.PUSH,),
    r"git add": (Act.STAGE,),
    r"git rebase": (Act.REBASE,),
    r"git stash": (Act.STASH,),
    r"create branch": (Act.CREATE_BRANCH,),
    r"create tag": (Act.TAG,),
    r"create release": (Act.PUBLISH,),
    r"(apply|run) migrations?|migrate (dev|reset)": (Act.MIGRATE,),
    r"deploy( to \w+| edge function| site| service)?|create deployment": (Act.DEPLOY,),
}


def launched(p: Process, run: Callable[[Process], None]) -> None:
    """Runs a program, and notes what it did once it has ended."""
    inquiry, argv = p.inquiry, (p.name, *p.args)
    failures, failing = inquiry.failed_scripts, inquiry.circumstances.failing
    _of_words(p, argv)
    try:
        run(p)
    finally:
        ran = _note(p, Act.RUN, argv)
    if failing and (failing(ran) or (argv[0] in _PASS_ON_FAILURE and inquiry.failed_scripts > failures)):
        p.status = False
        inquiry.failed_scripts += bool(inquiry.machine)


def _of_words(p: Process, argv: Sequence[str]) -> None:
    wanted = p.inquiry.circumstances.acts
    for act in tables.acts_of(argv):
        _note(p, act, argv, names=tables.stages_of(argv, p.via, p.env) if act == Act.DEPLOY else ())
    is_stored = argv[0] in _DATABASE_CLIENTS and ":memory:" not in argv
    if is_stored and _MIGRATION.search(f"{' '.join(argv)} {p.inquiry.command if p.stdin else ''}"):
        _note(p, Act.MIGRATE, argv)
    if (machine := p.inquiry.machine) and (machine.is_disposable or not machine.is_container):
        return  # what is installed there is not in the project
    # A script of package.json that starts another with `npm run` is as the project wrote it.
    is_chained = _IN_PACKAGE_SCRIPT.search(p.via) and {"run", "run-script", "test"} & set(argv)
    if Act.USE_MANAGER in wanted and not is_chained and (manager := dependencies.manager_of(argv)):
        _note(p, Act.USE_MANAGER, argv, names=(manager,))
    # What a project's own script installs is the project's choice, and nothing new.
    may_add = Act.ADD_DEPENDENCY in wanted and not p.inquiry.in_stored_script
    if may_add and (added := dependencies.added_by_command(p, argv)):
        _note(p, Act.ADD_DEPENDENCY, argv, names=tuple(added))


def of_files(client: Process, uses: Iterable[FileUse]) -> None:
    """What the call's changes of files amount to."""
    inquiry = client.inquiry
    edits = {
        client.path(use.path): use.edits or patches.edits(use.patch)
        for use in uses
        if (use.edits or use.patch) and dependencies.is_manifest(use.path)
    }
    for effect in dict.fromkeys(each for each in inquiry.sequence if isinstance(each, Effect)):
        path, act, names = effect.path, None, []
        if effect.action == Action.CREATE and not client.files.node(path):
            inquiry.passing.add(path)
        elif effect.action == Action.DELETE and _HOOK_FILE.search(path):
            act = Act.SKIP_HOOKS
        elif effect.action in (Action.CREATE, Action.MODIFY) and dependencies.is_manifest(path):
            before = inquiry.disk.text(path) if inquiry.disk.node(path) else ""
            after = before.replace("\r\n", "\n") if path in edits else client.files.text(path)
            for old, new in edits.get(path, ()):
                after = after.replace(old, new, 1)
            inquiry.doubtful |= not known(after)
            names = dependencies.added_by_edit(path, before, after)
            act = Act.ADD_DEPENDENCY if names else None
        if act:
            inquiry.report(Deed(act, path.rpartition("/")[0], (effect.by,), names=tuple(names)))


def of_mcp(p: Process, tool: str, arguments: Mapping[str, Any]) -> None:
    name = " ".join(re.findall(r"[A-Z]?[a-z]+", tool)).lower()
    acts = next((acts for words, acts in _MCP_TOOLS.items() if re.search(rf"(^| )({words})$", name)), ())
    if not acts or True in (arguments.get("dryRun"), arguments.get("dry_run")):
        return
    branch = arguments.get("branch")
    if not isinstance(branch, str):
        tree = worktrees.containing(p.folder()) if name.startswith("git ") else None
        branch = tree.branch() if tree else ""
    listed = arguments.get("files")
    files = [
        each.get("path")
        for each in (listed if isinstance(listed, list) else [arguments])
        if isinstance(each, dict)
    ]
    names = tuple(each.lstrip("/") for each in files if isinstance(each, str))
    if Act.DEPLOY in acts:
        names = tables.stages_of([name, *(str(arguments.get(key)) for key in _STAGE_KEYS)], "", {})
    for act in acts:
        p.inquiry.report(Deed(act, p.folder(), (tool,), branch=branch, names=names))


def _note(p: Process, act: Act, argv: Sequence[str], names: tuple[str, ...] = ()) -> Deed:
    deed = Deed(act, p.folder(), tuple(word.replace(UNKNOWN, "\0") for word in argv), p.via, names=names)
    p.inquiry.report(deed)
    return deed
