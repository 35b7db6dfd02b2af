"""What the guard would make of a command, without running it or recording anything."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from controlplane.analysis.effects import Analysis
from controlplane.core.conduct import Act
from controlplane.core.home import Home
from controlplane.core.hooks import Hook, Moment, ToolCall
from controlplane.core.tasks import TaskContext
from controlplane.guard.policy import commands
from controlplane.guard.verdict import decisions, judging
from controlplane.guard.verdict.situation import Finding, Situation
from controlplane.store.journal.database import Journal
from controlplane.store.scope import Scope


def explain(
    home: Home,
    scope: Scope | None,
    command: str,
    cwd: str,
    env: Mapping[str, str],
    task: TaskContext | None = None,
    uncopied: Callable[[Situation, Analysis], list[Finding]] = lambda situation, analysis: [],
) -> dict[str, Any]:
    """As for a new session, which has no changes of its own, and rules from chat only with `task`.

    `verdict` is pass, warn, ask or deny; ask is a refusal where the client cannot put a question.
    `uncopied` gives what could not be copied before the call.
    """
    call = ToolCall("", "check", command)
    hook = Hook("cli", "", Moment.BEFORE_TOOL, "", cwd, can_ask=True, call=call, env=env)
    situation = Situation(home, scope.journal if scope else Journal(home), scope, hook, task or TaskContext())
    situation.explaining = True
    analysis, findings = verdict = judging.judge(situation, call)
    findings = [*findings, *uncopied(situation, analysis)]
    standing, waived = decisions.divide(situation, findings)
    outcome = "warn" if any(each.warn for each in findings) else "pass"
    if standing:
        outcome = "ask" if judging.may_ask(standing) else "deny"
    return {
        "verdict": outcome,
        "effects": [
            {
                "action": str(each.action),
                "path": each.path,
                "by": each.by,
                "tree": each.tree,
                "unknown": each.unknown,
                "discards_work": each.discards_work,
            }
            for each in dict.fromkeys([*analysis.effects, *analysis.unlisted])
        ],
        "actions": [
            {
                "action": str(each.act),
                "branch": each.branch.replace(commands.UNKNOWN, "…"),
                "names": list(each.names),
            }
            for each in analysis.deeds
            if each.act != Act.RUN
        ],
        "programs": [" ".join(each.argv).replace(commands.UNKNOWN, "…") for each in analysis.invocations],
        "findings": [_shown(each, each in waived) for each in dict.fromkeys(findings)],
        "fault": verdict.fault or None,
    }


def _shown(finding: Finding, waived: bool) -> dict[str, str]:
    state = "warn" if finding.warn else "waived" if waived else "locked" if finding.locked else "on"
    fields = ("rule", "path", "what", "why", "advice")
    return {**{name: getattr(finding, name) for name in fields}, "state": state}
