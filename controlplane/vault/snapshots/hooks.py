"""The snapshots' part in each hook. While no snapshot is pending, a hook loads no more than this."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache as once
from typing import TYPE_CHECKING

from controlplane.analysis.effects import Action, Analysis, Effect
from controlplane.core import projects, worktrees
from controlplane.core.events import Kind
from controlplane.core.home import Home
from controlplane.core.hooks import Hook, Moment, Reply
from controlplane.core.tasks import TaskContext
from controlplane.store.journal import cache, turns
from controlplane.store.journal import snapshots as stored
from controlplane.store.journal.database import Journal, MemoryJournal
from controlplane.store.journal.snapshots import Tree
from controlplane.store.journal.turns import LATE, OPEN, TURN, UNTOLD, Call, Reach, Turn
from controlplane.store.scope import ProjectScope, Scope
from controlplane.vault import calls
from controlplane.vault.snapshots import versions

if TYPE_CHECKING:
    from controlplane.guard.hooks import Ruling
    from controlplane.guard.verdict.situation import Finding, Situation

# Seconds from a hook's start. After three, the stub takes the worker for hung.
FIRST_WAIT, SHORT_WAIT, COPYING = 1.2, 0.25, 2.2
MAX_PROMPT = 2000


def respond(scope: Scope, hook: Hook, task: TaskContext) -> Reply:
    """At every moment but the one before a tool."""
    journal, now, (session, agent) = scope.journal, time.time(), calls.who(hook)
    if isinstance(journal, MemoryJournal):
        return Reply()
    if hook.moment is Moment.AFTER_TOOL and hook.call:
        turns.finish_call(journal, session, agent, calls.key(hook.call), now)
    elif hook.moment is Moment.START and hook.cause != "compact":
        _take_later(scope, stored.request(journal, root_of(scope)))
    elif hook.moment is Moment.PROMPT and not agent:
        _on_prompt(scope, hook, task)
        return _news(scope, session)
    elif hook.moment in (Moment.STOP, Moment.SUBAGENT_STOP, Moment.END):
        _on_stop(scope, hook, task)
        if hook.moment is Moment.STOP and (notice := cache.get(journal, scope.project.id, stored.NOTICE)):
            cache.drop(journal, scope.project.id, stored.NOTICE)
            return Reply(notice=f"controlplane: {notice}")
    return Reply()


def before_tool(scope: Scope, hook: Hook, task: TaskContext, ruling: Ruling, began: float) -> None:
    """`began` is the hook's start, by the monotonic clock."""
    call = hook.call
    if call is None or isinstance(scope.journal, MemoryJournal) or not calls.may_write(call, ruling):
        return
    turn, _ = _ready(scope, hook, task, began)
    reach = Reach.NAMED if calls.is_foreseen(call, ruling) else Reach.ANY
    if calls.opens_shell(hook, call, ruling):
        reach = Reach.SHELL
    elif call.background or ruling.lingers:
        reach = Reach.LASTING
    noted = Call(
        turn.number, calls.who(hook)[1], calls.key(call), time.time(), OPEN, False, reach, ruling.writes
    )
    turns.add_call(scope.journal, noted)


def copy_first(situation: Situation, analysis: Analysis, began: float) -> list[Finding]:
    """Keep what the call would destroy and no snapshot covers. Returns what could not be kept."""
    doomed = _doomed(analysis)
    prunes = any(_prunes(each.argv) for each in analysis.invocations)
    if not (doomed or prunes) or isinstance(situation.journal, MemoryJournal):
        return []
    scope = situation.scope or _scope_of_session(situation.home, situation.journal, situation.hook)
    if scope is None:
        return []
    turn, tree = _ready(scope, situation.hook, situation.task, began)
    made = once(lambda: turns.calls_of(scope.journal, turn.number))
    if not (doomed := [each for each in doomed if not _is_covered(scope, tree, made, each)]) and not prunes:
        return []
    from controlplane.vault.snapshots import keeping

    if any(keeping.is_news(scope, tree, each.path) for each in doomed):
        tree = _wait(scope, stored.request(scope.journal, tree.root), began + FIRST_WAIT)
    occasion = keeping.Occasion(turn.number, tree, doomed, prunes, began + COPYING)
    return keeping.keep(scope, situation, analysis, occasion)


