"""The sentences that docs/rules.md quotes are read as it says."""

from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs/rules.md").read_text(encoding="utf-8")


def sentences(heading, column):
    rows = PAGE.split(heading)[1].split("\n\n")[0].splitlines()[2:]
    cells = [row.split("|")[column].strip() for row in rows]
    return [sentence for cell in cells if " · " in cell for sentence in cell.split(" · ")]


@pytest.mark.parametrize(
    ("heading", "column", "enforced"), [("| You write |", 1, True), ("| Kind | Example |", 2, False)]
)
def test_what_makes_a_rule(after, heading, column, enforced):
    terms = {sentence: after(sentence) for sentence in sentences(heading, column)}
    assert terms
    assert [
        sentence for sentence, made in terms.items() if bool(made.paths or made.conduct) != enforced
    ] == []
