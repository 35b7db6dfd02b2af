"""Effects against the rules on paths."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from controlplane.analysis.effects import Action, Effect
from controlplane.analysis.values import known
from controlplane.core import git, worktrees
from controlplane.core.neutral import quoted, with_reason
from controlplane.core.paths import within
from controlplane.core.tasks import Mode, TaskContext
from controlplane.guard.policy import differences, zones
from controlplane.guard.policy.model import PathRule
from controlplane.guard.policy.zones import TooManyFilesError, Zone
from controlplane.guard.verdict import authorship, exceptions
from controlplane.guard.verdict.situation import USER_SAID, Finding, Situation

MAX_FINDINGS = 50  # for each rule
MAX_WORDS = 20_000
# Tools make these again, so one that is too large to search is not worth a question.
REBUILT = {"node_modules", ".venv", "venv", "target", "build", "dist", ".next", ".tox", ".cache", "vendor"}

FORBIDS = {
    Mode.READ_ONLY: {Action.CREATE, Action.MODIFY, Action.DELETE},
    Mode.ADD_ONLY: {Action.MODIFY, Action.DELETE},
    Mode.NO_DELETE: {Action.DELETE},
    Mode.NO_ACCESS: set(Action),
}
ADVICE = {
    Mode.READ_ONLY: "Leave it as it is: you may read it, or work on a copy somewhere else.",
    Mode.ADD_ONLY: "Add a new file instead: only the files that this task added may be changed.",
    Mode.NO_DELETE: "Change it in place, or leave it out of the deletion or move.",
    Mode.NO_ACCESS: "Go on without its content, and leave it out of searches and copies.",
}
SPELL_IT_OUT = "Spell the path out, so that it can be checked."


class Claim(NamedTuple):
    """A zone, and whose rule it comes from."""

    zone: Zone
    project: str
    personal: bool = False
    typed: bool = False  # in chat; the rule's reason is then the person's words

    @property
    def name(self) -> str:
        return rule_name(self.zone.rule, personal=self.personal, typed=self.typed)


def rule_name(rule: PathRule, *, personal: bool = False, typed: bool = False) -> str:
    return f"{'chat: ' if typed else 'personal: ' if personal else ''}{rule.pattern}"


def typed_rules(task: TaskContext) -> tuple[PathRule, ...]:
    return tuple(
        PathRule(
            f"/{rule.pattern}" if rule.outside and rule.pattern[:1] == "/" else rule.pattern,
            rule.mode,
            rule.words,
        )
        for rule in task.rules
    )


def claims(situation: Situation, *, reads_only: bool = False) -> list[Claim]:
    """Every rule that is known on this machine, in every worktree in which it holds."""

    def matter(rules: Sequence[PathRule]) -> bool:
        return any(rule.mode == Mode.NO_ACCESS or not reads_only for rule in rules)

    found: list[Claim] = []
    for project in situation.projects:
        typed = typed_rules(situation.task) if project.id == situation.project else ()
        for rules, is_typed in ((situation.policy(project.id).paths, False), (typed, True)):
            if matter(rules):
                laid = zones.lay(rules, situation.roots(project), situation.user_home)
                found += [Claim(zone, project.id, typed=is_typed) for zone in laid]
    if matter(situation.personal.paths):
        roots = [place.root for place in situation.places()]
        laid = zones.lay(situation.personal.paths, roots, situation.user_home)
        found += [Claim(zone, situation.project, personal=True) for zone in laid]
    return found


def findings(situation: Situation, effects: Sequence[Effect]) -> Iterator[Finding]:
    reads_only = all(effect.action == Action.READ for effect in effects)
    created = {effect.path for effect in effects if effect.action == Action.CREATE and not effect.unknown}
    for claim in claims(situation, reads_only=reads_only) if effects else ():
        zone, count = claim.zone, 0
        forbidden = FORBIDS[zone.rule.mode]
        for effect in effects:
            if zone.rule.except_commands and exceptions.is_through(zone.rule, effect, situation.invocations):
                continue
            if effect.action in forbidden and count < MAX_FINDINGS:
                if finding := _judge(situation, claim, effect, created):
                    count += 1
                    yield finding
            elif zone.rule.mode == Mode.ADD_ONLY and effect.action == Action.CREATE:
                situation.additions += [effect.path] if _is_addition(zone, effect) else []


def spared(situation: Situation) -> list[str]:
    """The rules that let one of the call's commands through, whatever it turns out to write."""
    policies = (situation.policy(situation.project), situation.personal)
    return [
        rule_name(rule, personal=policy is policies[1])
        for policy in policies
        for rule in policy.paths
        if rule.except_commands and exceptions.may_write(rule, situation.invocations)
    ]


