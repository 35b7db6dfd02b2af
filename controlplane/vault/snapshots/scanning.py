"""Finding how a worktree differs from its latest snapshot, and storing what is new."""

from __future__ import annotations

import os
import time
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

from controlplane.store.journal import snapshots as stored
from controlplane.store.journal.snapshots import FOLDER, Entry, Tree, Version
from controlplane.store.scope import ProjectScope
from controlplane.vault.snapshots import stat_index, versions
from controlplane.vault.snapshots.objects import Writer
from controlplane.vault.snapshots.selection import IGNORED_FILES, Selection
from controlplane.vault.snapshots.versions import Gap, kind_of, stamp_of

UNWATCHED = (Gap.REBUILT, Gap.CHECKOUT)  # what happens to these is no turn's change


class Difference(NamedTuple):
    path: str
    before: Version | None
    after: Version | None
    at: float  # by the filesystem's clock
    exact: bool  # else it happened then or earlier, as for a deletion


class _Above(NamedTuple):
    """What is known of the folder around a path."""

    at: float
    ignored: str = ""  # the outermost ignored folder
    quiet: bool = False  # it was not covered until now, so what is found in it need not be new
    crowded: bool = False


class Scan:
    """Goes down a level at a time, so it never looks through a link that has taken a folder's place."""

    def __init__(self, scope: ProjectScope, tree: Tree, selection: Selection, writer: Writer) -> None:
        self.entries: dict[str, Entry] = {}
        self.gone: set[str] = set()
        self.differences: list[Difference] = []
        self.too_large: list[str] = []  # newly so
        self._home, self._journal, self._tree = scope.home, scope.journal, tree
        self._selection, self._writer = selection, writer
        self._review = not tree.at or tree.rules != selection.rules  # judge every path again
        self._levels: dict[int, dict[str, bool]] = defaultdict(dict)  # False: not in its folder's listing
        self._above: dict[str, _Above] = {}
        self._known: dict[str, Entry | None] = {}

    def run(self) -> None:
        stirred = stat_index.stirred(self._home, self._journal, self._tree)
        if stirred is None:
            stat_index.path_of(self._home, self._tree).unlink(missing_ok=True)
        suspects = [*(stirred or ()), *self._stirred()]
        self._review |= stirred is None or any(path.endswith("/.gitignore") for path in suspects)
        for path in [self._tree.root] if self._review else suspects:
            self._levels[path.count("/")][path] = True
        while self._levels:
            self._level(self._levels.pop(min(self._levels)))

    def _stirred(self) -> list[str]:
        found = []
        for path, stamp in stored.watched(self._journal, self._tree.id):
            with suppress(OSError):
                if stamp_of(os.lstat(path)) == stamp:
                    continue
            found.append(os.fsdecode(path))
        return found

    def _level(self, paths: dict[str, bool]) -> None:
        now, seen = time.time(), {}
        for path in paths.keys() - self.gone:
            with suppress(OSError):  # in a folder that cannot be entered, all is taken to be as it was
                seen[path] = versions.look(path) if paths[path] else None
        self._selection.ask(path for path, found in seen.items() if found and self._is_in_doubt(path, found))
        for path, found in sorted(seen.items()):
            before = self._entry(path)
            if found:
                self._visit(path, before, found, now)
            elif before:
                self.gone.add(path)
                self._drop_inside(before, self._around(path).at)
                self._differs(path, before.version, None, self._around(path).at, exact=False)

    def _is_in_doubt(self, path: str, found: os.stat_result) -> bool:
        before = self._entry(path)
        if path == self._tree.root or self._around(path).ignored:
            return False
        is_judged = before and before.version.kind == kind_of(found) == FOLDER and not self._review
        is_judged = is_judged or (before and before.version.gap in UNWATCHED and not self._review)
        return not is_judged and self._selection.matters_if_ignored(path, found)

    def _visit(self, path: str, before: Entry | None, found: os.stat_result, now: float) -> None:
        above, was, selection = self._around(path), before and before.version, self._selection
        is_same_kind = was is not None and was.kind == kind_of(found)
        ignored = bool(above.ignored) or selection.is_ignored(path, bool(before and before.ignored))
        if was and is_same_kind and was.gap in (*UNWATCHED, Gap.CROWDED) and not self._review:
            gap = was.gap
        else:
            gap = Gap.CROWDED if above.crowded and not was else selection.gap(path, found, ignored)
        # A file that came with its folder, by a move, still has its old time.
        is_fresh = found.st_ctime > self._tree.at - versions.tick(found.st_ctime)
        at, stamp = found.st_ctime if is_fresh else above.at, versions.trusted_stamp(found, now)
        if gap:
            version = versions.uncopied(found, gap)
        elif kind_of(found) == FOLDER:
            quiet = above.quiet or bool(was and is_same_kind and was.gap)
            inside = _Above(at, above.ignored or (path if ignored else ""), quiet)
            version = versions.uncopied(found, self._enter(path, was if is_same_kind else None, inside))
        elif was and was.blob and before and before.stamp == stamp_of(found):
            version = was
        else:
            version = self._copy(path, found, was)
        if version.gap in (Gap.LARGE, Gap.CROWDED) and not (was and was.gap == version.gap):
            self.too_large.append(path)
        if before and version.gap != Gap.UNREADABLE and (version.kind != FOLDER or version.gap):
            self._drop_inside(before, None if version.kind == FOLDER else at)
        if (entry := Entry(path, version, "" if version.gap == Gap.FULL else stamp, ignored)) != before:
            self.entries[path] = entry
        is_untouched = before is not None and before.stamp == stamp_of(found)
        is_only_covered = was and was.gap and was == versions.uncopied(found, was.gap)
        has_only_logged = ignored and path.endswith(".log") and version.size >= (was.size if was else 0)
        if version != was and not (above.quiet or is_untouched or is_only_covered or has_only_logged):
            self._differs(path, was, version, at, exact=is_fresh and version.kind != FOLDER)

    def _copy(self, path: str, found: os.stat_result, was: Version | None) -> Version:
        if found.st_size > self._selection.room:
            return versions.uncopied(found, Gap.FULL)
        version = versions.copied(self._writer, path, found, was)
        self._selection.room -= version.size * (version != was)
        return version

    def _enter(self, folder: str, was: Version | None, inside: _Above) -> str:
        """Queue what is new or missing in a folder. Returns why it is left out, if it is."""
        try:
            with os.scandir(folder) as listing:
                is_inner = folder != self._tree.root  # a submodule's `.git` is a file, and goes with it
                entries = [each for each in listing if each.name != ".git" or (is_inner and each.is_file())]
            is_new = was is None or was.gap == Gap.CROWDED
            if inside.ignored and is_new and not self._selection.admits(inside.ignored, entries):
                return Gap.CROWDED
        except OSError:
            return Gap.UNREADABLE
        known = {each.path: each for each in stored.children(self._journal, self._tree.id, folder)}
        listed = {each.path for each in entries}
        self._above[folder] = inside._replace(crowded=bool(inside.ignored) and len(listed) > IGNORED_FILES)
        self._known |= dict.fromkeys(listed) | known
        level = self._levels[folder.count("/") + 1]
        level |= dict.fromkeys(listed if self._review else listed - known.keys(), True)
        level |= dict.fromkeys(known.keys() - listed, False)
        return ""

    def _drop_inside(self, before: Entry, at: float | None) -> None:
        """Without `at`, the files are still there, and only no longer covered."""
        if before.version.kind == FOLDER:
            for each in stored.under(self._journal, self._tree.id, before.path):
                self.gone.add(each.path)
                if at is not None:
                    self._differs(each.path, each.version, None, at, exact=False)

    def _differs(
        self, path: str, before: Version | None, after: Version | None, at: float, *, exact: bool
    ) -> None:
        both = [each for each in (before, after) if each]
        is_only_uncovered = len(both) == 2 and both[0][:2] == both[1][:2] and both[0].kind == FOLDER
        if self._tree.at and not is_only_uncovered and not all(each.gap in UNWATCHED for each in both):
            self.differences.append(Difference(path, before, after, at, exact))

    def _entry(self, path: str) -> Entry | None:
        if path not in self._known:
            self._known[path] = stored.entry(self._journal, self._tree.id, path)
        return self._known[path]

    def _around(self, path: str) -> _Above:
        folder = os.path.dirname(path)
        if folder not in self._above:
            entry = self._entry(folder) if path != self._tree.root else None
            self._above[folder] = _Above(time.time(), folder if entry and entry.ignored else "")
        return self._above[folder]
