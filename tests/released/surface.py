"""The public surface of whichever controlplane this Python imports, a line for each promise.

Run as a script, it prints them.
"""

import asyncio
import hashlib
import importlib
import pkgutil
from pathlib import Path

import typer.main

from controlplane import web
from controlplane.cli.main import application
from controlplane.core import resources
from controlplane.core.settings import Settings
from controlplane.mcp import server
from controlplane.store.journal import database


def commands(command, path="controlplane"):
    yield f"command {path}"
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    for place, each in enumerate(arguments, 1):
        yield f"command {path} takes argument {place}"
        yield from [f"command {path} repeats argument {place}"] * (each.nargs == -1)
        yield from [f"command {path} requires argument {place}"] * each.required
    for each in command.params:
        for flag in (*each.opts, *each.secondary_opts) if each not in arguments else ():
            yield f"command {path} takes {flag}{'' if each.is_flag else ' VALUE'}"
            yield from [f"command {path} repeats {flag}"] * each.multiple
            yield from [f"command {path} requires {flag}"] * each.required
            yield from [f"command {path} reads {flag} from {each.envvar}"] * bool(each.envvar)
    for name, each in getattr(command, "commands", {}).items():
        yield from commands(each, f"{path} {name}")


def tools():
    for tool in asyncio.run(server.build().list_tools()):
        yield f"tool {tool.name}"
        yield from (f"tool {tool.name} requires {name}" for name in tool.input_schema.get("required", ()))
        for name, schema in tool.input_schema["properties"].items():
            for form in schema.get("anyOf", [schema]):
                for value in form.get("enum", [form.get("type")]):
                    yield f"tool {tool.name} takes {name} {value}"


def routes():
    for found in pkgutil.iter_modules(web.__path__):
        router = getattr(importlib.import_module(f"{web.__name__}.{found.name}"), "router", None)
        for route in router.routes if router else ():
            # A route that takes any id still takes a whole one.
            paths = {route.path, route.path.replace("{id}", "{id:uuid}")}
            yield from (f"route {method} {path}" for method in route.methods for path in paths)


def checksums():
    for path in (
        *(resources.migrations() / "versions").glob("[0-9]*.py"),
        *Path(database.SCHEMA).glob("*.sql"),
    ):
        yield f"schema {path.name} {hashlib.sha256(path.read_bytes()).hexdigest()}"


def lines():
    settings = (f"setting {name}" for name in Settings.model_fields)
    return sorted(
        {*commands(typer.main.get_command(application())), *tools(), *routes(), *settings, *checksums()}
    )


if __name__ == "__main__":
    print("\n".join(lines()))
