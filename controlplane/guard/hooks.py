"""The guard's part in each hook."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from controlplane.analysis.effects import Action, Analysis, Circumstances
from controlplane.analysis.values import SOME
from controlplane.core import faults
from controlplane.core.conduct import ConductRule
from controlplane.core.errors import ControlplaneError
from controlplane.core.home import Home
from controlplane.core.hooks import Hook, Reply, ToolCall
from controlplane.core.neutral import with_reason
from controlplane.core.tasks import TaskContext
from controlplane.core.text import one_line
from controlplane.guard.policy import compiled, differences, patterns
from controlplane.guard.policy.census import CENSUS
from controlplane.guard.policy.model import PERSONAL, CommandRule, PathRule, Rule
from controlplane.guard.verdict import authorship, gaps, judging, sacred
from controlplane.guard.verdict.situation import Finding, Situation
from controlplane.store.journal import guard as stored
from controlplane.store.journal.database import Journal
from controlplane.store.journal.recovery import JournalError
from controlplane.store.scope import Scope

MAX_PENDING = 2000
MAX_WRITES = 1000
# What these put into a file, from a stash or a half-done merge, is not the session's own work.
GIT_BRINGS = {"stash", "merge", "rebase", "pull"}


@dataclass(frozen=True)
class Ruling:
    reply: Reply = field(default_factory=Reply)
    writes: tuple[str, ...] = ()  # absolute paths of files that the call creates, changes or deletes
    commands: tuple[tuple[str, ...], ...] = ()  # the programs that it runs, with wrappers removed
    excused: bool = False  # it breaks a rule with a person's leave, or runs only if they say yes
    spared: tuple[str, ...] = ()  # the rules on paths that let one of its commands through
    lingers: bool = False  # it leaves a process running in the background


class _Pending(NamedTuple):
    """What the end of a call needs to know of its verdict."""

    began: float
    writes: Sequence[str]
    commands: Sequence[Sequence[str]]
    mixed: Sequence[str] = ()  # see `authorship.changed_by_others`
    excused: bool = False
    asked: str = ""  # the code of the question that was put to a person
    made: Sequence[str] = ()  # see `Hazard.things`
    stashed: Sequence[str] = ()  # see `authorship.own_through_stash`
    formats: bool = False
    trials: Sequence[Sequence[Any]] = ()  # see `gates.Trial`


_pending: dict[str, _Pending] = {}
_pending_lock = threading.Lock()


def before_tool(
    home: Home,
    journal: Journal,
    scope: Scope | None,
    hook: Hook,
    task: TaskContext,
    *,
    strict: bool = False,
    copy_first: Callable[[Situation, Analysis], list[Finding]] = lambda situation, analysis: [],
) -> Ruling:
    """`scope` is None outside a project, where rules still follow their targets.

    `copy_first` is given each call that may run, and returns what it could not keep a copy of.
    """
    call = hook.call
    if call is None or (call.command is None and not call.files and not call.mcp):
        return Ruling()
    situation = Situation(home, journal, scope, hook, task)
    analysis, findings = verdict = judging.judge(situation, call)
    gaps.record(situation, analysis.gaps)
    fault = strict and (verdict.fault or gaps.lost_rules(situation))
    if fault and judging.may_ask(findings):  # else the rule that is broken is the better reason
        return Ruling(failed_closed(fault))
    reply, excused, code = _settle(situation, findings)
    reply += failed_closed(fault) if fault else Reply()
    uncopied = copy_first(situation, analysis) if reply.decision != "deny" else []
    if uncopied and (reply.decision == "ask" or not excused):  # a person's leave is for the whole call
        second, excused, second_code = _settle(situation, uncopied)
        reply, excused, code = reply + second, excused or bool(reply.decision), code or second_code
    if reply.decision == "deny":
        return Ruling(reply)
    writes, programs = _writes(analysis), tuple(each.argv for each in analysis.invocations)
    if any(effect.action == Action.DELETE for effect in (*analysis.effects, *analysis.unlisted)):
        from controlplane.guard.verdict import decisions

        decisions.note_deletions(situation, [*analysis.effects, *analysis.unlisted])
    with _unless_broken():
        if situation.additions:
            stored.keep_additions(journal, situation.additions, task.id, hook.session, time.time())
        if scope and (writes or call.command is not None or excused):
            mixed = authorship.changed_by_others(journal, hook.session, writes)
            asked = code if reply.decision == "ask" else ""
            pending = _Pending(time.time(), writes, programs, mixed, excused, asked)._replace(
                made=authorship.things_made(analysis, scope.root),
                stashed=authorship.own_through_stash(journal, hook.session, scope.root, analysis, writes),
                formats=authorship.runs_formatter(analysis),
                trials=situation.trials,
            )
            _remember(scope, hook, call, pending)
        if scope and writes and not stored.has_baseline(journal, hook.session, scope.root):
            _take_baseline(scope, hook, wait=0.2)
    spared = tuple(sacred.spared(situation) if programs else ())
    return Ruling(reply, writes, programs, excused, spared, analysis.lingers)


def failed_closed(cause: str) -> Reply:
    """The answer under `--strict` to any fault of ours."""
    from controlplane.core.redaction import redact

    return Reply(
        "deny",
        f"controlplane refused this call: it could not be checked, and --strict is on. "
        f"{one_line(redact(cause), 500).rstrip('.')}. "
        "Write it more simply if you can, or else ask the user to run `controlplane doctor`.",
    )


def after_tool(scope: Scope, hook: Hook, task: TaskContext) -> Ruling:
    call = hook.call
    if call is None:
        return Ruling()
    pending = _recall(scope, hook, call) or _without_verdict(scope, hook, call)
    # A file tool that failed wrote nothing, whereas a command may fail half way.
    failed = call.command is None and any(event.failed for event in hook.events)
    writes = () if failed else tuple(pending.writes)
    CENSUS.touch(writes)
    brought = any(argv and argv[0] == "git" and not GIT_BRINGS.isdisjoint(argv) for argv in pending.commands)
    began = pending.began if call.command is not None and not brought and not pending.asked else None
    with _unless_broken():
        if pending.trials:
            from controlplane.guard.verdict import passes

            passes.note(scope.journal, hook, task.id, pending.trials, pending.began)
        own = pending.stashed if brought else writes
        authorship.note_call(scope.journal, hook.session, own, pending.mixed, began, pending.formats)
        authorship.note_made(scope.journal, hook.session, pending.made, hook.events)
        if any("[rejected]" in event.text for event in hook.events):
            from controlplane.guard.verdict import hazards

            hazards.note_rejected_push(scope, hook)
    if pending.asked:
        from controlplane.guard.verdict import decisions

        decisions.note_approval(scope, hook, pending.asked)
    return Ruling(Reply(), writes, tuple(map(tuple, pending.commands)), pending.excused)


def on_start(scope: Scope, hook: Hook) -> Reply:
    """Note what is uncommitted, remind the person of a pause, and tell them of new built-in rules."""
    from controlplane.guard.policy import announcing
    from controlplane.guard.verdict import overrides

    if hook.cause == "compact":
        return Reply()
    with _unless_broken():
        _take_baseline(scope, hook, wait=1)
    lines = [*overrides.lines(scope.home, scope.project.id), announcing.take_news(scope.home)]
    return Reply(notice="\n".join(f"controlplane: {line}" for line in lines if line))


def on_prompt(scope: Scope, task: TaskContext) -> None:
    """While the agent thinks, the worker finds the files of the rules that hold in every folder."""
    from controlplane.guard import watched

    for claim in watched.claims(scope.home, scope.project.id, scope.root, task):
        if claim.zone.root and claim.zone.telling_name(claim.zone.base):
            CENSUS.keep_current(claim.zone.base)
    CENSUS.touch(())


def rule_lines(scope: Scope, cwd: str) -> list[str]:
    """One line for each rule, those nearest `cwd` first."""
    policies = [compiled.load(scope.home, owner) for owner in (scope.project.id, PERSONAL)]
    here = os.path.relpath(os.path.realpath(cwd), scope.root).split("/")
    paths = sorted(
        (rule for policy in policies for rule in policy.paths),
        key=lambda rule: (rule.warn, _distance(rule, [name for name in here if name != "."])),
    )
    conduct = [rule for policy in policies for rule in policy.conduct]
    commands = [rule for policy in policies for rule in policy.commands]
    # The client shows the agent its instruction files anyway, so their rules are the first to be cut.
    flagged, adopted = [r for r in conduct if not r.file], [r for r in conduct if r.file]
    ordered: list[Rule] = [*paths, *commands, *flagged, *adopted]
    return [*map(_line, ordered)]


def _distance(rule: PathRule, here: list[str]) -> tuple[int, int]:
    """How many folders up from here the rule's own folder branches off, then how far down it goes."""
    pattern = patterns.parse(rule.pattern)
    if pattern.start != "root":
        return len(here) + 1, 0
    if not pattern.literal:
        return 0, 1  # it can match here as anywhere
    shared = len(os.path.commonprefix([list(pattern.literal), here]))  # noqa: RUF071 (lists of names)
    return 0 if shared == len(pattern.literal) else len(here) - shared, len(pattern.literal) - shared


