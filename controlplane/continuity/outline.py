"""The outline of a plan in Markdown, and which of its items are steps to be carried out."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache

MAX_ITEMS = 200
_BOLD, _NUMBERED, _BULLET = 7, 8, 9  # depths, below those of the headings
_FENCE = re.compile(r"\s*(?:```|~~~)")
_ITEM = re.compile(r"(#{1,6}) +(.*)|(\*\*[^*]*\d[^*]*\*\*.*)|(\d+[.)] +.*)|[-*] +(?:\[([ xX])\] +)?(.*)")
_LABEL = re.compile(r"(?i)(?:(step|phase|task|part|stage|commit|change|fix) +(\d{1,3})\b|(\d{1,3})[.):] )")
_WORK = re.compile(r"(?i)\b(?:steps?|changes?|implementation|approach|tasks|plan|fix(?:es)?|to ?do|work)\b")
_BACKGROUND = re.compile(
    r"(?i)(?:context|background|summary|overview|problem|goals?|non-goals|assumptions|risks|notes"
    r"|out of scope|root cause|open questions)\b"
)
CHECKING = re.compile(r"(?i)(?:verif|validat|test plan|testing)")


@dataclass
class Item:
    title: str
    depth: int
    parent: int | None  # the place of the item above it
    text: str = ""  # all that is written under it, with its own line
    is_step: bool = False
    ticked: bool = False
    noun: str = ""  # what the plan calls it: "step 3", "phase 2"
    number: str = ""


@lru_cache(maxsize=16)
def of(plan: str) -> tuple[Item, ...]:
    """Headings and numbered lines. Bullets count only in a plan that numbers nothing."""
    items = _items(plan, bullets=False)
    if not any(item.number for item in items):
        items = _items(plan, bullets=True)
    for item in _steps(items):
        item.is_step = True
    return tuple(items)


def ancestors(items: tuple[Item, ...] | list[Item], item: Item) -> list[Item]:
    """The nearest first."""
    return [] if item.parent is None else [items[item.parent], *ancestors(items, items[item.parent])]


def _items(plan: str, bullets: bool) -> list[Item]:
    items: list[Item] = []
    lines = plan.splitlines()
    unclosed: list[tuple[int, int]] = []  # each item's place, and its first line
    fenced = False
    for row, line in enumerate(lines):
        fenced ^= bool(_FENCE.match(line))
        item = None if fenced or len(items) == MAX_ITEMS else _item(line, bullets)
        while item and unclosed and items[unclosed[-1][0]].depth >= item.depth:
            place, first = unclosed.pop()
            items[place].text = "\n".join(lines[first:row]).strip()
        if item:
            item.parent = unclosed[-1][0] if unclosed else None
            unclosed.append((len(items), row))
            items.append(item)
    for place, first in unclosed:
        items[place].text = "\n".join(lines[first:]).strip()
    return items


def _item(line: str, bullets: bool) -> Item | None:
    if not (found := _ITEM.match(line)):
        return None
    hashes, heading, bold, numbered, box, bullet = found.groups()
    title = re.sub(r"[`*]", "", heading or bold or numbered or bullet or "").strip()
    label = _LABEL.match(title)
    if not title or (bold and not label) or (bullet and not (bullets or box)):
        return None
    item = Item(title, len(hashes) if hashes else _BOLD if bold else _NUMBERED if numbered else _BULLET, None)
    item.ticked = box in ("x", "X")
    if label:
        item.noun, item.number = (label[1] or "step").lower(), label[2] or label[3]
    return item


def _steps(items: list[Item]) -> list[Item]:
    """The first way of writing steps that the plan uses, and then its section on checking the result."""
    title = items[0] if items and all(item.parent is not None for item in items[1:]) else None
    above = {id(item): [each for each in ancestors(items, item) if each is not title] for item in items}
    checking = [item for item in items if item.depth < _BOLD and CHECKING.match(item.title)]
    work = [
        item
        for item in items
        if item is not title
        and not any(_BACKGROUND.match(each.title) or each in checking for each in (item, *above[id(item)]))
    ]
    ways = (
        [item for item in work if item.number and item.depth <= _BOLD],
        [item for item in work if item.number and any(_WORK.search(each.title) for each in above[id(item)])],
        [item for item in work if item.depth < _BOLD and any(_WORK.search(e.title) for e in above[id(item)])],
        [item for item in work if item.depth > _BOLD],
        work,
    )
    steps = next(filter(None, ways), [])
    steps += [item for item in checking if item is not title]
    chosen = set(map(id, steps))
    return [item for item in steps if chosen.isdisjoint(map(id, above[id(item)]))]
