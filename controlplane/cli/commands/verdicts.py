"""`controlplane check`, `allow`, `pause` and `log`."""

from __future__ import annotations

import os
import sys
import time
from datetime import datetime
from typing import Annotated

import typer

from controlplane.cli.commands.rules import scope_if_any, warn_if_unguarded
from controlplane.cli.common import AsJson, here, print_json, print_table, say, warn
from controlplane.cli.help import Topic
from controlplane.core import dates
from controlplane.core.errors import ControlplaneError
from controlplane.core.home import Home
from controlplane.core.text import duration, one_line

TOPIC = Topic.GUARD
app = typer.Typer()

MAX_LISTED = 40
MAX_OFFERED = 9
OUTCOMES = {
    "pass": "pass",
    "warn": "pass, with a warning",
    "ask": "ask the person (deny where the client cannot ask)",
    "deny": "deny",
}


@app.command()
def check(
    command: Annotated[str, typer.Argument(help="A shell command, in quotes. It is not run.")],
    task: Annotated[
        str, typer.Option(metavar="ID_OR_TOPIC", help="Under this task's rules from chat too.")
    ] = "",
    as_json: AsJson = False,
) -> None:
    """Show what a command would do, and the guard's verdict on it."""
    from controlplane.admin import chat_rules
    from controlplane.continuity import service
    from controlplane.guard import audit
    from controlplane.guard.verdict import explain
    from controlplane.vault.snapshots.hooks import foresee

    if scope := here() if task else scope_if_any():
        chosen = chat_rules.of(scope, service.find_task(scope, task)) if task else None
        found = chat_rules.verdict(scope, command, os.getcwd(), os.environ, chosen)
    else:
        found = explain.explain(Home.find(), None, command, os.getcwd(), os.environ, uncopied=foresee)
    if as_json:
        print_json(found)
        return
    rows = []
    for effect in found["effects"][:MAX_LISTED]:
        path = audit.relative(effect["path"], scope.root if scope else "")
        path = f"something under {path}" if effect["unknown"] else path + "/" * effect["tree"]
        rows.append((effect["action"], path, effect["by"]))
    print_table(("effect", "path", "by"), rows, "No effect on files is known.")
    if found["fault"]:
        say(f"A part of it could not be analysed: {found['fault']}")
    if len(found["effects"]) > MAX_LISTED:
        say(f"and {len(found['effects']) - MAX_LISTED} more; --json lists them all")
    for action in found["actions"][:MAX_LISTED]:
        names = one_line(", ".join(action["names"]), 200)
        branch = action["branch"] and f", branch {action['branch']}"
        say(f"Action: {action['action']}{branch}{names and ': ' + names}")
    say(f"\nVerdict: {OUTCOMES[found['verdict']]}")
    for finding in found["findings"][:MAX_LISTED]:
        state = "" if finding["state"] == "on" else f" [{finding['state']}]"
        say(f"  {finding['what']}. {finding['why']}{state}")
    stopped = found.get("stopped_in", [])
    for each in stopped[:MAX_OFFERED]:
        title, names = one_line(each["title"], 60), one_line(", ".join(each["rules"]), 200)
        say(f'  But it is refused in task {each["id"][:8]} "{title}", by a rule from chat: {names}')
    if more := len(stopped[MAX_OFFERED:]) + found.get("untried", 0):
        say(f"  {more} more task(s) have such a rule; --task ID judges it for one.")
    if stopped or found["verdict"] != "pass":
        warn_if_unguarded(scope)


@app.command()
def allow(
    code: Annotated[
        str | None, typer.Argument(help="From the refusal. Without one, the latest refusals are offered.")
    ] = None,
    for_: Annotated[
        str | None, typer.Option("--for", metavar="TIME", help="Set the rule aside for a time, such as 30m.")
    ] = None,
) -> None:
    """Let a refused call through once, on this machine. Works offline."""
    from controlplane.guard.verdict import overrides

    seconds = None if for_ is None else duration(for_)
    if code is None and (code := _chosen_refusal()) is None:
        return
    refusal = overrides.allow(Home.find(), code, seconds)
    if seconds is None:
        say(f"Allowed once: {refusal['what']}.\nTell the agent to make the same call again, within an hour.")
    else:
        names = ", ".join(each["rule"] for each in refusal["rules"])
        say(f"Set aside for {overrides.length(seconds)}: {names}. `controlplane pause off` ends that sooner.")


