"""A person's leave to break a rule: `allow` and `pause`. They are plain files, so they work offline."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from controlplane.core.errors import ControlplaneError
from controlplane.core.files import DAMAGED, write_atomic
from controlplane.core.home import Home
from controlplane.core.hooks import Hook
from controlplane.core.purges import Purge, scrubbed
from controlplane.core.text import one_line
from controlplane.guard import audit
from controlplane.guard.verdict.situation import Finding
from controlplane.store.journal.database import Journal

EVERY_RULE = "*"
CODE_SECONDS = 86400  # how long a refusal's code can be used
ONCE_SECONDS = 3600  # how long `allow CODE` waits for its call
ECHO_SECONDS = 10
CLOCK_SLACK = 300


class Waiver(NamedTuple):
    """A rule, or all of a project's rules, set aside for a time."""

    project: str  # empty for calls from outside any project
    rule: str
    since: float
    until: float

    def holds(self, now: float) -> bool:
        # A clock that was set back must not stretch it.
        return self.since - CLOCK_SLACK <= now < self.until


def waivers(home: Home) -> list[Waiver]:
    """Those in force."""
    now, found = time.time(), []
    for path in _folder(home, "waivers").glob("*.json"):
        with suppress(TypeError):
            waiver = Waiver(**_read(path))
            found += [waiver] if waiver.holds(now) else []
    return found


def is_waived(current: Iterable[Waiver], project: str, rule: str) -> bool:
    return any(each.project == project and each.rule in (rule, EVERY_RULE) for each in current)


def lines(home: Home, project: str) -> list[str]:
    """What is set aside in a project, for people."""
    return [
        f"{'The rules are paused' if each.rule == EVERY_RULE else f'The rule {each.rule} is set aside'} until"
        f" {time.strftime('%a %H:%M', time.localtime(each.until))}; `controlplane pause off` ends that."
        for each in waivers(home)
        if each.project == project
    ]


def code_of(hook: Hook) -> str:
    """The same for the same call, whichever session makes it."""
    call = hook.call
    facts = (hook.cwd, call.command, call.files, call.mcp, sorted(call.arguments.items())) if call else ()
    return _digest(facts)


def note_refusal(home: Home, code: str, findings: Sequence[Finding]) -> None:
    """Keep what `allow` needs. On a full disk the refusal still stands."""
    kept = ("rule", "project", "root", "path", "locked", "personal")
    rules = {(each.project, each.rule): {name: getattr(each, name) for name in kept} for each in findings}
    body = {"at": time.time(), "what": audit.clean(findings[0].what), "rules": list(rules.values())}
    with suppress(OSError):
        write_atomic(_folder(home, "refusals") / f"{code}.json", json.dumps(body))


def latest_refusals(home: Home, project: str) -> list[dict[str, Any]]:
    """Those that `allow` could still let through, newest first. Outside a project, those of all."""
    found = [{**_read(path), "code": path.stem} for path in _folder(home, "refusals").glob("*.json")]
    return sorted(
        (
            each
            for each in found
            if time.time() - each.get("at", 0) < CODE_SECONDS
            and not any(rule["locked"] for rule in each["rules"])
            and (not project or any(rule["project"] in (project, "") for rule in each["rules"]))
        ),
        key=lambda each: -each["at"],
    )


def standing(home: Home, code: str) -> Literal["unknown", "locked", "allowed", "used", "open"]:
    """What has become of a call's latest refusal. An open one waits for `allow`."""
    refusal, now = _refusal(home, code), time.time()
    if now - refusal.get("at", 0) > CODE_SECONDS:
        return "unknown"
    if any(rule["locked"] for rule in refusal["rules"]):
        return "locked"
    if abs(now - _read(_folder(home, "once") / f"{code}.json").get("at", 0)) < ONCE_SECONDS:
        return "allowed"
    return "used" if refusal.get("used") else "open"


def use_once(home: Home, code: str, hook: Hook, findings: Sequence[Finding]) -> bool:
    """Spend the leave that `allow CODE` gave, if it covers these findings."""
    needed, now = {(each.project, each.rule) for each in findings}, time.time()
    waiting, spent = _folder(home, "once") / f"{code}.json", _folder(home, "spent") / f"{code}.json"
    leave = _read(waiting)
    if abs(now - leave.get("at", 0)) < ONCE_SECONDS and needed <= set(map(tuple, leave["rules"])):
        try:
            waiting.unlink()  # of two calls at once, only one gets past this
        except OSError:
            return False
        with suppress(OSError):
            write_atomic(spent, json.dumps({"at": now, **_trace(hook, findings)}))
            if refusal := _refusal(home, code):
                write_atomic(_folder(home, "refusals") / f"{code}.json", json.dumps(refusal | {"used": True}))
        return True
    return any(_is_echo(_read(path), hook, findings, now) for path in spent.parent.glob("*.json"))


