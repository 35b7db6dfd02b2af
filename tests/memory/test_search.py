import json
import socket
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from controlplane.core import dates
from controlplane.core.errors import ControlplaneError
from controlplane.memory import embedding, jobs, note_cache, retrieval, search_models, service, words
from controlplane.store.postgres import vectors
from tests.support.memories import add_checkpoint, add_task, add_turn, found, insert, sql

STALE = "getOrderById in src/orders/repo_cache.py serves stale rows; see HTTPServerError."
LOGIN = "Staff sign in through the company's single sign-on, so we hold no passwords."
PICTURES = "Thumbnails are made by a background worker."


def use_model(scope, name):
    sql(scope, "UPDATE projects SET settings = settings || %s", (json.dumps({"embedding_model": name}),))


def embed_all(scope):
    while jobs.embed(scope):
        pass


@pytest.mark.parametrize(
    "query",
    [
        "getOrderById",
        "getorderbyid",
        "get_order_by_id",
        "repo cache",
        "RepoCache",
        "orders/repo_cache.py",
        "http",
    ],
)
def test_identifiers_and_paths_are_found_whole_and_in_pieces(scope, query):
    for text in (STALE, "Each order has a row.", LOGIN):
        service.remember(scope, text)
    assert found(scope, query)[0] == STALE


@pytest.mark.parametrize("few", [0, 2000], ids=["by the index", "one by one"])
def test_the_nearest_are_of_what_the_member_may_see_and_the_filters_leave(model, colleague, monkeypatch, few):
    ann, bo = colleague("ann"), colleague("bo")
    monkeypatch.setattr(vectors, "FEW", few)
    monkeypatch.setattr(retrieval, "POOL", 1)
    for text, kind in ((STALE, "note"), (PICTURES, "note"), (LOGIN, "note"), ("Users authenticate.", "fix")):
        service.remember(ann, text, kind=kind)
    add_turn(ann, "Photos are scaled down on upload.")
    add_turn(bo, "Image resizing is done on upload.")
    embed_all(ann), embed_all(bo)
    assert set(found(ann, "image resizing")) == {PICTURES, "Photos are scaled down on upload."}
    assert found(ann, "user authentication", kind="note") == [LOGIN]
    assert {row["private_to"] for row in sql(ann, "SELECT * FROM passages")} == {"", ann.project.member}
    (theirs,) = sql(bo, "SELECT n FROM passages WHERE private_to <> ''")
    sql(ann, "SELECT save_passages(%s, %s, 'x', 'x', '{}')", (ann.project.id, theirs["n"]))
    assert sql(bo, "SELECT n FROM passages WHERE private_to <> ''") == [theirs]


def test_a_hit_is_the_passage_that_answers_and_nothing_is_said_when_none_does(scope, model):
    report = "\n\n".join(f"Step {number} went well. " + "The tests of it pass. " * 20 for number in range(8))
    add_turn(
        scope, f"{report}\n\n## Why it hung\n\nThe importer waited for a lock that the nightly job held."
    )
    add_turn(scope, "Let me check why the importer hung.")
    service.remember(scope, PICTURES)
    embed_all(scope)
    assert found(scope, "why did the importer hang?")[0].endswith("a lock that the nightly job held.")
    assert len(found(scope, "why did the importer hang?")[0]) < 610
    assert found(scope, "why did we choose Kafka over RabbitMQ for the billing events?") == []


def test_among_common_words_the_entry_with_all_of_them_is_found(scope, monkeypatch):
    monkeypatch.setattr(words, "COMMON", 3)
    for number, text in enumerate(
        ["the cache is warm", "the queue is long"] * 6 + ["the cache feeds the queue"]
    ):
        add_turn(scope, f"{text} {number}", session_id=f"s{number}")
    assert found(scope, "cache queue")[0] == "the cache feeds the queue 12"


def test_few_hits_are_not_padded_with_unrelated_turns(scope, model):
    add_turn(scope, PICTURES)
    for number, text in enumerate((LOGIN, "Please tidy the order totals.", "The tests pass now.", STALE)):
        add_turn(scope, text, session_id=f"other{number}")
    embed_all(scope)
    assert found(scope, "thumbnails") == [PICTURES]


