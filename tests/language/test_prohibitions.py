from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from controlplane.core.tasks import Mode, TaskRule
from controlplane.language.chat import MAX_RULES, Terms
from controlplane.language.instructions import kept
from controlplane.language.paths import Repository

TABLE = "prohibition_cases.txt"
LINES = Path(__file__).with_name(TABLE).read_text(encoding="utf-8").splitlines()
PROMPTS = [
    line.replace("\\n", "\n").replace("\\r", "\r").split(" <= ")[1] for line in LINES if line[:1] not in "#"
]


def test_the_rules_that_stand(after, case):
    expected, prompts = case
    rules = after(*prompts.split(" >> ")).paths
    shown = [f"{rule.pattern}:{rule.mode}".removesuffix(":read-only") for rule in rules]
    assert sorted(shown or "-") == sorted(expected.split())
    assert all(rule.words in prompts.replace("\r", "") for rule in rules)


def test_what_is_enforced_is_also_kept(after):
    prompts = [prompts for prompts in PROMPTS if " >> " not in prompts]
    lost = [rule.words for prompt in prompts for rule in after(prompt).paths if not any(kept(prompt))]
    assert lost == []


def test_a_rule_holds_its_sentence_word_for_word(after, repo):
    rules = after("Add exports.  Please   DON'T touch `tests/`!  Thanks.", root=repo).paths
    assert rules == (TaskRule("/tests", Mode.READ_ONLY, "Please   DON'T touch `tests/`!"),)


def test_a_slip_is_read_as_meant_and_kept_as_typed(after, repo):
    assert after("dnt chnage seed/", root=repo).paths == (
        TaskRule("/seed", Mode.READ_ONLY, "dnt chnage seed/"),
    )


def test_the_sentence_that_a_pronoun_refers_to_is_kept_with_it():
    prompt = "Add exports. src/app.py is generated. Don't edit it."
    assert kept(prompt).instructions == ["src/app.py is generated.", "Don't edit it."]


def test_a_path_is_looked_for_from_the_working_directory_first(after, repo):
    assert after("Don't touch data/ or ../seed", root=repo, cwd="src").paths == (
        TaskRule("/src/data", Mode.READ_ONLY, "Don't touch data/ or ../seed"),
        TaskRule("/seed", Mode.READ_ONLY, "Don't touch data/ or ../seed"),
    )


def test_absolute_paths_spaces_and_brackets(after, repo):
    (repo / "src/[id].tsx").touch()
    (repo.parent / "cli").mkdir()
    prompt = f'Never edit {repo}/seed, "data/raw/survey 2024.csv", src/[id].tsx or ../cli.'
    assert [(rule.pattern, rule.outside) for rule in after(prompt, root=repo).paths] == [
        ("/seed", False),
        ("/data/raw/survey 2024.csv", False),
        ("/src/\\[id].tsx", False),
        (f"{repo.parent}/cli", True),
    ]


def test_an_ordinary_prompt_does_not_look_at_the_disk(after, repo, monkeypatch):
    monkeypatch.setattr(Repository, "_resolve", lambda *_: pytest.fail("it looked"))
    assert after("Fix util.py, I don't see why it fails. No idea.", root=repo).paths == ()


def test_the_number_of_rules_is_bounded(after, repo):
    assert len(after(" ".join(f"Don't touch part{n}/." for n in range(300)), root=repo).paths) == MAX_RULES


WORDS = sorted({word for prompts in PROMPTS for word in prompts.split(" ")} | {"\x00", "\ud800", "\n"})


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(words=st.lists(st.sampled_from(WORDS), max_size=25))
def test_any_words_are_safe_and_a_fence_silences_them(after, words):
    prompt = " ".join(words)
    assert all(rule.words in prompt.replace("\r", "") for rule in after(prompt).paths)
    assert after(f"`````\n{prompt}\n`````") == Terms()
