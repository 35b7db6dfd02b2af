"""A project's data as a whole: export, load, move and purge."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from controlplane.cli.common import Yes, confirm, here, say, warn
from controlplane.cli.help import Topic
from controlplane.core.errors import ControlplaneError
from controlplane.core.text import one_line

if TYPE_CHECKING:
    from controlplane.admin.team.loading import Outcome
    from controlplane.admin.team.moving import Plan

TOPIC = Topic.TEAM
app = typer.Typer()

SHOWN = 10  # of each kind, before a move


@app.command()
def export(
    file: Annotated[Path | None, typer.Argument(help="A new file. By default, standard output.")] = None,
) -> None:
    """Write all that you may see of this project as JSON Lines."""
    from controlplane.admin.team import exports

    scope = here()
    if file is None or str(file) == "-":
        exports.write(scope, sys.stdout)
        return
    if os.path.lexists(file):
        raise ControlplaneError(f"{file} exists. Name a new file.")
    with open(file, "x", encoding="utf-8", opener=lambda path, flags: os.open(path, flags, 0o600)) as out:
        try:
            count = exports.write(scope, out)
        except BaseException:
            file.unlink()
            raise
    warn(f"Wrote {count:,} rows to {file}. It holds your private text, so keep it out of git.")


@app.command()
def load(file: Annotated[Path, typer.Argument(help="A file that `controlplane export` wrote.")]) -> None:
    """Add an export to this project: all of it or nothing. What is here already stays."""
    from controlplane.admin.team import exports

    outcome = exports.load(here(), file)
    say(f"Loaded {_tally(outcome.added)}." if outcome.added else "There was nothing new to load.")
    _left_out(outcome)


@app.command()
def move(
    database_url: Annotated[
        str, typer.Option(envvar="CONTROLPLANE_DATABASE_URL", metavar="URL", help="The team's Postgres.")
    ],
    yes: Yes = False,
) -> None:
    """Take this project from the embedded server to a team's. First shows what colleagues will see."""
    from controlplane.admin.team import joining, loading, moving

    scope = here()
    plan = moving.plan(scope, database_url)
    _preview(plan)
    confirm(f"Move {scope.project.name} to {plan.database}?", yes)
    outcome = moving.move(scope, plan)
    say(f"Moved {sum(outcome.added.values()):,} rows. The project is now on {plan.database}.")
    del outcome.left_out[loading.ADMINS]  # they are personal rules now
    _left_out(outcome)
    for line in joining.announce(here()):
        say(line)


def _preview(plan: Plan) -> None:
    who = ", ".join(plan.colleagues) or "those whom you add later"
    say(f"What colleagues ({who}) will see:")
    for kind, texts in plan.seen.items():
        if kind != "rules" or plan.is_admin:
            say(f"  {kind.capitalize()} ({len(texts):,})")
            for text in texts[-SHOWN:]:
                say(f"    {one_line(text, 100)}")
            if len(texts) > SHOWN:
                say(f"    and {len(texts) - SHOWN:,} more")
    say("  Each task's files, todos, branch and next step")
    say(f"  The audit trail ({plan.counts['guard_decisions']:,} rows), with the commands that were refused")
    private = f"your whole prompts, reasoning and tool output ({plan.counts['events']:,} turns)"
    if plan.shares_transcripts:
        say(f"  Also {private}, since share_transcripts is on")
    else:
        say(f"Copied too, but hidden from colleagues: {private}. Whoever runs the server can read them.")
    if "rules" in plan.seen and not plan.is_admin:
        say(f"You are not an admin there, so your {len(plan.seen['rules'])} rule(s) become personal rules.")
    say("`controlplane export` prints all of it, and `controlplane purge` takes something out first.")


@app.command()
def purge(
    session: Annotated[str | None, typer.Option(metavar="ID", help="A session's id, or its start.")] = None,
    text: Annotated[
        str | None, typer.Option(help="Exact text, in any letter case; - reads it from standard input.")
    ] = None,
    lift: Annotated[bool, typer.Option("--lift", help="Let it be recorded again from now on.")] = False,
    yes: Yes = False,
) -> None:
    """Remove a session or a text everywhere, and keep it from being recorded again."""
    from controlplane.admin.team import purging

    if (session is None) == (text is None):
        raise ControlplaneError("Say what to purge: either --session ID or --text TEXT.")
    scope = here()
    if session is not None:
        target = purging.of_session(scope, session)
    else:
        target = purging.of_text(scope, sys.stdin.read(10 * purging.MAX_TEXT) if text == "-" else text or "")
    what = f"session {target.session}" if target.session else "that text"
    if lift:
        purging.lift(scope, target)
        say(f"From now on {what} can be recorded again.")
        return
    if not yes:
        confirm(f"Purge {what} for good? It is in {_tally(purging.rehearse(scope, target))}.", yes)
    heirs = purging.heirs(scope, target) if target.session else []
    say(f"Purged {what} from {_tally(purging.purge(scope, target))}, and from this machine's journal.")
    if target.text and not target.everyone:
        say("Only your own rows were changed. An admin's purge reaches colleagues' and the audit trail.")
    if heirs:
        say("These sessions went on with its task, and keep what they took over. Purge them, or the text:")
        say("\n".join(f"  {heir}" for heir in heirs))
    say("The clients' own transcripts are not changed.")


def _tally(counts: Mapping[str, int]) -> str:
    listed = ", ".join(f"{kind.replace('_', ' ')}: {count:,}" for kind, count in counts.items())
    return f"{sum(counts.values()):,} row(s)" + (f" ({listed})" if listed else "")


def _left_out(outcome: Outcome) -> None:
    for why, count in outcome.left_out.items():
        warn(f"Left out: {count:,} row(s) that {why}.")
