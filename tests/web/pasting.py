"""Running the commands that a page offers."""

import html
import re
import shlex
from contextlib import chdir
from functools import cache

from typer.main import get_command

from controlplane.cli.main import application

_cli = cache(lambda: get_command(application()))


def offered(page, containing=""):
    lines = re.findall(r"<code>([^<]*)</code>\s*<button[^>]*data-copy", page.html)
    return [line for line in map(html.unescape, lines) if containing in line]


def paste(desk, line):
    """In this process, at the desk whose home is the test's. A failure raises."""
    program, *arguments = shlex.split(line)
    assert program == "controlplane"
    with chdir(desk.repo):
        assert not _cli().main(arguments, standalone_mode=False)
