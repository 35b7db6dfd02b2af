"""Which sacred files lie under a folder, found from the rules' side and without listing the tree."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from controlplane.guard.policy import patterns
from controlplane.guard.policy.census import CENSUS
from controlplane.guard.policy.zones import Listings, TooManyFilesError, Zone

SECONDS = 0.7
MAX_CHECKED = 1000  # folders in one verdict; the worker has checked the others lately
MIN_CHECKED = 20  # under each root
MAX_LANDMARKS = 200  # with more than these in a folder, the folder itself is the landmark


class Search:
    """One verdict's searches, which share its time. Each raises TooManyFilesError when that is up."""

    def __init__(self) -> None:
        self._listings = Listings(SECONDS)
        self._checked: set[str] = set()
        self._checks_left = MAX_CHECKED
        self.ran_out = False

    def files(self, zone: Zone, under: str, name: str = "*") -> Iterator[str]:
        """The sacred files at or under a path. Those with no `name` in their path may be left out."""
        start = zone.start(under)
        if start is None:
            return
        leads_there = any(map(patterns.matcher(name, zone.ignore_case), start.split("/")))
        glob = zone.telling_name(start) or ("" if leads_there else name)
        for place in self._named(start, glob, zone.ignore_case) if glob else [start]:
            yield from zone.files(place, self._listings)

    def landmarks(self, zones: Iterable[Zone], root: str, wanted: Sequence[str]) -> Iterator[str]:
        """See `Circumstances.landmarks`."""
        for zone in zones:
            if (start := zone.start(root)) is None:
                continue
            if glob := zone.telling_name(start):
                places = self._named(start, glob, zone.ignore_case)
            elif zone.covers_all(start) or not os.path.isdir(start):
                places = [start]
            else:
                places = list(islice(zone.files(start, self._listings), MAX_LANDMARKS + 1))
                places = places if len(places) <= MAX_LANDMARKS else [start]
            for place in places:
                yield from self.narrowed(place, wanted)

    def narrowed(self, place: str, wanted: Sequence[str]) -> list[str]:
        """A file, or a folder of which all counts, as landmarks for a walk that wants only some names."""
        if not os.path.isdir(place) or os.path.islink(place):
            is_wanted = not wanted or any(patterns.matcher(g, True)(os.path.basename(place)) for g in wanted)
            return [place] * is_wanted
        found = [path for glob in wanted for path in self._named(place, glob, True)]
        if not wanted or len(found) > MAX_LANDMARKS:
            return [*found[:MAX_LANDMARKS], f"{place.rstrip('/')}/"]
        return [place, *found]

    def _named(self, root: str, glob: str, ignore_case: bool) -> list[str]:
        if os.path.islink(root) or not os.path.isdir(root):
            return [root]
        if root not in self._checked:
            for count, may_stop in enumerate(CENSUS.check(root)):
                self._checks_left -= 1
                if may_stop and self._checks_left < 0 and count >= MIN_CHECKED:
                    CENSUS.keep_current(root)
                    break
                if time.monotonic() > self._listings.deadline():
                    CENSUS.keep_current(root)
                    self.ran_out = True
                    raise TooManyFilesError
            self._checked.add(root)
        return CENSUS.named(root, glob, ignore_case)
