"""Checking the installation."""

from __future__ import annotations

import os
import platform
from dataclasses import asdict
from typing import Annotated

import typer

from controlplane import __version__
from controlplane.cli.common import AsJson, print_json, say
from controlplane.cli.help import Topic
from controlplane.core import faults
from controlplane.core.home import Home

TOPIC = Topic.STATUS
app = typer.Typer()


@app.command()
def doctor(
    clear: Annotated[bool, typer.Option("--clear", help="Dismiss the recorded faults first.")] = False,
    as_json: AsJson = False,
) -> None:
    """Check the installation, firing the installed hooks for real. Exits with 1 if anything is wrong."""
    from controlplane.admin.doctor import examine

    home = Home.find()
    for fault in faults.current(home) if clear else ():
        faults.clear(home, fault.key)
    findings = examine(home, os.getcwd())
    if as_json:
        print_json([asdict(finding) for finding in findings])
    else:
        say(
            f"controlplane {__version__}, Python {platform.python_version()}, {platform.platform(terse=True)}"
        )
        for finding in findings:
            say(f"{'ok  ' if finding.ok else 'FAIL'}  {finding.check:9} {finding.detail}")
            if finding.remedy:
                say(f"{'':16}{finding.remedy}")
        if any(finding.check == "fault" for finding in findings):
            say("`controlplane doctor --clear` dismisses faults that are over.")
    if not all(finding.ok for finding in findings):
        raise typer.Exit(1)
