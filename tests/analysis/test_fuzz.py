"""Whatever the text, the analyser answers or raises one of its own errors."""

import json
import random
import re
from contextlib import suppress
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from controlplane.analysis.effects import Circumstances, TooLargeError
from controlplane.analysis.inquiry import Inquiry
from controlplane.analysis.programs import catalogue, registry
from controlplane.analysis.shell.parser import parse_fully
from controlplane.analysis.shell.plain import parse_plain
from controlplane.core.patches import file_uses
from tests.analysis.judging import analysis_of

LINES = [line for file in sorted(Path(__file__).parent.glob("corpus/shell*")) for line in file.open()]
COMMANDS = [json.loads(line)["command"] for line in LINES]
TOKENS = sorted({token for command in COMMANDS for token in re.findall(r"'[^']*'|\S+", command)})
ESCAPED = r'grep "a\|b\"c\$d\\" x'
ODD = [
    "''",
    "-",
    "--",
    "$(unknown)",
    '"$(unknown)/x"',
    "é",
    "$'\\n'",
    "$'\\xff'",
    "-1",
    "9" * 30,
    "/dev/null",
    "'['",
]


def survives(command, repo):
    with suppress(TooLargeError):
        assert all(effect.path.startswith("/") for effect in analysis_of(command, repo, seconds=5).effects)


def test_mangled_commands(repo):
    rng = random.Random(1)
    for _ in range(500):
        words = rng.choice(COMMANDS).split(" ")
        for _ in range(rng.randint(1, 3)):
            start = rng.randrange(len(words) + 1)
            words[start : start + rng.randint(0, 1)] = [rng.choice(rng.choice([TOKENS, ODD]))] * rng.randint(
                0, 1
            )
        survives(" ".join(words), repo)


def test_every_program_with_arbitrary_arguments(repo):
    rng = random.Random(2)
    plain = [token for token in TOKENS if parse_plain(f"x {token}")]
    for name in sorted({*" ".join(registry.HANDLERS.values()).split(), *catalogue.NAMES}):
        calls = [[name, *rng.choices(plain + ODD * 20, k=count)] for count in range(6)]
        survives("; ".join(" ".join(call) for call in calls), repo)


def test_the_quick_parser_gives_shfmts_tree(programs):
    inquiry = Inquiry(Circumstances("/", {}, str(programs / "shfmt"), 120))
    quick = {command: tree for command in [*COMMANDS, ESCAPED] if (tree := parse_plain(command))}
    assert len(quick) > 100
    assert parse_fully(inquiry, "\n".join(quick)) == [node for tree in quick.values() for node in tree]


HEADERS = st.sampled_from(
    ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ", "+", "@@"]
)


@given(st.lists(st.tuples(HEADERS, st.text(max_size=8)).map("".join)), st.sampled_from(["\n", "\r\n"]))
def test_any_patch_names_only_paths_that_are_in_it(lines, ending):
    patch = ending.join(lines)
    for use in file_uses(patch):
        assert use.path and use.path in patch and "\n" not in use.path and use.path[-1] not in " \r"
