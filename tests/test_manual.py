"""The links, commands and options in the README, the manual and the decisions all exist."""

import re
from pathlib import Path

import pytest
import typer.main

from controlplane.cli.main import application

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("adr/*.md"))]


def prose(page):
    return re.sub(r"(?ms)^```.*?^```$", "", page.read_text(encoding="utf-8"))


def typed(page):
    """Code spans and shell blocks."""
    blocks = re.findall(r"(?ms)^```sh\n(.*?)^```$", page.read_text(encoding="utf-8"))
    return "\n".join([*blocks, *re.findall(r"`[^`]+`", prose(page))])


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    return re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))


def leads_somewhere(page, path, anchor):
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    assert [link for link in links(page) if not leads_somewhere(page, *link)] == []


def unknown_words(root, line):
    command = root
    for word in line.split():
        if word.startswith("--") and word != "--":
            if not any(word in (*each.opts, *each.secondary_opts, "--help") for each in command.params):
                yield word
        elif hasattr(command, "commands") and word.islower():
            if word not in command.commands:
                yield word
            command = command.commands.get(word, command)


def test_commands_and_their_options_exist():
    root = typer.main.get_command(application())
    named = rf"(?m)(?:^`?controlplane |^`(?=(?:{'|'.join(root.commands)}) .*--))([^`#|\n]*)"
    lines = {line for page in PAGES for line in re.findall(named, typed(page))}
    assert len(lines) > 100
    plain = (re.sub(r"""'.*?'|".*?"|[][]""", "", line) for line in lines)
    assert {line: words for line in plain if (words := [*unknown_words(root, line)])} == {}


def test_the_readme_lists_every_page():
    listed = {ROOT / path for path, _ in links(ROOT / "README.md")}
    assert set(ROOT.glob("docs/*.md")) - listed == set()
