"""Searching and filtering the front page, and what it and a task's page cost."""

import html
import re
from urllib.parse import urlencode

from controlplane.store.postgres import activity, board
from controlplane.web.visits import PAGE_ROWS
from tests.support.memories import add_task, sql
from tests.web.support import MARKUP, fill, work


def titles(page):
    return [
        html.unescape(each) for each in re.findall(r'class="title" href="/tasks/[^>]*>([^<]*)', page.html)
    ]


def link(page, name):
    return html.unescape(re.search(f'href="([^"]*)"[^>]*>{name}', page.html)[1])


def test_search_and_filters_find_their_tasks_among_a_thousand(site, desk, colleague):
    lead = colleague("lead").scope.project.member
    fill(desk.scope)
    odd = add_task(desk.scope, f"Über 100% of a_b {MARKUP}", status="done", branch="odd/one")
    cases = [
        ({"q": "BILLING part_995.py"}, ["Split the billing, part 995"]),
        ({"q": " 995   billing-15 lead"}, ["Split the billing, part 995"]),
        ({"q": "part_995.py", "person": "Lead", "state": "Open", "branch": "billing-15"}, 1),
        ({"q": "part_995.py", "person": lead}, 1),
        ({"q": "part_995.py", "person": "dev"}, 0),
        ({"q": "part_995.py", "state": "done"}, 0),
        ({"q": "part_995.py", "branch": "billing-1"}, 0),
        ({"q": "part_995.py", "earlier": "true"}, 0),
        ({"q": "part_991.py"}, 1),
        ({"branch": "tax-4", "state": "stale"}, 7),
        *(({"q": text}, 1) for text in (odd[:8].upper(), "über", "ÜBER", "%", "a_b", MARKUP)),
        *(({"q": text}, 0) for text in ("p_rt", "p%t", "\\", "\0", "{0}", "%(project)s", "x" * 300)),
        *(({name: text}, 0) for name in ("person", "branch") for text in ("%", "\0", MARKUP)),
    ]
    for query, wanted in cases:
        page = site.get(f"/?{urlencode(query)}")
        assert wanted in (titles(page), len(titles(page))), query
        assert MARKUP not in page.html and ("No task matches" in page.text) == (not wanted)
    assert "at most 300 characters" in site.get(f"/?q={'x' * 5000}", 400).text
    assert "one of: open, stale" in site.get("/?state=%00", 400).text


def test_filters_are_kept_across_pages_and_tabs(site, desk):
    fill(desk.scope)
    page = site.get("/?q=speed+up&person=dev")
    assert "All 250 In progress 150 Earlier 100" in page.text
    page = site.get(link(page, "Earlier"))
    second = site.get("/" + link(page, "Older"))
    found = {*titles(page), *titles(second)}
    assert len(found) == 100 and all(each.startswith("Speed up") for each in found)
    assert 'value="speed up"' in second.html and "Older" not in second.text
    assert titles(site.get("/" + link(second, "Newer"))) == titles(page)


def test_search_finds_nothing_that_is_private(serve, desk, colleague):
    work(desk, "Tidy the module.\nThe customer is Zanzibar.").ran("make zanzibar", "error", 1).stop()
    desk.settle()
    theirs = serve(colleague("lead").scope)
    assert titles(theirs.get("/?q=tidy")) and "All 0" in theirs.get("/?q=zanzibar").text


def test_a_search_says_when_it_left_older_tasks_out(site, desk):
    fill(desk.scope, board.MAX_SEARCHED + 1)
    assert "Earlier 1,000+" in site.get("/").text
    assert "Only the latest 5,000 tasks were searched" in site.get("/?q=part_4994.py").text
    narrowed = site.get("/?q=part_4994.py&state=stale")
    assert len(titles(narrowed)) == 1 and "Only the latest" not in narrowed.text


HISTORY = """
    INSERT INTO sessions (project_id, id, client, task_id) SELECT project_id, id, 'claude', id FROM made;
    INSERT INTO task_checkpoints (project_id, id, task_id, session_id, trigger, state)
        SELECT project_id, id, id, id, 'stop', '{}' FROM made;
    INSERT INTO guard_decisions (project_id, id, at, kind, session_id)
        SELECT project_id, id, now(), 'refused', id FROM made;
    INSERT INTO context_samples (project_id, session_id, at, task_id, context_tokens)
        SELECT project_id, id, now(), id, 1 FROM made;
    INSERT INTO events (project_id, id, session_id, task_id, kind)
        SELECT project_id, id, id, id, 'request' FROM made;
    ANALYZE
""".replace("made", "(SELECT * FROM tasks WHERE title LIKE '%part%') made")


def test_the_rows_read_do_not_grow_with_the_history(desk, colleague):
    lead, project = colleague("lead").scope, desk.scope.project.id
    work(desk, "Move the export to Parquet.")
    (task,) = (row["id"] for row in sql(desk.scope, "SELECT id::text FROM tasks"))
    fill(desk.scope, 6000)
    sql(desk.scope, HISTORY)

    def rows_read(read):
        statement = """SELECT sum(seq_tup_read + coalesce(idx_tup_fetch, 0)) AS n
            FROM pg_stat_xact_user_tables WHERE relname NOT IN ('members', 'projects')"""
        with lead.postgres() as db:
            before = db.execute(statement).fetchone()["n"]
            assert read(db)
            return db.execute(statement).fetchone()["n"] - before

    def listed(tab, **filters):
        return lambda db: board.tasks(db, board.Wanted(project, 7 * 86400, **filters), tab, PAGE_ROWS, 0)

    for filters in ({}, {"state": "merged"}, {"branch": "tax-4"}, {"person": lead.project.member}):
        assert rows_read(listed(None, **filters)) < 1000, filters
    assert rows_read(listed(True)) < 1000 and rows_read(listed(False)) < 1000
    assert rows_read(lambda db: board.branches(db, project)) <= board.RECENT
    assert rows_read(lambda db: board.counts(db, board.Wanted(project, 7 * 86400))) < 4000
    for read in (activity.timeline, activity.samples):
        assert rows_read(lambda db, read=read: read(db, project, task, PAGE_ROWS)) < 50
    assert rows_read(lambda db: activity.sessions(db, project, task)) < 50
