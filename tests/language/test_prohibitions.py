from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from controlplane.core.tasks import Mode, TaskRule
from controlplane.language.instructions import sentences
from controlplane.language.prohibitions import MAX_RULES, apply
from controlplane.language.prohibitions.paths import Repository

LINES = Path(__file__).with_name("prohibition_cases.txt").read_text(encoding="utf-8").splitlines()
CASES = [
    line.replace("\\n", "\n").replace("\\r", "\r").split(" <= ") for line in LINES if line[:1] not in "#"
]


def after(prompts, root, cwd=""):
    earlier = rules = ()
    for prompt in prompts:
        just_made, earlier = bool(set(rules) - set(earlier)), rules
        rules = apply(prompt, rules, str(root.resolve()), str(root / cwd), just_made=just_made)
    return rules


@pytest.mark.parametrize(("expected", "prompts"), CASES)
def test_the_rules_that_stand(repo_template, expected, prompts):
    rules = after(prompts.split(" >> "), repo_template)
    shown = [f"{rule.pattern}:{rule.mode}".removesuffix(":read-only") for rule in rules]
    assert sorted(shown or "-") == sorted(expected.split())
    assert all(rule.words in prompts.replace("\r", "") for rule in rules)


def test_what_is_enforced_is_also_kept(repo_template):
    prompts = [prompts for _, prompts in CASES if " >> " not in prompts]
    lost = [
        rule.words
        for prompt in prompts
        for rule in after([prompt], repo_template)
        if rule.words not in sentences(prompt) and not rule.pattern.startswith("!")
    ]
    assert lost == []


def test_a_rule_holds_its_sentence_word_for_word(repo):
    rules = after(["Add exports.  Please   DON'T touch `tests/`!  Thanks."], repo)
    assert rules == (TaskRule("/tests", Mode.READ_ONLY, "Please   DON'T touch `tests/`!"),)


def test_a_slip_is_read_as_meant_and_kept_as_typed(repo):
    assert after(["dnt chnage seed/"], repo) == (TaskRule("/seed", Mode.READ_ONLY, "dnt chnage seed/"),)


def test_the_sentence_that_a_pronoun_refers_to_is_kept_with_it():
    prompt = "Add exports. src/app.py is generated. Don't edit it."
    assert sentences(prompt) == ["src/app.py is generated.", "Don't edit it."]


def test_a_path_is_looked_for_from_the_working_directory_first(repo):
    assert after(["Don't touch data/ or ../seed"], repo, "src") == (
        TaskRule("/src/data", Mode.READ_ONLY, "Don't touch data/ or ../seed"),
        TaskRule("/seed", Mode.READ_ONLY, "Don't touch data/ or ../seed"),
    )


def test_absolute_paths_spaces_and_brackets(repo):
    (repo / "src/[id].tsx").touch()
    (repo.parent / "cli").mkdir()
    prompt = f'Never edit {repo}/seed, "data/raw/survey 2024.csv", src/[id].tsx or ../cli.'
    assert [(rule.pattern, rule.outside) for rule in after([prompt], repo)] == [
        ("/seed", False),
        ("/data/raw/survey 2024.csv", False),
        ("/src/\\[id].tsx", False),
        (f"{repo.parent}/cli", True),
    ]


def test_an_ordinary_prompt_does_not_look_at_the_disk(repo, monkeypatch):
    monkeypatch.setattr(Repository, "_resolve", lambda *_: pytest.fail("it looked"))
    assert after(["Fix util.py, I don't see why it fails. No idea."], repo) == ()


def test_the_number_of_rules_is_bounded(repo):
    assert len(after([" ".join(f"Don't touch part{n}/." for n in range(300))], repo)) == MAX_RULES


WORDS = sorted({word for _, prompts in CASES for word in prompts.split(" ")} | {"\x00", "\ud800", "\n"})


@given(words=st.lists(st.sampled_from(WORDS), max_size=25))
def test_any_words_are_safe_and_a_fence_silences_them(repo_template, words):
    prompt = " ".join(words)
    assert all(rule.words in prompt.replace("\r", "") for rule in after([prompt], repo_template))
    assert after([f"`````\n{prompt}\n`````"], repo_template) == ()