def foresee(situation: Situation, analysis: Analysis) -> list[Finding]:
    """What `copy_first` would find too large, as of the latest snapshot. Nothing is stored."""
    if not (scope := situation.scope) or not (doomed := _doomed(analysis)):
        return []
    from controlplane.vault.snapshots import keeping

    tree = stored.find(scope.journal, root := root_of(scope)) or Tree(0, root, 0, 0, 0, "", "")
    doomed = [each for each in doomed if not _is_covered(scope, tree, list, each)]
    occasion = keeping.Occasion(None, tree, doomed, False, time.monotonic() + COPYING)
    return keeping.keep(scope, situation, analysis, occasion)


def root_of(scope: Scope) -> str:
    """A submodule is part of the worktree around it."""
    tree = scope.worktree
    while "/modules/" in tree.git_dir and (around := worktrees.containing(os.path.dirname(tree.root))):
        tree = around
    return tree.root


def _on_prompt(scope: Scope, hook: Hook, task: TaskContext) -> None:
    """What no person typed, such as the news that a background command has ended, begins no turn."""
    journal, now, session = scope.journal, time.time(), calls.who(hook)[0]
    typed = [event.text for event in hook.events if event.kind is Kind.REQUEST]
    with journal.transaction(durable=False):
        tree, last = stored.request(journal, root_of(scope)), turns.latest(journal, session)
        if last and not typed and any(event.kind is Kind.NOTIFICATION for event in hook.events):
            turns.update(journal, last.number, ended=OPEN)
        else:
            turns.end(journal, session, "", now)
            turn = _begin(scope, hook, task, tree, None)
            scope.later(lambda: _note_prompt(scope, turn, "\n".join(typed)))
            earlier = turns.calls_of(journal, last.number) if last and hook.feeds_shells else []
            for shell in (each for each in earlier if each.reach == Reach.SHELL and not each.finished):
                turns.add_call(journal, shell._replace(turn=turn.number, began=now, ended=OPEN))
    _take_later(scope, tree)


def _on_stop(scope: Scope, hook: Hook, task: TaskContext) -> None:
    journal, began, (session, agent) = scope.journal, time.monotonic(), calls.who(hook)
    if not (last := turns.latest(journal, session)):
        return
    turns.end(journal, session, None if hook.moment is Moment.END else agent, time.time())
    trees = stored.trees(journal)
    for turn in turns.where(journal, session=session, origin=last.origin):
        if task.id and task.id != turn.task:
            turns.update(journal, turn.number, task=task.id)
        if turns.has_recent_call(journal, turn.number) or turns.kept(journal, turn.tree):
            # A short wait, so that what the person does next is not taken for the turn's.
            _wait(scope, stored.request(journal, trees[turn.tree].root), began + SHORT_WAIT)


def _begin(scope: Scope, hook: Hook, task: TaskContext, tree: Tree, origin: Turn | None) -> Turn:
    name = hook.id[:16] or os.urandom(8).hex()
    first, body = (origin.origin, origin.body) if origin else (name, {"prompt": ""})
    who = (scope.project.id, calls.who(hook)[0], tree.id, TURN, first, hook.client, task.id)
    return turns.add(scope.journal, Turn(0, name, *who, time.time(), OPEN, "", body))


def _note_prompt(scope: Scope, turn: Turn, text: str) -> None:
    from controlplane.core.redaction import redact
    from controlplane.core.text import printable
    from controlplane.store.journal import purges

    # A secret that the cut runs through is still whole when it is looked for.
    body = {"prompt": printable(redact(text[: MAX_PROMPT * 5]))[:MAX_PROMPT]}
    for admitted in purges.admitted(scope.journal, turn.project, turn.session, [body]):
        turns.update(scope.journal, turn.number, body=admitted)


