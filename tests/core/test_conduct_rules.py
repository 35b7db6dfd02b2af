import json

import pytest

from controlplane.core.conduct import DEFAULT_BRANCH, LINTER, TESTS, Act, ConductRule, understood, validate
from controlplane.core.errors import ControlplaneError

WORDED = {
    "never commit": ConductRule(Act.COMMIT, words="Don't commit.", file="AGENTS.md", line=3, locked=True),
    "never push to main or the default branch": ConductRule(Act.PUSH, ("main", DEFAULT_BRANCH)),
    "never commit local.toml": ConductRule(Act.COMMIT, targets=("local.toml",)),
    "never use npm or yarn": ConductRule(Act.USE_MANAGER, targets=("npm", "yarn")),
    "never use a package manager other than uv": ConductRule(Act.USE_MANAGER, excepted=("uv",)),
    "never run `make reset` unless asked": ConductRule(Act.RUN, targets=("make reset",), unless_asked=True),
    "never change the tests": ConductRule(Act.EDIT, targets=(TESTS,)),
    "never change files other than /a.py": ConductRule(Act.EDIT, excepted=("/a.py",)),
    "never push until `make` and the linter have passed": ConductRule(Act.PUSH, requires=("make", LINTER)),
}


def test_a_rule_is_put_in_words_and_survives_json():
    for words, rule in WORDED.items():
        assert validate(rule).name == words
        assert ConductRule.from_json(json.loads(json.dumps(rule.to_json()))) == rule


def test_what_a_later_version_stored_costs_no_other_rule():
    stored = [{"action": "teleport"}, {"action": "push", "colour": 1}, {"action": "push", "branches": "x"}]
    assert understood(stored) == (ConductRule(Act.PUSH),)


@pytest.mark.parametrize(
    ("rule", "says"),
    [
        (ConductRule(Act.DEPLOY, ("main",)), "not done on a branch"),
        (ConductRule(Act.PUSH, targets=("a",)), "takes no files"),
        (ConductRule(Act.RUN), "needs the command"),
        (ConductRule(Act.USE_MANAGER, targets=("nmp",)), "`nmp` is not a package manager"),
        (ConductRule(Act.PUSH, requires=("@vibes",)), "not a kind of check"),
        (ConductRule(Act.PUSH, ("a\nb",)), "control character"),
        (ConductRule(Act.PUSH, ("a",) * 51), "at most 50"),
        (ConductRule(Act.PUSH, warn=True, locked=True), "only one of these"),
    ],
)
def test_a_rule_that_cannot_be_enforced_says_why(rule, says):
    with pytest.raises(ControlplaneError, match=says):
        validate(rule)
