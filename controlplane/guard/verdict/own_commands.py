"""Which commands would let an agent loosen a rule or switch the guard off."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from itertools import takewhile
from urllib.parse import unquote, urlsplit

from controlplane.analysis.effects import Invocation
from controlplane.analysis.options import parse
from controlplane.core.errors import ControlplaneError
from controlplane.core.paths import within
from controlplane.core.projects import EMBEDDED
from controlplane.core.tasks import Mode
from controlplane.guard.policy import commands, patterns
from controlplane.guard.policy.model import PERSONAL, CommandRule, PathRule, at_least_as_strict
from controlplane.guard.verdict.situation import Situation

NAMES = ("controlplane", "agent-controlplane")
# All else is a person's to run, so that a command added later is closed until it is listed here.
OPEN = {
    *("status", "doctor", "check", "log", "search", "remember", "resume", "checkpoint", "flush", "demo"),
    *("task list", "task show", "task done", "source list", "source add", "policy list", "policy export"),
    *("memory list", "memory show", "member list", "config list", "task rules", "import", "statusline"),
    *("why", "report"),
}
GROUPS = {"task", "source", "policy", "memory", "member", "config"}
OFF_SWITCHES = (
    "claude --bare",
    "claude --safe-mode",
    "claude --settings *disableAllHooks*",
    "claude mcp remove controlplane",
    "codex --disable *hooks",
    "codex features disable *hooks",
    "codex -c features.*hooks=false",
    "codex --config features.*hooks=false",
    "codex mcp remove controlplane",
)

_PYTHON = re.compile(r"python[\d.]*|pypy[\d.]*")
_INSTALLERS = re.compile(r"pip[\d.]*|pipx|uv|conda|mamba|micromamba|brew|python[\d.]*")
# Programs that act on what they are pointed at in ways that no file effect shows.
_REACHING = re.compile(
    r"(ba|z|da|k)?sh|python[\d.]*|node|perl|ruby|chmod|chown|chattr|setfacl|nc|ncat|socat|curl"
    r"|psql|pgcli|pg_\w+|dropdb|dropuser|postgres|alembic"
)
_DATABASE_CLIENTS = re.compile(r"psql|pgcli|pg_restore|pg_dump|dropdb|dropuser|alembic")
_OUR_TABLES = re.compile(
    r"\b(sacred_paths|(command|builtin|conduct)_rules|rule_options|guard_decisions"
    r"|policy_revisions|lost_policies)\b"
)
_OUR_MODULES = re.compile(r"(?:^|[;\"'])\s*(?:from|import)\s+controlplane\b", re.M)


def objection(situation: Situation, invocation: Invocation) -> str:
    """What an agent may not do here, in words; empty if there is nothing."""
    argv = invocation.argv
    if not argv:
        return ""
    program = argv[0]
    if (arguments := _our_arguments(argv)) is not None:
        return _subcommand(situation, arguments)
    if program in ("claude", "codex") and any(commands.matches(each, argv) for each in OFF_SWITCHES):
        return f"run `{program}` with controlplane switched off"
    if program == "claude" and _drops_user_settings(argv):
        return "run `claude` without the user's settings, which hold controlplane's hooks"
    if _INSTALLERS.fullmatch(program) and "uninstall" in argv and "agent-controlplane" in argv:
        return "uninstall controlplane"
    if program == "hook" and _is_launcher(situation, invocation):
        return "call controlplane's hook by hand"
    if _PYTHON.fullmatch(program) and _uses_our_modules(situation, argv):
        return "call controlplane's own code"
    if _REACHING.fullmatch(program) and _points_at_home(situation, invocation):
        return f"use `{program}` on controlplane's local state"
    if _DATABASE_CLIENTS.fullmatch(program) and _points_at_database(situation, argv):
        return "work directly on controlplane's database"
    return ""


def _drops_user_settings(argv: Sequence[str]) -> bool:
    lists = parse(argv[1:], "setting-sources").all("setting-sources")
    return any("user" not in map(str.strip, sources.split(",")) for sources in lists)


def _our_arguments(argv: Sequence[str]) -> Sequence[str] | None:
    if re.split(r"[@=]", argv[0])[0] in NAMES:
        return argv[1:]
    if _PYTHON.fullmatch(argv[0]) and "-m" in argv[:-1]:
        module = argv.index("-m") + 1
        return argv[module + 1 :] if argv[module] == "controlplane" else None
    return None


def _subcommand(situation: Situation, arguments: Sequence[str]) -> str:
    if _only_asks_for_help(arguments):
        return ""
    name = " ".join(arguments[: 2 if arguments[0] in GROUPS else 1])
    if name == "protect":
        tightens = _only_tightens(situation, arguments[1:])
        return "" if tightens else "weaken, lock or unlock a rule with `controlplane protect`"
    if name == "policy apply" and "--dry-run" in takewhile(lambda word: word != "--", arguments):
        return "" if commands.UNKNOWN not in "".join(arguments) else "run `controlplane policy apply`"
    is_open = (
        name in OPEN
        or name in GROUPS
        or (name in ("undo", "rewind") and set(arguments[1:]) - {"--json"} == {"--list"})
    )
    if is_open and not (name == "doctor" and "--clear" in arguments):
        return ""
    return f"run `controlplane {name.replace(commands.UNKNOWN, '…')[:40]}`"


def _only_asks_for_help(arguments: Sequence[str]) -> bool:
    """After another option, `--help` could be that option's value."""
    first_option = next((word for word in arguments if word.startswith("-")), "")
    return not arguments or first_option == "--help" or arguments[0] == "--version"


