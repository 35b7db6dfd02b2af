"""The policy as verdicts read it: one checksummed file for each project, kept twice."""

from __future__ import annotations

import json
import zlib
from collections.abc import Mapping
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from controlplane.core import faults
from controlplane.core.errors import ControlplaneError
from controlplane.core.files import DAMAGED, locked, stamp, write_atomic
from controlplane.core.home import Home
from controlplane.guard.policy.model import KNOWN, PERSONAL, Policy

FORMAT = 1
NO_RULES = Policy()

_parsed: dict[str, tuple[object, Policy | None]] = {}
_last_good: dict[str, Policy] = {}
# A project's rules that a full disk did not take, with the stamp of the file that they outdate.
_unwritten: dict[str, tuple[object, Policy]] = {}


class NotSavedError(ControlplaneError):
    """The rules on disk are still the earlier ones."""


def load(home: Home, owner: str) -> Policy:
    """The last good policy of a project, or the personal one. Never raises."""
    first, second = paths(home, owner)
    if first in _unwritten and _unwritten[first][0] == stamp(first):
        return _unwritten[first][1]
    policy = _read(first)
    if policy is None:
        policy = _read(second)
        if stamp(first) or stamp(second):
            policy = _last_good.get(first) if policy is None else policy
            _report(home, owner, lost=policy is None)
    if policy is None:
        return NO_RULES
    if policy.newer and policy is not _last_good.get(first):
        _report_newer(home, owner, policy.to_json())
    _last_good[first] = policy
    return policy


def holds(home: Home, owner: str, policy: Policy) -> bool:
    """Whether both copies are sound and say this."""
    return all(_read(path) == policy for path in paths(home, owner))


def version(home: Home, owner: str) -> object:
    """Changes with every `save`."""
    return stamp(paths(home, owner)[0])


def lock(home: Home, owner: str) -> AbstractContextManager[None]:
    return locked(home.path / f"locks/policy-{owner}")


def save(home: Home, owner: str, policy: Policy) -> None:
    """The caller holds `lock`."""
    body = policy.to_json()
    text = json.dumps({"version": FORMAT, "checksum": _checksum(body), "policy": body}, indent=1)
    first, second = paths(home, owner)
    try:
        write_atomic(Path(first), text)
    except OSError as error:
        if owner != PERSONAL:
            _unwritten[first] = stamp(first), policy
        raise NotSavedError(
            f"The latest rules cannot be written to {home.path} ({error.strerror}), so they are not in force"
            f" on this machine{' except while its worker runs' * (owner != PERSONAL)}. Free some space."
        ) from error
    with suppress(OSError):  # the worker writes it when there is room
        write_atomic(Path(second), text)
    faults.clear(home, f"policy-{owner}")
    _report_newer(home, owner, body)


def parse(content: bytes) -> Policy:
    stored = json.loads(content)
    if (stored["version"], stored["checksum"]) != (FORMAT, _checksum(stored["policy"])):
        raise ValueError("its checksum does not fit")
    return Policy.from_json(stored["policy"])


def paths(home: Home, owner: str) -> tuple[str, str]:
    return f"{home.path}/policy/{owner}.json", f"{home.path}/policy/{owner}.copy.json"


def _checksum(body: object) -> int:
    return zlib.crc32(json.dumps(body, sort_keys=True).encode())


def _read(path: str) -> Policy | None:
    found = stamp(path)
    if found is None:
        return None
    known = _parsed.get(path)
    if known is None or known[0] != found:
        try:
            known = _parsed[path] = found, _parse(Path(path).read_bytes())
        except OSError:
            return None
    return known[1]


def _parse(content: bytes) -> Policy | None:
    with suppress(*DAMAGED):
        return parse(content)
    return None


def _report_newer(home: Home, owner: str, body: Mapping[str, object]) -> None:
    if rest := KNOWN.rest(body):
        message = f"A newer controlplane set what this one cannot enforce: {'; '.join(rest)}."
        faults.record(home, f"newer-policy-{owner}", message, "The other rules hold. Upgrade controlplane.")
    else:
        faults.clear(home, f"newer-policy-{owner}")


def _report(home: Home, owner: str, lost: bool) -> None:
    whose = "personal" if owner == PERSONAL else "project's"
    if not lost:
        message = f"The local file of the {whose} rules is damaged. Its last good copy is in force."
        remedy = "`controlplane flush` rewrites it."
    else:
        message = f"Both local copies of the {whose} rules are damaged, so only the built-in rules hold."
        again = "Set them again with `controlplane protect PATTERN --personal`."
        remedy = again if owner == PERSONAL else "`controlplane flush` fetches them from Postgres."
    faults.record(home, f"policy-{owner}", message, remedy)