def _line(rule: Rule) -> str:
    if isinstance(rule, ConductRule):
        return with_reason(rule.name + " (warns only)" * rule.warn, "" if rule.file else rule.words)
    if isinstance(rule, CommandRule):
        label = f"`{rule.command}` (do not run"
    else:
        label = f"{rule.pattern[1:]} (not sacred" if rule.is_exception else f"{rule.pattern} ({rule.mode}"
    label += f", {through}" if (through := differences.exceptions(rule)) else ""
    label += ", warns only)" if rule.warn else ")"
    return with_reason(label, rule.reason)


def _settle(situation: Situation, findings: list[Finding]) -> tuple[Reply, bool, str]:
    if not findings:
        return Reply(), False, ""
    from controlplane.guard.verdict import (
        decisions,  # few calls get here, and a cold verdict pays for each import
    )

    try:
        return decisions.settle(situation, findings)
    except JournalError:
        raise
    except Exception as error:  # a refusal does not depend on its being written down
        if all(each.warn for each in findings):
            raise
        faults.record_crash(situation.home, "the-guard", "The guard", error)
        return Reply("deny", f"controlplane refused this call. {judging.account(findings)}"), False, ""


def _writes(analysis: Analysis) -> tuple[str, ...]:
    known = (each for each in analysis.effects if each.action != Action.READ and not each.unknown)
    real = (each.path for each in known if not each.path.startswith("/dev/") and SOME not in each.path)
    return tuple(dict.fromkeys(real))[:MAX_WRITES]


