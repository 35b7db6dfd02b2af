"""Which effects would change controlplane's local state, or its hooks in a client's settings."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import controlplane
from controlplane.analysis.effects import Action, Effect
from controlplane.core.files import DAMAGED, stamp
from controlplane.core.hooks import FileUse
from controlplane.core.paths import within
from controlplane.core.projects import MARKER
from controlplane.guard.verdict.situation import Situation

OUR_COMMAND = "/bin/hook"
MAX_SETTINGS_BYTES = 2_000_000

_PACKAGE = os.path.dirname(os.path.realpath(controlplane.__file__))
# Any layer of a client's settings can switch the hooks off, the project's too.
_LAYER = re.compile(r".*/\.(claude|factory)/settings(\.local)?\.json|.*/\.codex/config\.toml")
_SWITCH_WORDS = re.compile(r"disableAllHooks|hooksDisabled|CLAUDE_CODE_SIMPLE|hooks\W{0,6}false")
_OFF_KEYS = ("disableAllHooks", "hooksDisabled", "allowManagedHooksOnly")
_STEERING = re.compile(r"HOME|CONTROLPLANE_\w+|CLAUDE_CODE_(SIMPLE|SAFE_MODE|SHELL_PREFIX)|CLAUDE_CONFIG_DIR")


def objections(situation: Situation, effects: Sequence[Effect]) -> Iterator[tuple[str, str]]:
    """What an agent may not do, in words, and to which path."""
    if not effects:
        return
    listing = situation.home.path / "clients.json"
    home = os.path.realpath(situation.home.path)
    if any(effect.action != Action.READ for effect in effects):
        named = _installed(listing, stamp(listing))
        installed = {*named, *map(os.path.realpath, named)}
    for effect in effects:
        path, name = effect.path, situation.shown(effect.path)
        if effect.action == Action.READ:
            if path == f"{home}/{situation.home.passwords.name}":
                yield "read controlplane's database passwords", path
            elif within(path, f"{home}/vault") or (effect.tree and path == home):
                yield "read the vault's copies of sacred files", path
        elif within(path, home) or path == str(situation.home.path) or _removes(situation, effect, home):
            yield f"change controlplane's local state in {home}", path
        elif effect.unknown:
            continue
        elif path.endswith(f"/{MARKER}") and os.path.exists(f"{os.path.dirname(path)}/HEAD"):
            yield f"change {name}, which ties this clone to its rules", path
        elif "/site-packages/" in _PACKAGE and (
            within(path, _PACKAGE) or _removes(situation, effect, _PACKAGE)
        ):
            yield f"change controlplane's installation in {_PACKAGE}", path
        elif any(_removes(situation, effect, file) and os.path.exists(file) for file in installed):
            yield f"remove controlplane's hooks with {name}", path
        elif (path in installed or _LAYER.fullmatch(path)) and (
            harm := _settings_harm(situation, effect, effects, path in installed)
        ):
            yield harm, path


def landmarks(situation: Situation) -> list[str]:
    """A walk that would harm the installation meets one of these."""
    listing = situation.home.path / "clients.json"
    files = (str(listing), str(situation.home.launcher), *_installed(listing, stamp(listing)))
    return [os.path.realpath(file) for file in files]


def _removes(situation: Situation, effect: Effect, path: str) -> bool:
    """Deleting a folder around the whole home folder is for the built-in rules, which can be switched off."""
    whole = effect.tree and effect.action == Action.DELETE and not effect.unknown
    return whole and within(path, effect.path) and not within(situation.user_home, effect.path)


@lru_cache(maxsize=4)
def _installed(listing: Path, _stamp: object) -> tuple[str, ...]:
    """The clients' files that hold our hooks, and beside them the files that hold their off switches."""
    try:
        clients = json.loads(listing.read_bytes())["clients"]
        files = [file for client in clients.values() for file in client["files"]]
    except DAMAGED:
        return ()
    beside = [f"{os.path.dirname(file)}/config.toml" for file in files if file.endswith("/hooks.json")]
    return (*files, *beside)


