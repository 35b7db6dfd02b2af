"""Changes of files against a scope: "only edit this", "not the tests", "nothing yet"."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cache, cached_property
from itertools import islice
from pathlib import Path

from controlplane.analysis.effects import Action, Analysis, Effect
from controlplane.core import git, scratch
from controlplane.core.conduct import ConductRule
from controlplane.core.paths import within
from controlplane.guard.policy.zones import TooManyFilesError, Zone
from controlplane.guard.verdict.binding import Binding, Book, was_asked_for, zones_of
from controlplane.guard.verdict.sacred import SPELL_IT_OUT
from controlplane.guard.verdict.situation import Finding, Place, Situation

MAX_FINDINGS = 50
# These make only folders, or reports.
_NO_EDITORS = ("mkdir", "git worktree", "pytest", "coverage")


class Changes:
    """What a call changes of the repositories' own files."""

    def __init__(self, situation: Situation, analysis: Analysis) -> None:
        self.situation, self.analysis = situation, analysis
        self._is_kept = cache(_is_kept)

    @cached_property
    def by_place(self) -> dict[Place, list[Effect]]:
        found: dict[Place, list[Effect]] = {}
        for effect in self.analysis.effects:
            if effect.action != Action.READ and (place := self.situation.place_of(effect.path)):
                found.setdefault(place, []).append(effect)
        return found

    def concerning(self, book: Book) -> list[ConductRule]:
        """The rules on edits that are worth a closer look."""
        placed = self.by_place.items() if book.signs else ()
        effects = [(root, effect) for (_, root), listed in placed for effect in listed]
        wide = [(root, each) for root, each in effects if each.tree or each.unknown]
        if any(each.path == root or self.is_edit(root, each, each.path) for root, each in wide):
            return [rule for rule, _ in book.signs]
        text = "\n".join(each.path[len(root) :] for root, each in effects).lower()
        return [rule for rule, signs in book.signs if effects and any(map(text.__contains__, signs))]

    def is_edit(self, root: str, effect: Effect, path: str) -> bool:
        """Scratch files, caches and build output are exempt, as is what the call makes and removes again."""
        name = path[len(root) + 1 :]
        if within(name, ".git") or effect.by.endswith(_NO_EDITORS):
            return False
        if (part := scratch.scratch_part(name)) and not self._is_kept(root, part):
            return False
        if effect.action == Action.CREATE and not os.path.lexists(path):
            return path not in self.analysis.passing and git.ask(root, "check-ignore", "--", name) is None
        return True

    def findings(
        self, binding: Binding, rule: ConductRule, root: str, effects: Sequence[Effect]
    ) -> Iterator[Finding]:
        zones = zones_of(root, rule.targets, rule.excepted)
        if rule.excepted:
            advice = "Keep to the files that are in scope, and say what else would have to change."
        else:
            advice = "Say what you would change, and wait. Scratch files can go in the temporary folder."
            advice = "Leave those files as they are: you may read them." if rule.targets else advice
        victims = ((each, self._victim(rule, zones, root, each)) for each in effects)
        for effect, victim in islice((pair for pair in victims if pair[1]), MAX_FINDINGS):
            found = binding.finding(rule, self.situation.act(effect, victim), advice, root, victim)
            found = found._replace(covers=lambda path: any(zone.covers(path) for zone in zones))
            yield found._replace(advice=SPELL_IT_OUT, certain=False) if effect.unknown else found

    def _victim(self, rule: ConductRule, zones: Sequence[Zone], root: str, effect: Effect) -> str:
        def counts(file: str) -> bool:
            name = file[len(root) + 1 :]
            is_open = was_asked_for(rule, self.situation.task.asked, name)
            return not is_open and within(name, rule.folder or name) and self.is_edit(root, effect, file)

        path = effect.path
        if not (effect.tree or effect.unknown) or not os.path.isdir(path):
            return path if any(zone.covers(path) for zone in zones) and counts(path) else ""
        if path != root and not self.is_edit(root, effect, path):
            return ""
        files = (file for zone in zones for file in self.situation.search.files(zone, path, effect.name))
        try:
            for file in files:
                is_named = effect.name == "*" or fnmatchcase(os.path.basename(file), effect.name)
                if is_named and counts(file):
                    return file
        except TooManyFilesError:
            pass  # a folder that large, with nothing of the scope near its top, is not the project's source
        return ""


def _is_kept(root: str, name: str) -> bool:
    """Whether git tracks something there. A line of .gitignore usually saves starting it."""
    with suppress(OSError):
        lines = {line.rstrip(b"/") for line in Path(root, ".gitignore").read_bytes().split()}
        if not lines.isdisjoint(map(os.fsencode, (f"/{name}", os.path.basename(name)))):
            return False
    return git.ask(root, "ls-files", "--", f":(literal){name}") != ""
