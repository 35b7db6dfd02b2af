"""What the vault notes of a call as it begins."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from controlplane.core.files import stamp
from controlplane.core.hooks import Hook, ToolCall
from controlplane.core.tasks import TaskContext
from controlplane.core.text import printable
from controlplane.guard import watched
from controlplane.store.journal.vault_incidents import OPEN, Span
from controlplane.store.scope import Scope
from controlplane.vault.watch import Watch, typed_in

if TYPE_CHECKING:
    from controlplane.guard.hooks import Ruling

GIT_REWRITES = {"checkout", "switch", "restore", "reset", "stash", "merge", "pull", "rebase", "cherry-pick"}
GIT_REWRITES |= {"revert", "bisect", "sparse-checkout", "submodule"}
MAX_PROGRAMS = 4

_TAKES_COMMANDS = re.compile(r"(ba|z|da|k|fi|tc)?sh|i?python[\d.]*|node|deno|irb|php|R|julia|lua|pwsh")
_FED = re.compile(r"<|(?<!\|)\|(?!\|)")  # its input is a file, a here-document or a pipe
_ALWAYS_INTERACTIVE = {"sqlite3", "duckdb", "psql", "mysql", "vi", "vim", "nvim", "nano", "ed", "tmux", "gdb"}


def may_write(call: ToolCall, ruling: Ruling) -> bool:
    if call.mcp:
        return call.mcp[0] != "controlplane"
    if call.command is not None:
        # A patch that Codex finds in a shell call becomes a call of its own, and only that one ends.
        return {argv[:1] for argv in ruling.commands} != {("apply_patch",)}
    return bool(ruling.writes)


def is_foreseen(call: ToolCall, ruling: Ruling) -> bool:
    """The guard knows all that a file tool does, unless the file has a second name."""
    return call.command is None and not call.mcp and not any(map(_has_second_name, ruling.writes))


def opens_shell(hook: Hook, call: ToolCall, ruling: Ruling) -> bool:
    """Whether the agent can go on typing into the call, unseen by any hook."""
    takes_input = hook.feeds_shells and any(map(_takes_input, ruling.commands[-1:]))
    return takes_input and not _FED.search(call.command or "")


def span_of(
    scope: Scope, watch: Watch, hook: Hook, call: ToolCall, task: TaskContext, ruling: Ruling
) -> Span:
    # Arguments may hold secrets, so only the programs' names are kept.
    programs = list(dict.fromkeys(argv[0] for argv in ruling.commands if argv))[:MAX_PROGRAMS]
    noted = facts(
        root=scope.root,
        client=hook.client,
        programs=", ".join(programs) or call.tool,
        task=task.id,
        typed=typed_in(task),
        waived=[*_waived(watch, task), *ruling.spared],
        excused=ruling.excused or is_foreseen(call, ruling),
        writes=[path for path in ruling.writes if watch.covering(path) or watch.leads_to_sacred(path)],
        git=any(argv[:1] == ("git",) and not GIT_REWRITES.isdisjoint(argv) for argv in ruling.commands),
        reflog=reflog_size(scope),
    )
    is_shell = opens_shell(hook, call, ruling)
    session, agent = who(hook)
    return Span(0, watch.tree.id, session, agent, key(call), time.time(), OPEN, False, is_shell, noted)


def facts(**given: Any) -> dict[str, Any]:
    """`writes` are those that the guard saw and let pass. An `excused` call is blamed for nothing."""
    lists: dict[str, Any] = {"typed": [], "waived": [], "writes": []}
    return {
        "client": "",
        "programs": "",
        "task": "",
        "excused": False,
        "git": False,
        "reflog": 0,
        **lists,
        **given,
    }


def reflog_size(scope: Scope) -> int:
    return (stamp(f"{scope.worktree.git_dir}/logs/HEAD") or (0, 0, 0))[2]


def who(hook: Hook) -> tuple[str, str]:
    return printable(hook.session), printable(hook.agent)


def key(call: ToolCall) -> str:
    """Droid gives its calls no id."""
    return printable(call.id or call.tool)


def _waived(watch: Watch, task: TaskContext) -> list[str]:
    claims = watch.claims_with(typed_in(task))
    return sorted(
        {claim.name for claim in claims} - {each.name for each in watched.enforced(watch.home, claims)}
    )


def _takes_input(argv: Sequence[str]) -> bool:
    if not argv or argv[0] in _ALWAYS_INTERACTIVE:
        return bool(argv)
    has_no_script = "-i" in argv or all(word.startswith("-") and word != "--version" for word in argv[1:])
    return has_no_script and bool(_TAKES_COMMANDS.fullmatch(argv[0]))


def _has_second_name(path: str) -> bool:
    with suppress(OSError, ValueError):
        return os.lstat(path).st_nlink > 1
    return False