def test_meaning_is_found_without_a_shared_word(scope, model):
    for text in (STALE, LOGIN, PICTURES):
        service.remember(scope, text)
    assert found(scope, "user authentication")[0] == LOGIN
    assert found(scope, "image resizing")[0] == PICTURES
    assert service.search_state(scope).startswith(f"hybrid, with {model.name}")


def test_all_three_sources_are_searched_and_read_in_full(scope):
    task = add_task(scope, "Move exports")
    long = "filler " * 300 + "the parquet writer leaks" + " filler" * 300
    turn = add_turn(scope, long, used_at=datetime(2020, 1, 1, tzinfo=UTC))
    state = {"title": "Move exports", "decisions": [{"text": "Use parquet", "why": "typed"}]}
    checkpoint = add_checkpoint(scope, task, state, {"reasoning": "The reader comes next."})
    service.remember(scope, "Parquet needs pyarrow.")
    hits = {hit["source"]: hit for hit in service.search(scope, "parquet")}
    assert hits.keys() == {"memory", "checkpoint", "turn"}
    assert "parquet writer" in hits["turn"]["text"] and len(hits["turn"]["text"]) < 610
    assert service.read(scope, turn)["text"] == long
    assert sql(scope, "SELECT used_at FROM events")[0]["used_at"].year > 2020
    for id in (checkpoint, task):
        assert all(part in service.read(scope, id)["text"] for part in ("Use parquet", "reader comes next"))


def test_a_checkpoint_is_shown_without_its_bookkeeping(scope):
    task = add_task(scope, "Move exports")
    git = {"branch": "parquet", "commit": "7d" * 20}
    add_checkpoint(scope, task, {"title": "Move exports", "task": task, "status": "open", "git": git})
    (hit,) = service.search(scope, "exports")
    assert hit["text"] == "Move exports"
    add_checkpoint(
        scope, task, {"title": "Move exports", "files": ["a.py"], "next_step": "Compress with zstd."}
    )
    assert found(scope, "zstd") == ["Move exports\nCompress with zstd."]


def test_a_task_appears_once_and_what_was_saved_on_purpose_stays_findable(scope):
    task = add_task(scope, "Exports")
    add_checkpoint(scope, task, {"title": "Exports", "next_step": "benchmark zstd"}, trigger="manual")
    add_checkpoint(scope, task, {"title": "Exports", "next_step": "write docs"})
    latest = add_checkpoint(scope, task, {"title": "Exports", "next_step": "release"})
    assert [len(found(scope, word)) for word in ("exports", "zstd", "docs", "release")] == [1, 1, 0, 1]
    sql(scope, "DELETE FROM task_checkpoints WHERE id = %s", (latest,))
    assert [len(found(scope, word)) for word in ("docs", "release")] == [1, 0]


def test_an_answer_is_found_by_the_words_of_its_question(scope):
    add_turn(scope, "Which port does staging use?", "request")
    add_turn(scope, "total 0", "tool", command="ls")
    add_turn(scope, "Let me look.")
    add_turn(scope, "I'll read the settings.")
    add_turn(scope, "That would be 8443.")
    add_turn(scope, "Something else.", session_id="s2")
    assert found(scope, "staging port") == ["That would be 8443."]
    assert found(scope, "staging port", kind="request") == ["Which port does staging use?"]


def test_searches_do_not_echo(scope):
    add_turn(scope, "the zebra note", "tool", command="controlplane search zebra")
    add_turn(scope, "the zebra note", "tool", tool="mcp__controlplane__search")
    assert found(scope, "zebra") == []


