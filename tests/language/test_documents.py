"""Rules from AGENTS.md and CLAUDE.md."""

from controlplane.core.conduct import ConductRule
from controlplane.language import document_rules

TABLE = "document_cases.txt"


def test_the_rules_of_a_file(repo_template, short, case):
    expected, text = case
    found = document_rules.read(text.replace("\n", "\r\n"), str(repo_template.resolve()))
    shown = [
        short(rule) if isinstance(rule, ConductRule) else f"{rule.pattern}:{rule.mode}{'*' * by_hand}"
        for _, _, rule, by_hand in found
        if rule
    ]
    assert sorted(shown or "-") == sorted(expected.split("; "))


def test_each_finding_has_its_line_and_its_words(repo_template):
    text = (
        "# Shop\n<!--\n\n-->\n```\nx\n```\n- Never commit secrets.\n- Be kind. **Never** push\n  to main.\n"
    )
    found = document_rules.read(text, str(repo_template.resolve()))
    assert [(each.line, each.words, bool(each.rule)) for each in found] == [
        (8, "Never commit secrets.", False),
        (9, "**Never** push to main.", True),
    ]


def test_a_nested_file_speaks_of_its_own_folder(repo_template):
    found = document_rules.read(
        "Never edit `data/`, `build/` or `*.sql`.", str(repo_template.resolve()), "src"
    )
    assert [each.rule.pattern for each in found] == ["/src/data", "/src/build", "/src/**/*.sql"]