def _settings_harm(situation: Situation, effect: Effect, effects: Sequence[Effect], installed: bool) -> str:
    path, name = effect.path, situation.shown(effect.path)
    old = _text(path)
    new = "" if effect.action == Action.DELETE else _new_content(situation, path, old)
    before = _what_matters(path, old)
    if new is not None:
        after = _what_matters(path, new)
        if after is None:
            return f"leave {name} unreadable, with controlplane's hooks in it" if before and before[0] else ""
        kept, switches = before or (set(), set())
        if kept - after[0]:
            return f"remove or alter controlplane's hooks in {name}"
        return f"switch controlplane's hooks off in {name}" if after[1] - switches else ""
    if installed and before and before[0]:
        return (
            f"rewrite {name}, which holds controlplane's hooks, in a way that cannot be checked"
            " (an unrelated change passes if you make it with your file-editing tool)"
        )
    sources = [_text(each.path) for each in effects[:20] if each.action == Action.READ and each.path != path]
    if _SWITCH_WORDS.search(f"{situation.hook.call} {' '.join(sources)}"):
        return f"switch controlplane's hooks off in {name}"
    return ""


def _text(path: str) -> str:
    try:
        if not os.path.isfile(path):
            return ""
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read(MAX_SETTINGS_BYTES)
    except OSError:
        return ""


def _new_content(situation: Situation, path: str, old: str) -> str | None:
    """None if it cannot be worked out."""
    call, cwd = situation.hook.call, situation.hook.cwd
    uses = [
        use
        for use in (call.files if call else ())
        if os.path.realpath(os.path.join(cwd, os.path.expanduser(use.path))) == path
    ]
    return _applied(uses[0], old) if len(uses) == 1 else None


def _applied(use: FileUse, text: str) -> str | None:
    if use.content is not None:
        return use.content.removeprefix("\ufeff")
    for old, new in use.edits:
        if old not in text or (text and not old):
            return None
        text = text.replace(old, new)  # every occurrence, since the call may ask for that
    return text if use.edits else None


def _what_matters(path: str, text: str) -> tuple[set[str], set[str]] | None:
    """What must stay in a settings file, and the off switches that are set. None if it does not parse."""
    import tomllib

    try:
        if path.endswith(".toml"):
            return _codex_config(tomllib.loads(text))
        return _json_settings(json.loads(text.strip() or "{}"), by_position=path.endswith("/hooks.json"))
    except (ValueError, AttributeError, TypeError, RecursionError):
        return None


def _json_settings(settings: dict[str, Any], by_position: bool) -> tuple[set[str], set[str]]:
    """Codex trusts a hook at its position, and drops a whole file for a key or type that it does not know."""
    ours, switches = set(), {key for key in _OFF_KEYS if settings.get(key)}
    switches |= {
        f"{name}={value}" for name, value in settings.get("env", {}).items() if _STEERING.fullmatch(name)
    }
    switches |= set(settings) - {"hooks", "description"} if by_position else set()
    for event, groups in settings.get("hooks", settings if by_position else {}).items():
        for outer, group in enumerate(groups if isinstance(groups, list) else ()):
            for inner, handler in enumerate(group.get("hooks", ())):
                if OUR_COMMAND in str(handler.get("command")):
                    position = (outer, inner) if by_position else None
                    ours.add(json.dumps([event, group.get("matcher"), handler, position], sort_keys=True))
                elif by_position and handler.get("type") not in ("command", "mcp_tool", "prompt", "agent"):
                    switches.add(f"type {handler.get('type')}")
    return ours, switches


def _codex_config(config: dict[str, Any]) -> tuple[set[str], set[str]]:
    trust, switches = set(), set()
    for name, layer in {"": config, **config.get("profiles", {})}.items():
        features = layer.get("features", {})
        switches |= {f"{name}.{key}" for key in ("hooks", "codex_hooks") if features.get(key) is False}
    for handler, state in config.get("hooks", {}).get("state", {}).items():
        trust |= {f"{handler}={state['trusted_hash']}"} if "trusted_hash" in state else set()
        switches |= {handler} if state.get("enabled") is False else set()
    return trust, switches
