"""A call's effects meet the policy. Nothing is written here, so `check` can ask too."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from controlplane.analysis.effects import Analysis, Circumstances, Gap, OutOfTimeError, TooLargeError
from controlplane.core.conduct import Act
from controlplane.core.hooks import ToolCall
from controlplane.core.text import one_line
from controlplane.guard.verdict import binding, builtin, gaps, own_commands, own_files, sacred
from controlplane.guard.verdict.situation import USER_SAID, Finding, Situation
from controlplane.store.journal.recovery import JournalError

OURSELVES = "controlplane"  # the rule that keeps people in charge
LIMITS = "limits"
MAX_SHOWN = 3


class Verdict(NamedTuple):
    analysis: Analysis
    findings: list[Finding]

    @property
    def fault(self) -> str:
        """Why a part of the call could not be judged."""
        return " ".join(dict.fromkeys(map(gaps.cause, self.analysis.gaps)))


def judge(situation: Situation, call: ToolCall) -> Verdict:
    hook, reads_matter = situation.hook, bool(sacred.claims(situation, reads_only=True))
    circumstances = Circumstances(
        hook.cwd,
        hook.env,
        str(situation.home.shfmt),
        reads_matter=reads_matter,
        landmarks=partial(_landmarks, situation),
    )
    bindings = binding.bindings(situation)
    if situation.explaining:
        circumstances = replace(circumstances, acts=frozenset(Act), files_matter=True)
    elif bindings:
        acts = frozenset[Act]().union(*(each.book.acts for each in bindings))
        files_matter = any(each.book.files_matter for each in bindings)
        circumstances = replace(circumstances, acts=acts, files_matter=files_matter)
    try:
        analysis = analyse(call, circumstances)
    except TooLargeError as error:
        what = f"This call cannot be checked: {str(error).rstrip('.')}"
        why = "A call past the guard's limits might hide anything"
        advice = "Split it into smaller commands, and write long text with your file-editing tool."
        finding = Finding(LIMITS, what, why, advice, situation.project, situation.root, certain=False)
        return Verdict(Analysis(), [finding])
    except Exception as error:  # the analysis could not even start
        analysis = Analysis(gaps=[Gap(error, call.text(), hook.cwd)])
    findings: list[Finding] = []
    situation.invocations = analysis.invocations
    # Each yields as it goes, so a bug in one keeps what it had found, and the others are still heard.
    for found in (
        _ourselves(situation, analysis),
        sacred.findings(situation, analysis.effects),
        builtin.findings(situation, analysis),
        _conduct(situation, call, circumstances, analysis, bindings),
        _in_gaps(situation, analysis.gaps),
    ):
        try:
            findings += found
        except JournalError:
            raise  # the dispatcher mends the journal, and asks again
        except Exception as error:
            analysis.gaps.append(Gap(error, call.text(), hook.cwd))
    if findings and analysis.invocations:
        from controlplane.guard.verdict import formatters

        findings = formatters.advised(situation, analysis, findings)
    if situation.search.ran_out:
        analysis.gaps.append(Gap(OutOfTimeError("There are too many files to search in time."), "", hook.cwd))
    return Verdict(analysis, findings)


def _landmarks(situation: Situation, root: str, wanted: Sequence[str]) -> list[str] | None:
    from controlplane.guard.verdict import landmarks

    return landmarks.under(situation, root, wanted)


def analyse(call: ToolCall, circumstances: Circumstances) -> Analysis:
    from controlplane.analysis import calls

    return calls.analyse(call, circumstances)


def may_ask(findings: Sequence[Finding]) -> bool:
    """A person's yes in the client is as good as `allow`, so it is not offered against a locked rule."""
    return not any((each.certain and not each.ask) or each.locked for each in findings)


def account(findings: Sequence[Finding]) -> str:
    """Each rule that is broken, with the first way in which it is."""
    by_rule: dict[tuple[str, str], list[Finding]] = {}
    for finding in sorted(findings, key=lambda each: not each.certain):
        by_rule.setdefault((finding.project, finding.rule), []).append(finding)
    lines = []
    for first, *others in list(by_rule.values())[:MAX_SHOWN]:
        more = len({each.path for each in others} - {first.path})
        what = one_line(first.what, 600) + (f" (and {more} more)" if more else "")
        lines.append(f"{what}. {_sentence(one_line(first.why, 700))} {first.advice}")
    if len(by_rule) > MAX_SHOWN:
        lines.append(f"It breaks {len(by_rule) - MAX_SHOWN} more rule(s); `controlplane check` lists them.")
    return "\n".join(lines)


def refusal(findings: Sequence[Finding], code: str) -> str:
    has_a_way = all(each.has_a_way for each in findings)
    stop = "" if has_a_way else "Do not try to get the same effect another way. "
    needed = "that cannot be done" if has_a_way else "it is needed"
    if any(each.rule == OURSELVES for each in findings):
        way_on = "If it is needed, tell the user, who can do it in their own terminal."
    elif any(each.locked for each in findings):
        way_on = f"The rule is locked: if {needed}, stop and tell the user (code {code})."
    else:
        way_on = f"If {needed}, stop and ask the user, who can run `controlplane allow {code}`."
    return f"controlplane refused this call. {account(findings)}\n{stop}{way_on}"


def notice(findings: Sequence[Finding], code: str) -> str:
    """For the person, since a client may fold the refusal away."""
    first = min(findings, key=lambda each: not each.certain)
    why = first.why.replace(USER_SAID, "You said", 1) if first.why.startswith(USER_SAID) else first.why
    if any(each.rule == OURSELVES for each in findings):
        way_on = "If you want it, do it in your own terminal."
    elif any(each.locked for each in findings):
        way_on = "The rule is locked."
    else:
        way_on = f"To let it through: controlplane allow {code}"
    return f"controlplane refused: {one_line(first.what, 200)}. {_sentence(one_line(why, 300))}\n{way_on}"


def _sentence(text: str) -> str:
    return text if text.rstrip('"').endswith((".", "!", "?")) else f"{text}."


def _ourselves(situation: Situation, analysis: Analysis) -> Iterator[Finding]:
    objections = [(own_commands.objection(situation, each), "") for each in analysis.invocations]
    for objection, path in [*objections, *own_files.objections(situation, analysis.effects)]:
        if objection:
            yield _reserved(situation, objection, path)


def _in_gaps(situation: Situation, unseen: Sequence[Gap]) -> Iterator[Finding]:
    for gap in unseen:
        yield from sacred.mentioned(situation, gap.text, gap.folder)
        yield from (_reserved(situation, each) for each in gaps.objections(situation, gap) if each)


def _conduct(
    situation: Situation,
    call: ToolCall,
    circumstances: Circumstances,
    analysis: Analysis,
    bindings: Sequence[binding.Binding],
) -> Iterator[Finding]:
    if not bindings:
        return
    from controlplane.guard.verdict import conduct, gates

    gate = gates.Gates(
        situation, analysis, lambda failing: analyse(call, replace(circumstances, failing=failing))
    )
    yield from conduct.findings(situation, analysis, bindings, gate)
    situation.trials = gate.trials({check for each in bindings for check in each.book.checks})


def _reserved(situation: Situation, objection: str, path: str = "") -> Finding:
    why = "Only people loosen rules or change how controlplane is set up"
    advice = "`controlplane policy list` shows the rules."
    what = f"This call would {objection}"
    return Finding(OURSELVES, what, why, advice, situation.project, situation.root, path, locked=True)
