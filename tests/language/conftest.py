from pathlib import Path

import pytest

from controlplane.language import chat


def pytest_generate_tests(metafunc):
    """A test that takes `case` runs for each line of its module's table."""
    if "case" in metafunc.fixturenames:
        lines = Path(__file__).with_name(metafunc.module.TABLE).read_text(encoding="utf-8").splitlines()
        cases = [line.replace("\\n", "\n").replace("\\r", "\r") for line in lines if line[:1] not in "#"]
        metafunc.parametrize("case", [case.split(" <= ") for case in cases], ids=cases)


@pytest.fixture
def after(repo_template):
    """The terms after some prompts."""

    def terms(*prompts, root=repo_template, cwd="", question=""):
        earlier = now = chat.Terms()
        for prompt in prompts:
            just_made, earlier = bool({*now.paths, *now.conduct} - {*earlier.paths, *earlier.conduct}), now
            now = chat.apply(
                prompt, now, str(root.resolve()), str(root / cwd), just_made=just_made, question=question
            )
        return now

    return terms


@pytest.fixture
def short():
    """A rule of conduct as the tables write it."""

    def written(rule):
        parts = (("=", rule.targets), ("!", rule.excepted), ("@", rule.branches), (">", rule.requires))
        return (
            rule.action
            + "".join(mark + ",".join(names) for mark, names in parts if names)
            + "?" * rule.unless_asked
        )

    return written
