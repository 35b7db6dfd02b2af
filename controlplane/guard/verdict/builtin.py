"""The rules that need no setting up, and the rules on commands."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from itertools import islice

from controlplane.analysis.effects import Action, Analysis, Effect, Invocation
from controlplane.core import git, worktrees
from controlplane.core.neutral import with_reason
from controlplane.core.paths import within
from controlplane.core.text import one_line
from controlplane.guard.policy import commands, zones
from controlplane.guard.policy.model import BUILTINS, LOCKED, OFF, CommandRule, builtin_state
from controlplane.guard.verdict import authorship, history
from controlplane.guard.verdict.sacred import SPELL_IT_OUT
from controlplane.guard.verdict.situation import Finding, Place, Situation

MAX_DISCARDS = 20

_NAME_IT = "Name only the files that must go, and check that every variable in the path is set."
ADVICE = {
    "delete-home": _NAME_IT,
    "delete-root": _NAME_IT,
    "delete-repository": _NAME_IT,
    "delete-git": "Use git's own commands to repair or reset the repository.",
    "discard-work": "Keep that work: commit or stash it, or name only the files that you changed yourself.",
}

# A built-in rule's name, where it is broken, by what, and at which path.
_Breach = tuple[str, Place | None, str, str]


def findings(situation: Situation, analysis: Analysis) -> Iterator[Finding]:
    deletions = [each for each in analysis.effects if each.action == Action.DELETE and not each.unknown]
    breaches = list(_discards(situation, analysis.effects))
    if deletions:
        breaches[:0] = [*_system(situation, deletions), *_repositories(situation, deletions)]
    breaches += _histories(situation, analysis.effects)
    guessed = {each.path for each in analysis.effects if each.discards_work and each.unknown}
    guessed -= {each.path for each in analysis.effects if each.discards_work and not each.unknown}
    for name, place, what, path in breaches:
        project, root = place or (situation.project, situation.root)
        state = builtin_state(name, situation.policy(project), situation.personal)
        if state != OFF:
            why = f"Built-in rule {name}: no {BUILTINS[name]}"
            certain = name != "discard-work" or path not in guessed
            advice = ADVICE[name] if certain else SPELL_IT_OUT
            yield Finding(name, what, why, advice, project, root, path, certain, locked=state == LOCKED)
    if analysis.hazards or any("push" in each.argv for each in analysis.invocations):
        from controlplane.guard.verdict import hazards

        yield from hazards.findings(situation, analysis)
    yield from _commands(situation, analysis.invocations)


def _system(situation: Situation, deletions: Sequence[Effect]) -> Iterator[_Breach]:
    home = situation.user_home
    for effect in deletions:
        if effect.tree and os.path.dirname(effect.path) == "/" and os.path.isdir(effect.path):
            is_known = any(place.root == effect.path for place in situation.places())
            if effect.path != home and not is_known:
                yield "delete-root", None, situation.act(effect), effect.path
        if effect.tree and within(home, effect.path):
            yield "delete-home", None, situation.act(effect, home), home
    if _empties(situation, deletions, home):
        yield "delete-home", None, f"This call would delete everything in {home}", home


def _empties(situation: Situation, deletions: Sequence[Effect], folder: str) -> bool:
    """As `rm -rf folder/*` does. Naming a small folder's only file or two is not that."""
    inside = [effect for effect in deletions if os.path.dirname(effect.path) == folder]
    if not any(effect.tree for effect in inside) or (len(inside) < 3 and "*" not in situation.command):
        return False
    visible = {f"{folder}/{name}" for name, _ in zones.entries(folder) if not name.startswith(".")}
    return bool(visible) and visible <= {effect.path for effect in inside}


def _repositories(situation: Situation, deletions: Sequence[Effect]) -> Iterator[_Breach]:
    for place in situation.places():
        tree = worktrees.at(place.root)
        if tree is None:
            continue
        for effect in deletions:
            if effect.tree and within(place.root, effect.path):
                if tree.git_dir == tree.common_dir or within(tree.common_dir, effect.path):
                    yield "delete-repository", place, situation.act(effect, place.root), place.root
                elif lost := _unsaved(situation, tree):
                    yield "discard-work", place, f"{situation.act(effect)}, which holds {lost}", place.root
        if _empties(situation, deletions, place.root):
            yield "delete-repository", place, f"This call would delete everything in {place.root}", place.root


def _histories(situation: Situation, effects: Sequence[Effect]) -> Iterator[_Breach]:
    near = [e for e in effects if e.action == Action.DELETE or ".git/" in e.path]
    for place in situation.places() if near else ():
        if tree := worktrees.at(place.root):
            inner = [effect for effect in near if not within(place.root, effect.path)]
            for effect in islice(history.losses(tree, inner), MAX_DISCARDS):
                yield "delete-git", place, situation.act(effect), effect.path


def _unsaved(situation: Situation, tree: worktrees.Worktree) -> str:
    """What would be lost with a linked worktree, in words."""
    status = git.uncommitted(tree.root, 1)
    if status is None:
        return "files about which git did not answer"
    for name, state in status.items():
        path = f"{tree.root}/{name}"
        if state != "!!" and os.path.lexists(path) and not _is_own(situation, tree.root, path):
            return f"uncommitted work in {name}"
    if not tree.branch() and git.ask(tree.root, "for-each-ref", "--count=1", "--contains", "HEAD") == "":
        return "commits that are on no branch"
    return ""


def _discards(situation: Situation, effects: Sequence[Effect]) -> Iterator[_Breach]:
    count = 0
    for effect in effects:
        place = situation.place_of(effect.path) if effect.discards_work and count < MAX_DISCARDS else None
        if place and not _is_own(situation, place.root, effect.path):
            count += 1
            verb = "might" if effect.unknown else "would"
            what = f"`{effect.by}` {verb} discard uncommitted work in {situation.shown(effect.path)}"
            yield "discard-work", place, what, effect.path


def _is_own(situation: Situation, root: str, path: str) -> bool:
    return authorship.is_own_change(situation.journal, situation.hook.session, root, path)


def _commands(situation: Situation, invocations: Sequence[Invocation]) -> Iterator[Finding]:
    for project in situation.projects if invocations else ():
        for rule in situation.policy(project.id).commands:
            for invocation, finding in _run_against(rule, invocations):
                place = situation.place_of(invocation.folder)
                if project.id == situation.project or (place and place.project == project.id):
                    root = place.root if place and place.project == project.id else situation.root
                    yield finding._replace(project=project.id, root=root)
    for rule in situation.personal.commands:
        for _, finding in _run_against(rule, invocations):
            name = f"personal: {rule.command}"
            yield finding._replace(rule=name, project=situation.project, root=situation.root, personal=True)


def _run_against(
    rule: CommandRule, invocations: Sequence[Invocation]
) -> Iterator[tuple[Invocation, Finding]]:
    for invocation in invocations:
        if commands.matches(rule.command, invocation.argv, guessing=True):
            certain = commands.matches(rule.command, invocation.argv)
            line = one_line(" ".join(invocation.argv).replace(commands.UNKNOWN, "…"), 120)
            why = with_reason(f"Rule {rule.label}", rule.reason)
            advice = "Leave this command to a person." if certain else "Spell its arguments out."
            what = f"This call would run `{line}`"
            yield (
                invocation,
                Finding(
                    rule.command,
                    what,
                    why,
                    advice,
                    certain=certain,
                    warn=rule.warn,
                    locked=rule.locked,
                    ask=rule.ask,
                ),
            )