def _only_tightens(situation: Situation, arguments: Sequence[str]) -> bool:
    options: dict[str, str] = {}
    words, rest = [], iter(arguments)
    for word in rest:
        name, equals, value = word.partition("=")
        if name in ("--reason", "--mode"):
            options[name] = value if equals else next(rest, "")
        elif word.startswith("-"):
            options[word] = ""
        else:
            words.append(word)
    harmless = {"--reason", "--mode", "--warn", "--command", "--personal", "--shared"}
    if set(options) - harmless or any(commands.UNKNOWN in word for word in arguments):
        return False
    return all(_is_no_weaker(situation, word, options) for word in words)


def _is_no_weaker(situation: Situation, typed: str, options: dict[str, str]) -> bool:
    """The command may be run in any folder, so every project's rules count."""
    if typed.strip().startswith("!"):
        return False
    places = [*situation.places(), (PERSONAL, situation.root)]
    for owner, root in places:
        policy = situation.policy(owner)
        try:
            names = {typed.strip(), patterns.normalise(typed, root), patterns.normalise(typed, None)}
            names |= {commands.normalise(typed)} if "--command" in options else set()
        except ControlplaneError:
            return True  # the command itself will refuse it
        rules: list[PathRule | CommandRule] = [*policy.paths, *policy.commands]
        if any(rule[0] in names and _weakens(rule, options) for rule in rules):
            return False
    return True


def _weakens(rule: PathRule | CommandRule, options: dict[str, str]) -> bool:
    if ("--warn" in options and not rule.warn) or options.get("--reason", rule.reason) != rule.reason:
        return True
    mode = options.get("--mode", "").lower()
    return (
        isinstance(rule, PathRule) and mode in tuple(Mode) and not at_least_as_strict(Mode(mode), rule.mode)
    )


def _is_launcher(situation: Situation, invocation: Invocation) -> bool:
    home = situation.home.path
    return within(invocation.folder, os.path.realpath(home)) or any(
        name in situation.command for name in (home.name, "CONTROLPLANE_HOME")
    )


def _uses_our_modules(situation: Situation, argv: Sequence[str]) -> bool:
    if "-m" in argv[:-1]:
        return argv[argv.index("-m") + 1].startswith("controlplane.")
    reads_stdin = all(word.startswith("-") for word in argv[1:])
    return bool(_OUR_MODULES.search(situation.command if reads_stdin else "\n".join(argv)))


def _points_at_home(situation: Situation, invocation: Invocation) -> bool:
    home = situation.home
    folders = {str(home.path), os.path.realpath(home.path), str(home.sockets)}
    for word in invocation.argv[1:]:
        text = unquote(word)
        if any(
            within(invocation.folder, folder) or re.search(rf"{re.escape(folder)}(?![\w.-])", text)
            for folder in folders
        ):
            return True
        if home.path.name in word and any(
            within(os.path.normpath(os.path.join(invocation.folder, word)), folder) for folder in folders
        ):
            return True
    return False


def _points_at_database(situation: Situation, argv: Sequence[str]) -> bool:
    text = f"{' '.join(argv)} {situation.command}"
    if _OUR_TABLES.search(text) or re.search(r"\bcontrolplane +status\b", text):
        return True
    if any(str(folder) in text for folder in (situation.home.path, situation.home.sockets)):
        return True
    words = set(re.split(r"[\s'\"=/@:?&]+", text))
    for url in {project.database for project in situation.projects} - {EMBEDDED}:
        parts = urlsplit(url)
        name, host = parts.path.lstrip("/"), parts.hostname
        # A local server's host is often left unsaid, and `postgres` names anybody's database.
        is_local = host in (None, "localhost", "127.0.0.1", "::1")
        if url in text or (name in words and (name != "postgres" if is_local else host in words)):
            return True
    return False
