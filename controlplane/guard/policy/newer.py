"""What a newer version put into a stored policy: it is not enforced here, and no write here loses it.

A stored policy is JSON: a list of rules in each section, but for the switches in `builtins`.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

Stored = Mapping[str, Any]


class Known(NamedTuple):
    """What this version understands."""

    fields: Mapping[str, tuple[str, ...]]  # of each section's rules; the first names the rule
    values: Mapping[str, Collection[str]]  # of the fields that have a fixed choice
    builtins: Collection[str]
    states: Collection[str]

    def understood(self, stored: Stored) -> dict[str, Any]:
        sections: dict[str, Any] = {
            section: [
                {name: rule[name] for name in fields if name in rule}
                for rule in stored.get(section, ())
                if not self._unknown_values(fields, rule)
            ]
            for section, fields in self.fields.items()
        }
        switches = {name: state for name, state in stored["builtins"].items() if self._knows(name, state)}
        return {**sections, "builtins": switches}

    def rest(self, stored: Stored) -> list[str]:
        """The other parts, in words. An empty value asks for nothing."""
        found = [f"`{name}`" for name in stored if name not in (*self.fields, "builtins") and stored[name]]
        for section, fields in self.fields.items():
            for rule in stored.get(section, ()):
                name = rule[fields[0]]
                found += [f"the rule on {name} ({value})" for value in self._unknown_values(fields, rule)]
                found += [f"`{key}` of the rule on {name}" for key in rule if key not in fields and rule[key]]
        switches = stored["builtins"].items()
        return found + [f"{name} (built-in, {on})" for name, on in switches if not self._knows(name, on)]

    def merged(self, edited: Stored, stored: Stored) -> dict[str, Any]:
        """What was understood of `stored` and then edited, with the rest put back."""
        whole = {**stored, **edited}
        for section, fields in self.fields.items():
            earlier = {rule[fields[0]]: rule for rule in stored.get(section, ())}
            names = [rule[fields[0]] for rule in edited[section]]
            rules = {rule[fields[0]]: rule for rule in edited[section]}
            place = 0  # a rule stays behind those that it followed, since an exception lifts only those
            for name, rule in earlier.items():
                if name not in rules and self._unknown_values(fields, rule):
                    names.insert(place, name)
                if name in names:
                    place = names.index(name) + 1
            whole[section] = [{**earlier.get(name, {}), **rules.get(name, {})} for name in names]
        switches = {name: state for name, state in stored["builtins"].items() if not self._knows(name, state)}
        return {**whole, "builtins": {**switches, **edited["builtins"]}}

    def _unknown_values(self, fields: tuple[str, ...], rule: Stored) -> list[str]:
        chosen = [name for name in fields if name in self.values and name in rule]
        return [f"{name} {rule[name]}" for name in chosen if rule[name] not in self.values[name]]

    def _knows(self, builtin: str, state: str) -> bool:
        return builtin in self.builtins and state in self.states