def mentioned(situation: Situation, text: str, folder: str) -> Iterator[Finding]:
    """For a part of a call that could not be analysed: the sacred paths that it names."""
    words = list(dict.fromkeys(re.findall(r"[^\s'\"`;|&<>(){},=:\0]+", text)))[:MAX_WORDS]
    found = claims(situation) if words else []
    folder = folder if known(folder) else situation.hook.cwd
    for word in words if found else ():
        spelled = re.sub(r"^(~|\$HOME)(?=/|$)", lambda _: situation.user_home, word[:1000])
        path = os.path.realpath(os.path.join(folder, spelled.rstrip("*")))
        for claim in found:
            zone = claim.zone
            leads_there = zone.root and zone.is_reached_through(path) and not within(zone.root, path)
            # In a sacred folder every word would pass for a sacred path.
            if leads_there or (zone.covers(path) and ("/" in word or "." in word or os.path.lexists(path))):
                what = f"A part of this call could not be analysed, and it mentions {situation.shown(path)}"
                advice = "Write it as simpler, separate commands."
                yield _finding(claim, what, path)._replace(advice=advice, certain=False)


def _is_addition(zone: Zone, effect: Effect) -> bool:
    return not effect.unknown and zone.covers(effect.path) and not os.path.lexists(effect.path)


def _judge(situation: Situation, claim: Claim, effect: Effect, created: set[str]) -> Finding | None:
    try:
        victim = next(_victims(situation, claim.zone, effect, created), None)
    except TooManyFilesError:
        situation.search.ran_out = True
        if _differ_in_ending(claim.zone, effect):
            return None
        if os.path.basename(effect.path) in REBUILT:
            return None
        what = f"{situation.act(effect)}, where there are too many files to search for sacred ones"
        advice = SPELL_IT_OUT if effect.unknown else "Name smaller folders."
        return _finding(claim, what, effect.path)._replace(advice=advice, certain=False)
    if victim is None:
        return None
    finding = _finding(claim, situation.act(effect, victim), victim if effect.unknown else effect.path)
    return finding._replace(advice=SPELL_IT_OUT, certain=False) if effect.unknown else finding


def _differ_in_ending(zone: Zone, effect: Effect) -> bool:
    """As `*.pyc` and `*.pem` do, so that no file is both."""
    ours, theirs = (re.split(r"[*?\]]", glob)[-1] for glob in ("".join(zone.globs[-1:]), effect.name))
    return not (effect.tree or ours.endswith(theirs) or theirs.endswith(ours))


def _victims(situation: Situation, zone: Zone, effect: Effect, created: set[str]) -> Iterator[str]:
    """The sacred paths that an effect harms, or, if its target is unknown, may harm."""
    path = effect.path
    if effect.unknown and effect.action == Action.READ:
        return
    if effect.action == Action.CREATE:
        yield from [path] if zone.covers(path) else []
        return
    is_link = not effect.unknown and effect.action != Action.READ and zone.is_reached_through(path)
    is_link = is_link and os.path.islink(path)
    adds = zone.rule.mode == Mode.ADD_ONLY
    if not (effect.tree or effect.unknown or is_link):
        candidates: Iterator[str] = iter([path] if zone.covers(path) else [])
    elif zone.root and effect.action == Action.DELETE and not effect.unknown and within(zone.root, path):
        candidates = _lost_with_worktree(situation, zone, path)
    else:
        candidates = situation.search.files(zone, path, effect.name)
    for candidate in candidates:
        if effect.unknown and not _may_be_named(candidate, effect):
            continue
        is_passing = candidate in created and not os.path.lexists(candidate)
        if not is_passing and not (adds and _is_own(situation, candidate)):
            yield candidate
    if effect.tree and not (adds or effect.unknown) and os.path.isdir(path) and zone.covers(path):
        yield path


def _may_be_named(file: str, effect: Effect) -> bool:
    names = file[len(effect.path) :].split("/")[1:] or [os.path.basename(file)]
    return any(fnmatchcase(name, effect.name) for name in (names if effect.tree else names[-1:]))


def _is_own(situation: Situation, path: str) -> bool:
    if not os.path.lexists(path) or (os.path.isdir(path) and not zones.entries(path)):
        return True
    own = authorship.is_own_addition(situation.journal, situation.hook.session, situation.task.id, path)
    situation.additions += [path] if own else []
    return own


def _lost_with_worktree(situation: Situation, zone: Zone, path: str) -> Iterator[str]:
    """Git can make a linked worktree again, so only what it has no copy of counts."""
    tree = worktrees.at(zone.root)
    linked = tree and tree.git_dir != tree.common_dir and not within(tree.common_dir, path)
    status = git.uncommitted(zone.root, 1) if linked else None
    if status is None:
        yield from situation.search.files(zone, path)
        return
    for name in status:
        found = situation.search.files(zone, f"{zone.root}/{name}")
        yield from (file for file in found if within(file, path) and os.path.realpath(file) == file)


def _finding(claim: Claim, what: str, path: str) -> Finding:
    rule = claim.zone.rule
    if claim.typed:
        why = f"{USER_SAID}: {quoted(rule.reason, 600)}"
    else:
        why = with_reason(f"{'Personal rule' if claim.personal else 'Rule'} {rule.label}", rule.reason)
    return Finding(
        claim.name,
        what,
        why,
        f"Do not change it, {through}." if (through := differences.exceptions(rule)) else ADVICE[rule.mode],
        project=claim.project,
        root=claim.zone.root,
        path=path,
        warn=rule.warn,
        locked=rule.locked,
        personal=claim.personal,
        ask=rule.ask,
        covers=claim.zone.covers,
    )
