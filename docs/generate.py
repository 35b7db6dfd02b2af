"""Writes reference.md from the code: python -m docs.generate"""

import asyncio
import inspect
from pathlib import Path

import typer.main

from controlplane.cli.main import application
from controlplane.core.settings import Settings
from controlplane.mcp import server

PAGE = Path(__file__).with_name("reference.md")
OPENING = """\
# Reference

Written from the code by `python -m docs.generate`; a test fails when it is out of date.

The public surface is what this page lists, the [dashboard's routes](dashboard.md) and the
[installed hook commands](clients.md). It keeps working in later releases, and `--json` output only gains
fields. The Python modules are internal. [Operations](operations.md#exit-codes) has the exit codes.
"""
SETTINGS = """\
## Settings

A machine's settings are in `settings.toml`, in `~/.controlplane` or where `CONTROLPLANE_HOME` points.
For a command, `CONTROLPLANE_NAME` overrides `name`. The worker reads only the file: run `controlplane down`
after you change it. `controlplane config list` shows the settings that a [members share](team.md#settings).
"""


def table(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    cells = ([" ".join(str(cell).split()).replace("|", r"\|") for cell in line] for line in lines)
    return "".join(f"| {' | '.join(line)} |\n" for line in cells) if rows else ""


def commands(group, path=()):
    for name, command in sorted(group.commands.items()):
        if command.hidden:
            continue
        if getattr(command, "invoke_without_command", True):
            yield (*path, name), command
        if hasattr(command, "commands"):
            yield from commands(command, (*path, name))


def spelling(parameter):
    if parameter.param_type_name == "argument":
        name = (parameter.metavar or parameter.name).upper() + "..." * (parameter.nargs == -1)
        return name if parameter.required or name.startswith("[") else f"[{name}]"
    flags = ", ".join([*parameter.opts, *parameter.secondary_opts])
    return flags if parameter.is_flag else f"{flags} {parameter.metavar or parameter.name.upper()}"


def meaning(parameter):
    notes = [parameter.help or ""]
    if parameter.default and not callable(parameter.default):
        notes.append(f"Default: `{parameter.default}`.")
    if parameter.envvar:
        notes.append(f"Variable: `{parameter.envvar}`.")
    return " ".join(notes)


def command_section(path, command):
    shown = [each for each in command.params if not each.hidden]
    arguments = [spelling(each) for each in shown if each.param_type_name == "argument"]
    rows = [(f"`{spelling(each)}`", meaning(each)) for each in shown if meaning(each)]
    title = " ".join([*path, *arguments])
    return f"### `{title}`\n\n{inspect.cleandoc(command.help)}\n\n{table(('Takes', 'Meaning'), rows)}"


def settings_section():
    rows = [
        (f"`{name}`", "" if field.default is None else f"`{str(field.default).lower()}`", field.description)
        for name, field in Settings.model_fields.items()
    ]
    return f"{SETTINGS}\n{table(('Name', 'Default', 'Meaning'), rows)}"


def tool_section(tool):
    required = tool.input_schema.get("required", ())
    rows = [
        (f"`{name}`" + " (required)" * (name in required), schema.get("description", ""))
        for name, schema in tool.input_schema["properties"].items()
    ]
    return f"### `{tool.name}`\n\n{tool.description}\n\n{table(('Argument', 'Meaning'), rows)}"


def page():
    root = typer.main.get_command(application())
    sections = [
        OPENING,
        "## Commands",
        "Each acts on the project of the working directory, and never prompts without a terminal.",
        table(
            ("`controlplane` itself takes", "Meaning"), [(f"`{spelling(p)}`", p.help) for p in root.params]
        ),
        *(command_section(path, command) for path, command in commands(root)),
        settings_section(),
        "## MCP tools",
        *map(tool_section, asyncio.run(server.build().list_tools())),
    ]
    return "\n\n".join(section.strip() for section in sections) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
