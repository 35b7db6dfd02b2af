"""`controlplane resume` and `import`: taking up earlier work."""

from __future__ import annotations

from typing import Annotated

import typer

from controlplane.cli.common import AsJson, here, print_json, say, warn
from controlplane.cli.help import Topic
from controlplane.cli.task_support import LEFT_TO_THE_HOOK, agent_session, deliver, is_sandboxed

TOPIC = Topic.TASKS
app = typer.Typer()


@app.command()
def resume(
    topic: Annotated[
        list[str] | None,
        typer.Argument(metavar="[ID_OR_TOPIC]", help="By default, your latest task, on this branch first."),
    ] = None,
    take: Annotated[
        bool, typer.Option("--take", help="Take over a colleague's task. They are told.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Print a task's state. When an agent runs this, its session takes the task over."""
    from controlplane.continuity import agent_commands, service

    session, query = agent_session(), " ".join(topic or ())
    if is_sandboxed():
        text = f"{LEFT_TO_THE_HOOK} If it gives no task, use the MCP tool `resume_task`."
    else:
        scope = here()
        served = session and agent_commands.was_served(scope, session)
        text = LEFT_TO_THE_HOOK if served else service.resume(scope, query, session, take)
        deliver(scope)
    print_json({"text": text}) if as_json else say(text)


@app.command("import")
def import_(as_json: AsJson = False) -> None:
    """Load this repository's past sessions from the clients' transcripts. Nothing is loaded twice."""
    from controlplane.clients import registry
    from controlplane.continuity import importing
    from controlplane.memory.extraction import job

    scope = here()
    found, loaded = importing.past_sessions(scope, registry.NAMES, registry.transcripts), 0
    sessions = {}
    for number, (client, origin) in enumerate(found, 1):
        new = False
        for _ in importing.load(scope, client, origin, registry.transcripts):
            if not new:
                warn(f"[{number}/{len(found)}] {client} {origin.agent or origin.session}")
            new = True
            deliver(scope)
        loaded += new
        if not origin.agent:  # also if it is not new, since an earlier import may have been cut short
            sessions[origin.session] = client
    job.from_past(scope, sessions)
    if as_json:
        print_json({"found": len(found), "imported": loaded})
    elif found:
        rest = "; the rest had nothing new" if loaded < len(found) else ""
        say(f"Imported {loaded} of {len(found)} transcripts{rest}.")
        say("`controlplane memory review` goes through any notes that were made from them.")
    else:
        say("The clients have kept no session of this repository.")