def test_filters(scope, colleague):
    insert(scope, "sessions", id="s1", client="codex")
    add_turn(scope, "cache turn", files=["lib/deep/a.py"], at=datetime.now(UTC) - timedelta(days=9))
    service.remember(scope, "cache decision", kind="decision", client="claude", files=["src/app.py"])
    service.remember(colleague("bo"), "cache note")
    old_day = (datetime.now() - timedelta(days=9)).date().isoformat()
    for filters, expected in [
        ({"kind": "decision"}, {"decision"}),
        ({"kind": "Memory"}, {"decision", "note"}),
        ({"kind": "turn"}, {"turn"}),
        ({"person": "Bo"}, {"note"}),
        ({"client": "codex"}, {"turn"}),
        ({"client": "claude"}, {"decision"}),
        ({"file": f"{scope.root}/src/app.py"}, {"decision"}),
        ({"file": "lib/"}, {"turn"}),
        ({"file": "a.py"}, {"turn"}),
        ({"file": "%"}, set()),
        ({"since": "2d"}, {"decision", "note"}),
        ({"until": old_day}, {"turn"}),
        ({"since": "2d", "person": "dev", "kind": None}, {"decision"}),
    ]:
        assert {text.split()[1] for text in found(scope, "cache", **filters)} == expected, filters


def test_a_filter_reaches_past_better_matches(scope):
    sql(
        scope,
        "INSERT INTO events (project_id, id, session_id, kind, text)"
        " SELECT %s, gen_random_uuid(), 's', 'tool', 'cache cache' FROM generate_series(1, 300)",
        (scope.project.id,),
    )
    add_turn(scope, "a long and only loosely related remark about the cache")
    assert len(found(scope, "cache", kind="message")) == 1


def test_a_month_in_the_query_favours_that_month(scope):
    for month in (2, 3, 4):
        add_turn(
            scope, f"the build broke {month}", session_id=f"s{month}", at=datetime(2024, month, 9, tzinfo=UTC)
        )
    assert found(scope, "what broke in March 2024")[0] == "the build broke 3"
    assert dates.period_named("it may march on", datetime.now()) is None


@pytest.mark.parametrize(
    ("query", "options", "cause"),
    [
        (" ", {}, "empty"),
        ("x" * 2001, {}, "2,000"),
        ("x", {"limit": 0}, "from 1 to 100"),
        ("x", {"filters": {"kind": "poem"}}, "no kind `poem`"),
        ("x", {"filters": {"since": "lately"}}, "not a date"),
        ("x", {"filters": {"colour": "red"}}, "no filter `colour`"),
    ],
)
def test_bad_input_is_refused_with_its_cause(scope, query, options, cause):
    with pytest.raises(ControlplaneError, match=cause):
        service.search(scope, query, **options)


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(st.sampled_from("'\"\\%:&|!()*;-\0é漢 ab"), max_size=30))
def test_a_query_is_only_text(scope, noise):
    service.remember(scope, PICTURES)
    assert found(scope, f"{noise} thumbnails are made by a background worker") == [PICTURES]


def test_the_index_and_vectors_follow_their_source(scope, model):
    turn = add_turn(scope, LOGIN)
    embed_all(scope)
    assert found(scope, "user authentication") == [LOGIN]
    sql(scope, "UPDATE events SET text = %s", (PICTURES,))
    assert sql(scope, "SELECT vector FROM passages") == []
    assert (found(scope, "passwords"), found(scope, "thumbnails")) == ([], [PICTURES])
    sql(scope, "DELETE FROM events WHERE id = %s", (turn,))
    assert sql(scope, "SELECT n FROM search_entries UNION SELECT n FROM embeddings") == []


def test_a_project_can_be_deleted_with_its_index(scope):
    task = add_task(scope, "Exports")
    for step in "ab":
        add_checkpoint(scope, task, {"title": step}, {"reasoning": step})
    sql(scope, "DELETE FROM projects")
    assert sql(scope, "SELECT n FROM search_entries") == []


def test_without_the_model_search_is_lexical_and_says_so(scope, tmp_path):
    service.remember(scope, PICTURES)
    assert service.search_state(scope) == "lexical: the setting `embeddings` is off"
    scope.home.settings.write_text(f"embedding_folder = '{tmp_path}'\n")
    embed_all(scope)
    assert service.search_state(scope).startswith(f"lexical: {embedding.DEFAULT_MODEL} could not be loaded")
    assert (found(scope, "thumbnails"), found(scope, "image resizing")) == ([PICTURES], [])
    assert sql(scope, "SELECT vector FROM embeddings") == [{"vector": None}]