def _ready(scope: Scope, hook: Hook, task: TaskContext, began: float) -> tuple[Turn, Tree]:
    """The turn in this worktree, once what others have changed is in a snapshot, or after a short wait."""
    journal, root, session = scope.journal, root_of(scope), calls.who(hook)[0]
    tree, turn = stored.find(journal, root), turns.latest(journal, session)
    if not (tree and turn and turn.tree == tree.id):
        tree = tree or stored.request(journal, root)
        known = turns.where(journal, session=session, origin=turn.origin, tree=tree.id) if turn else []
        tree = tree if known else stored.request(journal, root)
        turn = known[0] if known else _begin(scope, hook, task, tree, turn)
    elif tree.at and not tree.is_pending and turns.others_have_run(journal, tree.id, session):
        tree = stored.request(journal, root)
    if tree.is_pending and turn.state != LATE:
        is_first = not turns.has_called(journal, turn.number)
        tree = _wait(scope, tree, began + (FIRST_WAIT if is_first else SHORT_WAIT))
        if is_first and tree.is_pending:
            turns.update(journal, turn.number, state=LATE)
    return turn, tree


def _wait(scope: ProjectScope, tree: Tree, deadline: float) -> Tree:
    from controlplane.vault.snapshots import background

    background.take(scope, tree, deadline - time.monotonic())
    return (stored.find(scope.journal, tree.root) or tree)._replace(wanted=tree.wanted)


def _take_later(scope: Scope, tree: Tree) -> None:
    """Without a worker the client would wait, so it is left to the worker that this hook starts."""
    if scope.in_worker:
        scope.later(lambda: _wait(scope, tree, 0))


def _doomed(analysis: Analysis) -> list[Effect]:
    listed = [each for each in analysis.effects if each.action in (Action.MODIFY, Action.DELETE)]
    if not analysis.unlisted:
        return listed
    from controlplane.vault.snapshots import unlisted

    return [*listed, *unlisted.doomed(analysis)]


def _is_covered(scope: ProjectScope, tree: Tree, made: Callable[[], list[Call]], effect: Effect) -> bool:
    """The snapshot has the file as it is, or as it was before a call `made` in this turn wrote it."""
    path = effect.path
    entry = stored.entry(scope.journal, tree.id, path) if tree.at else None
    with suppress(OSError):
        found = versions.look(path)
        if found is None or (entry and entry.version.blob and entry.stamp == versions.stamp_of(found)):
            return True
        if tree.at and not tree.is_pending:
            # A file that was moved here has its old time of writing, and may be the only copy.
            times = (found.st_ctime, found.st_mtime)
            writers = [c for c in made() if all(c.began - versions.TICK <= at <= c.ended for at in times)]
            if entry and entry.version.blob:
                return bool(writers)
            is_new = not entry and path.startswith(f"{tree.root}/")
            return is_new and any(each.reach == Reach.NAMED and path in each.writes for each in writers)
    return False


def _prunes(argv: tuple[str, ...]) -> bool:
    """Whether git would delete, at once, the commits that nothing refers to."""
    if argv[:1] != ("git",):
        return False
    at_once = "gc" in argv and any(word.startswith("--prune=") and word != "--prune=never" for word in argv)
    return at_once or argv[1:2] in (("prune",), ("repack",), ("filter-repo",))


def _scope_of_session(home: Home, journal: Journal, hook: Hook) -> Scope | None:
    """A project's session can run a call in any folder."""
    turn = turns.latest(journal, calls.who(hook)[0])
    checkout = turn and projects.locate(home, stored.trees(journal)[turn.tree].root)
    return Scope(home, journal, checkout.project, checkout.worktree) if checkout else None


def _news(scope: Scope, session: str) -> Reply:
    if not (rewinds := turns.where(scope.journal, session=session, state=UNTOLD)):
        return Reply()
    from controlplane.vault.snapshots import messages

    for each in rewinds:
        turns.update(scope.journal, each.number, state="")
    return Reply(context=messages.for_agent(scope, rewinds[::-1]))