def _take_baseline(scope: Scope, hook: Hook, wait: float) -> None:
    """In a large repository it is finished later, at the price of counting the first edits as not ours."""

    def take(timeout: float) -> bool:
        return authorship.take_baseline(scope.journal, hook.session, scope.root, timeout)

    if not take(wait) and scope.in_worker:
        scope.later(lambda: take(30))


def _key(hook: Hook, call: ToolCall) -> str:
    return ascii((hook.session, hook.agent, call.id))


def _remember(scope: Scope, hook: Hook, call: ToolCall, pending: _Pending) -> None:
    if not scope.in_worker:
        # Arguments may hold secrets, and only a program's name and git's subcommand are needed later.
        programs = [
            [word for word in argv if word == argv[0] or word in GIT_BRINGS] for argv in pending.commands
        ]
        body = pending._replace(commands=programs)._asdict()
        stored.keep_call(scope.journal, _key(hook, call), pending.began, body)
        return
    with _pending_lock:
        _pending[_key(hook, call)] = pending
        if len(_pending) > MAX_PENDING:
            del _pending[next(iter(_pending))]


def _recall(scope: Scope, hook: Hook, call: ToolCall) -> _Pending | None:
    with _pending_lock:
        pending = _pending.pop(_key(hook, call), None)
    if pending is None and (call.command is not None or call.files or call.mcp):
        with _unless_broken():
            body = stored.call(scope.journal, _key(hook, call))
            return _Pending(**body) if body else None
    return pending


def _without_verdict(scope: Scope, hook: Hook, call: ToolCall) -> _Pending:
    """The worker that gave the verdict is gone, or the call had nothing worth remembering."""
    analysis = Analysis()
    if call.command is not None or any(use.action != "read" for use in call.files):
        with suppress(Exception):  # recorded when the verdict met it
            given = Circumstances(hook.cwd, hook.env, str(scope.home.shfmt), reads_matter=False)
            analysis = judging.analyse(call, given)
    return _Pending(time.time(), _writes(analysis), [each.argv for each in analysis.invocations])


def _unless_broken() -> AbstractContextManager[None]:
    """A verdict does not depend on the journal. The dispatcher reports and mends a broken one."""
    return suppress(JournalError, OSError, ControlplaneError)
