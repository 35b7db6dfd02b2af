"""The templates, and how values read in them."""

from __future__ import annotations

import re
import shlex
import time
from collections.abc import Iterable
from datetime import UTC, datetime

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from controlplane.clients.registry import TITLES
from controlplane.continuity.state import rule_name, short_id
from controlplane.core.text import ago, counted, one_line, printable
from controlplane.vault.coverage import size
from controlplane.web.diffs import visible


def client(name: str) -> str:
    return TITLES.get(name, "command line" if name in ("", "cli") else name)


def when(moment: datetime | float) -> Markup:
    return _time(moment, ago(time.time() - _local(moment).timestamp()))


def clock(moment: datetime | float) -> Markup:
    """With the day, unless that is today."""
    local = _local(moment)
    return _time(
        moment, f"{local:%H:%M}" if local.date() == datetime.now().date() else f"{local:%d %b %H:%M}"
    )


def ticks(message: str) -> Markup:
    """The product's messages put commands in backticks."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(printable(message)))))


def commands(advice: str) -> list[list[str]]:
    """The arguments of each command that our own advice names, but for those with a word to fill in."""
    return [each.split() for each in dict.fromkeys(re.findall(r"`controlplane ([a-z -]+)`", advice))]


def shell(words: Iterable[object]) -> str:
    return shlex.join(map(str, words))


def _local(moment: datetime | float) -> datetime:
    return (moment if isinstance(moment, datetime) else datetime.fromtimestamp(moment, UTC)).astimezone()


def _time(moment: datetime | float, shown: str) -> Markup:
    local = _local(moment)
    return Markup('<time datetime="{}" title="{}">{}</time>').format(
        local.isoformat(timespec="seconds"), f"{local:%Y-%m-%d %H:%M:%S %Z}", shown
    )


def _shown(value: object) -> object:
    return printable(value) if type(value) is str else "" if value is None else value


TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=_shown,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.filters.update(
    ago=ago,
    client=client,
    clock=clock,
    commands=commands,
    counted=counted,
    one_line=one_line,
    rule_name=rule_name,
    shell=shell,
    short=short_id,
    size=size,
    ticks=ticks,
    visible=visible,
    when=when,
)
