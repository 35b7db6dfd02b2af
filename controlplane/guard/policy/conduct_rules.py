"""Adding and removing rules of conduct, for a project or for one person."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from controlplane.core import conduct
from controlplane.core.conduct import Act, ConductRule
from controlplane.core.errors import ControlplaneError
from controlplane.core.home import Home
from controlplane.core.redaction import redact
from controlplane.core.text import one_line
from controlplane.guard.policy import commands, patterns, rules
from controlplane.guard.policy.differences import Change, difference
from controlplane.guard.policy.model import Policy, by_name
from controlplane.guard.policy.rules import Owner


def in_force(owner: Owner) -> tuple[ConductRule, ...]:
    """As this machine last saw them."""
    return rules.in_force(owner).conduct


def change(owner: Owner, add: Iterable[ConductRule] = (), remove: Iterable[ConductRule] = ()) -> list[Change]:
    """One audited change. A rule takes the place of the one with its name."""
    added, removed = [stored_form(rule) for rule in add], {rule.name for rule in remove}
    return difference(*rules.change(owner, lambda policy: edited(policy, added, removed)))


def edited(policy: Policy, added: Sequence[ConductRule], removed: set[str]) -> Policy:
    """For a caller of `rules.change` that changes other rules too. `added` are in `stored_form`."""
    return policy._replace(conduct=by_name([*(r for r in policy.conduct if r.name not in removed), *added]))


def forbid(owner: Owner, rule: ConductRule, reason: str | None, locked: bool | None) -> ConductRule:
    """Add a rule as `protect` does, or change it. What is None stays as it was."""
    wanted = stored_form(rule, None if isinstance(owner, Home) else owner.root)

    def edit(policy: Policy) -> Policy:
        earlier = next((each for each in policy.conduct if each.name == wanted.name), wanted)
        amended = replace(
            earlier,
            words=earlier.words if reason is None else rules.clean_reason(reason),
            warn=rule.warn,
            ask=rule.ask,
            locked=earlier.locked if locked is None else locked,
        )
        rules.check_state(amended)
        return edited(policy, [amended], set())

    return next(each for each in rules.change(owner, edit)[1].conduct if each.name == wanted.name)


def stored_form(rule: ConductRule, root: str | None = None) -> ConductRule:
    """Validated, redacted and spelled in one way. With `root`, files are as a person typed them there."""

    def spelled(name: str) -> str:
        if rule.action == Act.RUN:
            return commands.normalise(redact(name))
        if rule.action in (Act.USE_MANAGER, Act.DEPLOY):
            return name.strip().lower()
        pattern = patterns.normalise(name, root) if root else name
        if pattern.startswith("!") or patterns.is_outside(pattern):
            raise ControlplaneError(f"`{one_line(name, 60)}` names no files of the repository.")
        return pattern

    checks = [check.strip() for each in rule.requires for check in redact(each).split("&&")]
    for check in checks:
        commands.normalise(check)
    return conduct.validate(
        replace(
            rule,
            targets=tuple(dict.fromkeys(map(spelled, rule.targets))),
            excepted=tuple(dict.fromkeys(map(spelled, rule.excepted))),
            requires=tuple(dict.fromkeys(checks)),
            words=one_line(redact(rule.words), conduct.MAX_LENGTH),
        )
    )