def allow(home: Home, code: str, seconds: float | None = None) -> dict[str, Any]:
    """Let a refused call through once, or set its rules aside for a time. Returns the refusal."""
    code = code.strip().lower()
    refusal = _refusal(home, code)
    if not refusal:
        raise ControlplaneError(
            f"No refusal on this machine has the code `{one_line(code, 40)}`. A code lasts a day;"
            " `controlplane log` lists them."
        )
    if locked := [each["rule"] for each in refusal["rules"] if each["locked"]]:
        raise ControlplaneError(
            f"The rule {locked[0]} is locked, which puts it beyond `allow` and `pause`."
            " Do the work yourself, or ask an admin to unlock it."
        )
    if seconds is None:
        rules = [(each["project"], each["rule"]) for each in refusal["rules"]]
        write_atomic(_folder(home, "once") / f"{code}.json", json.dumps({"at": time.time(), "rules": rules}))
    for each in refusal["rules"]:
        if seconds is not None:
            _waive(home, each["project"], each["rule"], seconds)
        row = audit.entry(
            audit.Kind.ALLOWED,
            rule=each["rule"],
            paths=filter(None, [each["path"]]),
            detail="once" if seconds is None else f"for {length(seconds)}",
            worktree=each["root"],
            code=code,
        )
        audit.add_or_hold(Journal(home), each["project"], row, personal=each["personal"])
    return refusal


def pause(home: Home, project: str, root: str, seconds: float) -> Waiver:
    """Set aside all of a project's rules but the locked ones, on this machine."""
    waiver = _waive(home, project, EVERY_RULE, seconds)
    row = audit.entry(audit.Kind.PAUSED, detail=f"for {length(seconds)}", worktree=root)
    audit.add_or_hold(Journal(home), project, row)
    return waiver


def resume(home: Home, project: str, root: str) -> bool:
    """End a project's pause and all that `allow` gave. False if there was nothing to end."""
    ended = [_waiver_path(home, project, each.rule) for each in waivers(home) if each.project == project]
    for path in _folder(home, "once").glob("*.json"):
        ended += [path] if any(owner == project for owner, _ in _read(path).get("rules", ())) else []
    for path in ended:
        path.unlink(missing_ok=True)
    if ended:
        audit.add_or_hold(Journal(home), project, audit.entry(audit.Kind.RESUMED, worktree=root))
    return bool(ended)


def prune(home: Home) -> None:
    now = time.time()
    for kind in ("refusals", "once", "spent", "waivers"):
        for path in _folder(home, kind).glob("*.json"):
            body = _read(path)
            lasts = ECHO_SECONDS * 6 if kind == "spent" else CODE_SECONDS
            if body.get("until", body.get("at", 0) + lasts) < now:
                path.unlink(missing_ok=True)


def purge(home: Home, purges: Sequence[Purge]) -> None:
    """Drop the refusals that hold a purged text. Trying the call again gives a new one."""
    for path in _folder(home, "refusals").glob("*.json"):
        body = _read(path)
        if scrubbed(purges, body) != body:
            path.unlink(missing_ok=True)


def length(seconds: float) -> str:
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= size and seconds % size == 0:
            return f"{seconds // size:.0f}{unit}"
    return f"{seconds:g}s"


def _refusal(home: Home, code: str) -> dict[str, Any]:
    found = _read(_folder(home, "refusals") / f"{code}.json") if re.fullmatch(r"\w{1,32}", code) else {}
    return found if isinstance(found.get("at"), float) and isinstance(found.get("rules"), list) else {}


def _waive(home: Home, project: str, rule: str, seconds: float) -> Waiver:
    now = time.time()
    waiver = Waiver(project, rule, now, now + seconds)
    write_atomic(_waiver_path(home, project, rule), json.dumps(waiver._asdict()))
    return waiver


def _trace(hook: Hook, findings: Sequence[Finding]) -> dict[str, Any]:
    return {
        "hook": hook.id,
        "shell": bool(hook.call and hook.call.command is not None),
        "harm": _digest((hook.session, sorted({(each.rule, each.path) for each in findings}))),
    }


def _is_echo(spent: dict[str, Any], hook: Hook, findings: Sequence[Finding], now: float) -> bool:
    """One call can be judged twice: after a worker died, or as a shell command and then as its patch."""
    trace = _trace(hook, findings)
    if abs(now - spent.get("at", 0)) > ECHO_SECONDS or spent["harm"] != trace["harm"]:
        return False
    is_patch = bool(hook.call and hook.call.tool == "apply_patch")
    return bool(hook.id and spent["hook"] == hook.id) or (spent["shell"] and is_patch)


def _digest(value: object) -> str:
    import hashlib

    return hashlib.sha256(ascii(value).encode()).hexdigest()[:8]


def _waiver_path(home: Home, project: str, rule: str) -> Path:
    return _folder(home, "waivers") / f"{_digest((project, rule))}.json"


def _folder(home: Home, kind: str) -> Path:
    return home.path / "overrides" / kind


def _read(path: Path) -> dict[str, Any]:
    """A damaged file gives no leave."""
    try:
        return dict(json.loads(path.read_bytes()))
    except DAMAGED:
        return {}