def test_a_hub_that_never_answers_is_given_up(scope, tmp_path, monkeypatch):
    from huggingface_hub import constants, hf_api

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 0.1)
    monkeypatch.setattr(embedding, "_loaded", {})
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    scope.home.settings.write_text("")
    service.remember(scope, PICTURES)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setattr(hf_api.api, "endpoint", f"http://127.0.0.1:{silent.getsockname()[1]}")
        assert found(scope, "thumbnails") == [PICTURES]
    assert "timed out" in service.search_state(scope)


def test_automation_downloads_nothing(scope, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    scope.home.settings.write_text("")
    robot = replace(scope, project=replace(scope.project, automation=True))
    service.remember(robot, PICTURES)
    assert found(robot, "thumbnails") == [PICTURES]
    assert service.search_state(robot) == "lexical: automation downloads no model"
    assert not (tmp_path / "cache").exists()


def test_a_change_of_model_never_mixes_vectors(scope, model, tmp_path):
    add_turn(scope, LOGIN)
    embed_all(scope)
    use_model(scope, "team/tuned")
    scope.home.settings.write_text(f"embedding_folder = '{tmp_path}'\n")
    embed_all(scope)
    assert sql(scope, "SELECT model FROM passages") == [{"model": search_models.RETRIEVER}]  # while it fails

    scope.home.settings.write_text(f"embedding_folder = '{model.folder}'\n")
    assert (found(scope, "user authentication"), found(scope, "passwords")) == ([], [LOGIN])
    embed_all(scope)
    assert sql(scope, "SELECT model FROM passages") == [{"model": "team/tuned"}]
    assert found(scope, "user authentication") == [LOGIN]

    use_model(scope, "team/other")
    embed_all(scope)
    assert "holds team/tuned, and the project now uses team/other" in service.search_state(scope)


def test_vectors_of_whole_texts_serve_until_there_are_passages_and_then_stay(scope, model, monkeypatch):
    """They are what an earlier version makes and reads, and a machine that has only its model."""
    add_turn(scope, LOGIN)
    scope.home.settings.write_text(f"embedding_folder = '{model.folder}'\n")
    embed_all(scope)
    assert "alone: cross-encoder" in service.search_state(scope)
    assert found(scope, "user authentication") == [LOGIN]
    wholes = sql(scope, "SELECT model, vector::text FROM embeddings WHERE model <> ''")

    scope.home.settings.write_text("")
    monkeypatch.setattr(retrieval, "BACKLOG", 1)
    assert found(scope, "user authentication") == [LOGIN]
    embed_all(scope)
    assert sql(scope, "SELECT model FROM passages") == [{"model": search_models.RETRIEVER}]
    assert sql(scope, "SELECT model, vector::text FROM embeddings") == wholes


def test_weights_are_converted_in_another_process_which_says_why_not(model, tmp_path):
    with pytest.raises(ControlplaneError, match=r"No such file .*config\.json"):
        search_models._convert(tmp_path)
    real = embedding.cached_folder(search_models.RERANKER)
    for name in ("config.json", search_models.WEIGHTS, search_models.TOKENIZER):
        (tmp_path / name).symlink_to(real / name)
    search_models._convert(tmp_path)
    assert (tmp_path / search_models.GRAPH).stat().st_size == (real / search_models.GRAPH).stat().st_size


def test_memories_are_embedded_before_a_backlog_of_later_turns(scope, model):
    memory = service.remember(scope, PICTURES, origin="extracted")["id"]
    sql(scope, "UPDATE memories SET private = true")
    for number in range(jobs.BATCH + 1):
        add_turn(scope, f"Step {number} is done.")
    assert jobs.embed(scope)
    assert list(note_cache.refresh(scope).vectors) == [memory]


def test_a_mistyped_person_is_refused(scope):
    with pytest.raises(ControlplaneError, match=r"No member is called `dve`\. There are: dev"):
        found(scope, "cache", person="dve")
