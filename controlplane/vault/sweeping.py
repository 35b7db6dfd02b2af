"""A pass over all of a worktree's sacred files, in steps that can be spread over time."""

from __future__ import annotations

import os
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, islice, zip_longest

from controlplane.core.paths import within
from controlplane.guard.policy import zones
from controlplane.store.journal import vault as stored
from controlplane.store.journal.vault import FOLDER, Entry
from controlplane.vault import attribution, incidents
from controlplane.vault.examining import Examiner, Gap
from controlplane.vault.watch import BY_PRODUCT, NEAR_FILES, NEAR_FOLDERS, Watch, stamp_at

STEP = 200  # files
STEP_SECONDS = 0.02


class _OneLevel(zones.Listings):
    """Stops a search after one folder, so that it can pause however few files match."""

    def __init__(self) -> None:
        super().__init__(0)
        self.below: list[str] = []

    def of(self, folder: str) -> list[tuple[str, bool]]:
        found = zones.entries(folder)
        prefix = folder.rstrip("/")
        self.below += [f"{prefix}/{name}" for name, is_folder in found if is_folder and name != ".git"]
        return [each for each in found if not each[1]]


def sweep_for(watch: Watch, seconds: float) -> bool:
    """As much of a sweep as fits. True if that was all."""
    deadline = time.monotonic() + seconds
    return all(time.monotonic() < deadline for _ in Sweep(watch).steps())


class Sweep:
    def __init__(self, watch: Watch) -> None:
        self.watch = watch
        # For each rule, the first of its files, and of its folders, that were met.
        self._candidates: dict[tuple[bool, str], list[str]] = defaultdict(list)

    def steps(self) -> Iterator[None]:
        watch, began = self.watch, time.time()
        journal, tree = watch.journal, watch.tree
        new_rules = tree.rules != watch.rules
        if new_rules:
            stored.keep_tree(journal, tree._replace(rules=watch.rules, complete=False))
        found = self._search()
        for number, paths in enumerate(iter(lambda: list(islice(found, STEP)), [])):
            yield from self._examine(
                [path for path in paths if path and not stored.entry(journal, tree.id, path)]
            )
            if number == 0:
                self._choose_near()  # at once, since a hook's sweep may get no further
            yield
        yield from self.check_known(new_rules or not tree.complete)
        self._choose_near()
        if stored.tree(journal, watch.root).rules == watch.rules:
            stored.keep_tree(journal, tree._replace(rules=watch.rules, complete=True, swept_at=began))

    def check_known(self, new_rules: bool = False) -> Iterator[None]:
        watch, last = self.watch, ""
        while entries := stored.entries_after(watch.journal, watch.tree.id, last, STEP):
            last, examiner = entries[-1].path, Examiner(watch, 0)
            yield from self._examine(
                [each.path for each in entries if self._is_due(each, examiner, new_rules)]
            )
            yield
        while incidents.conclude(watch, STEP_SECONDS):
            yield

    def _search(self) -> Iterator[str]:
        """The rules take turns, so that a large tree does not hold up a single file. Empty if not new."""
        searches = [self._search_zone(claim.name, claim.zone) for claim in self.watch.claims]
        if searches:
            self._note("", self.watch.root, True)
            yield self.watch.root
        while searches:
            for search in list(searches):
                if (path := next(search, None)) is None:
                    searches.remove(search)
                else:
                    yield path

    def _search_zone(self, rule: str, zone: zones.Zone) -> Iterator[str]:
        listings, met = _OneLevel(), {self.watch.root}
        listings.below.append(zone.base)
        for place in listings.below:
            if place == self.watch.own_folder or BY_PRODUCT.search(place):
                continue
            files = list(zone.files(place, listings))
            parent = folder = os.path.dirname(files[0]) if files else place
            is_wanted = files or ((place == zone.base or zone.covers(place)) and os.path.isdir(place))
            # Outside the worktree, the folders above a rule are not ours to watch.
            while is_wanted and folder not in met and within(folder, zone.root or zone.base):
                met.add(folder)
                self._note(rule, folder, True)
                yield folder
                folder = os.path.dirname(folder)
            known = stored.stamps_in(self.watch.journal, self.watch.tree.id, parent, -1) if files[1:] else {}
            for file in files:
                self._note(rule, file, False)
                yield "" if file[len(parent) + 1 :] in known else file
            yield ""

    def _note(self, rule: str, path: str, is_folder: bool) -> None:
        if len(candidates := self._candidates[is_folder, rule]) < NEAR_FILES:
            candidates.append(path)

    def _is_due(self, entry: Entry, examiner: Examiner, new_rules: bool) -> bool:
        if entry.stamp != stamp_at(entry.path):
            # The next hook must still see that a near folder has changed, and look into it.
            return not (entry.kind == FOLDER and entry.near and os.path.isdir(entry.path))
        if entry.gap in ("", Gap.NO_ACCESS):
            return new_rules
        return new_rules or examiner.obstacle(entry) != entry.gap

    def _examine(self, paths: Iterable[str]) -> Iterator[None]:
        examiner = Examiner(self.watch, STEP_SECONDS)
        for path in paths:
            examiner.examine(path)
            if examiner.late:
                attribution.settle(examiner)
                yield
                examiner = Examiner(self.watch, STEP_SECONDS)
        if examiner.seen:
            attribution.settle(examiner)

    def _choose_near(self) -> None:
        """Each rule gets an equal share, and what it does not need goes to the others."""
        journal, tree = self.watch.journal, self.watch.tree.id
        chosen: set[str] = set()
        for of_folders, count in ((False, NEAR_FILES), (True, NEAR_FOLDERS)):
            groups = [paths for (is_folder, _), paths in self._candidates.items() if is_folder == of_folders]
            chosen.update(islice(dict.fromkeys(filter(None, chain(*zip_longest(*groups)))), count))
        near = {os.fsdecode(path) for path, _ in stored.near_stamps(journal, tree)}
        # What came after the search had passed, as by `undo`, keeps its place while there is room.
        chosen.update(sorted(near - chosen)[: max(NEAR_FILES - len(chosen), 0)])
        if near == chosen:
            return
        with journal.transaction(durable=False):
            # A change from before a file was near must not be laid to whichever call is running now.
            entries = filter(None, (stored.entry(journal, tree, path) for path in chosen - near))
            unchanged = [each.path for each in entries if each.stamp.rstrip(" ?") == stamp_at(each.path)]
            stored.set_near(journal, tree, near - chosen, False)
            stored.set_near(journal, tree, unchanged, True)
