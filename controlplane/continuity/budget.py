"""Filling a byte budget: text is offered in order of importance, and shown in the order of its sections."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable


def size(text: str) -> int:
    return len(text.encode(errors="replace")) + 1


class Page:
    def __init__(self, budget: int, headings: Iterable[str]) -> None:
        self.room = budget
        self._sections: dict[str, dict[Hashable, tuple[float, str]]] = {heading: {} for heading in headings}

    def offer(
        self, heading: str, key: Hashable, text: str, order: float = 0, within: int | None = None
    ) -> bool:
        """Show the text if it fits, in place of any with the same key. `within` caps its whole section."""
        section = self._sections[heading]
        cost = size(text) - (size(section[key][1]) if key in section else 0)
        if within is not None and cost + sum(size(each) for _, each in section.values()) > within:
            return False
        cost += 0 if section or not heading else size(f"\n## {heading}")
        if cost > self.room:
            return False
        self.room -= cost
        section[key] = order, text
        return True

    def shown(self, heading: str) -> list[Hashable]:
        return list(self._sections[heading])

    def words(self) -> set[str]:
        """With file names both whole and in parts."""
        text = self.text()
        return {*re.findall(r"[\w.-]*\w", text), *re.findall(r"\w+", text)}

    def text(self) -> str:
        blocks = []
        for heading, section in self._sections.items():
            if lines := [text for _, text in sorted(section.values(), key=lambda each: each[0])]:
                blocks.append("\n".join([f"## {heading}"] * bool(heading) + lines))
        return "\n\n".join(blocks)
