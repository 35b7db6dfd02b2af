"""What a machine fetches to keep its memories current."""

import pytest

from controlplane.memory import note_cache, service
from controlplane.store.postgres import memories
from tests.support.memories import sql


@pytest.fixture
def fetched(monkeypatch):
    texts, injectable = [], memories.injectable

    def watched(*given):
        rows = injectable(*given)
        texts.extend(row["text"] for row in rows)
        return rows

    monkeypatch.setattr(memories, "injectable", watched)
    return texts


def held(scope):
    return {memory["text"] for memory in note_cache.refresh(scope).memories}


def test_only_what_changed_is_fetched(colleague, fetched):
    ann, bo = colleague("ann"), colleague("bo")
    first, second = (service.remember(ann, text)["id"] for text in ("Use tabs.", "Prices are cents."))
    assert held(bo) == held(bo) == {"Use tabs.", "Prices are cents."} and len(fetched) == 2
    service.supersede(ann, first, "Use spaces.")
    assert held(bo) == {"Use spaces.", "Prices are cents."} and fetched[2:] == ["Use spaces."]
    service.forget(ann, second)
    assert held(bo) == {"Use spaces."} and len(fetched) == 3


def test_a_change_that_commits_after_a_later_one_is_not_missed(colleague):
    ann, bo = colleague("ann"), colleague("bo")
    late = (
        "INSERT INTO memories (project_id, id, kind, text, origin) VALUES (%s, %s, 'note', 'Late.', 'person')"
    )
    assert held(bo) == set()
    with ann.postgres() as db:
        db.execute(late, (ann.project.id, "0" * 32))
        service.remember(bo, "Early.")
        assert held(bo) == {"Early."}
    assert held(bo) == {"Early.", "Late."}


def test_a_restored_database_is_fetched_whole(scope):
    service.remember(scope, "Use tabs.")
    assert held(scope) == {"Use tabs."}
    sql(scope, "UPDATE memories SET text = 'Use spaces.'; TRUNCATE memory_changes")
    assert held(scope) == {"Use spaces."}