def _chosen_refusal() -> str | None:
    """Lists the latest refusals and, at a terminal, asks which one is meant."""
    from controlplane.guard.verdict import overrides

    scope = scope_if_any()
    latest = overrides.latest_refusals(Home.find(), scope.project.id if scope else "")[:MAX_OFFERED]
    rows = [
        (
            number,
            each["code"],
            time.strftime("%a %H:%M", time.localtime(each["at"])),
            one_line(each["what"], 100),
            one_line(", ".join(rule["rule"] for rule in each["rules"]), 60),
        )
        for number, each in enumerate(latest, 1)
    ]
    print_table(("#", "code", "when", "what", "rule"), rows, "Nothing was refused in the last day.")
    if not latest:
        return None
    if not sys.stdin.isatty():
        say("`controlplane allow CODE` lets one through.")
        return None
    answer = typer.prompt("Which one may go through? Enter for none", default="", show_default=False).strip()
    codes: dict[str, str] = {str(number): each["code"] for number, each in enumerate(latest, 1)}
    return codes.get(answer, answer) or None


@app.command()
def pause(
    length: Annotated[str, typer.Argument(metavar="TIME", help="Such as 30m or 2h; `off` ends the pause.")],
) -> None:
    """Stop enforcing this project's rules on this machine, but for locked ones. Works offline.

    `pause off` also takes back what `allow` gave.
    """
    from controlplane.guard.policy import rules
    from controlplane.guard.verdict import overrides

    home, scope = Home.find(), scope_if_any()
    project, root = (scope.project.id, scope.root) if scope else ("", "")
    seconds = 0 if length.lower() in ("off", "0") else duration(length)
    if not seconds:
        say(
            "Every rule is enforced again."
            if overrides.resume(home, project, root)
            else "Nothing was paused."
        )
        warn_if_unguarded(scope)
        return
    overrides.pause(home, project, root, seconds)
    whose = f"The rules of {scope.project.name}" if scope else "Your rules for agents outside any project"
    say(f"{whose} are paused for {overrides.length(seconds)}. `controlplane pause off` ends that sooner.")
    if locked := [row["pattern"] for row in rules.listing(home, scope) if row["state"] == "locked"]:
        say(f"Locked, and still enforced: {', '.join(locked)}")


@app.command()
def log(
    path: Annotated[str | None, typer.Argument(help="Only what concerns this file or folder.")] = None,
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="Such as 2h, or 2025-03-01T14:00.")
    ] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="The same forms.")] = None,
    kind: Annotated[str, typer.Option(help="Only one kind, such as refused, deleted or policy.")] = "",
    limit: Annotated[int, typer.Option(min=1, max=100_000, help="The most rows to show.")] = 50,
    as_json: AsJson = False,
) -> None:
    """Show the audit trail, newest first: refusals, overrides, rule changes and deletions."""
    from controlplane.guard import audit

    scope = here()
    if kind and kind.lower() not in tuple(audit.Kind):
        raise ControlplaneError(f"`{one_line(kind, 40)}` is not a kind. Use {', '.join(audit.Kind)}.")
    about = audit.relative(os.path.realpath(path), scope.root) if path else "."
    entries, complete = audit.trail(
        scope,
        path="" if about == "." else about,
        kind=kind.lower(),
        since=dates.since(since).timestamp() if since else 0,
        until=dates.until(until).timestamp() if until else audit.END_OF_TIME,
        limit=limit,
    )
    if not complete:
        warn("Postgres did not answer, so this is only what this machine has not yet delivered.")
    if as_json:
        print_json([{**entry, "at": datetime.fromtimestamp(entry["at"]).astimezone()} for entry in entries])
        return
    rows = [
        (
            time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(entry["at"])),
            *(entry[name] for name in ("kind", "who", "client")),
            os.path.basename(entry["worktree"]),
            entry["rule"],
            ", ".join(entry["paths"][:2]) + (f" +{len(entry['paths']) - 2}" if entry["paths"][2:] else ""),
            entry["code"],
            one_line(entry["detail"], 100),
        )
        for entry in entries
    ]
    headings = ("when", "what", "who", "client", "worktree", "rule", "path", "code", "detail")
    print_table(headings, rows, "Nothing in the audit trail matches.")
