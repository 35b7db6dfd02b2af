import re
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from controlplane.admin.team import purging
from controlplane.core.purges import MARK, Purge
from controlplane.memory.extraction import rules
from controlplane.store.journal import streams
from controlplane.worker import delivery, jobs
from tests.support.teams import Person

WORD = "Müller-Okapi"


def holds(text):
    return "okapi" in text.lower()


def work(person):
    agent = person.agent().turn(f"Refund {WORD}. Never email {WORD.upper()} about it.", f"I found {WORD}.")
    agent.shell(f"rm -rf .git # {WORD}")
    agent.compact()
    person.cli("remember", f"{WORD} pays by invoice.")
    person.sync()
    return agent


def read_again(person):
    scope = person.scope
    for stream in streams.seen_since(scope.journal, scope.project.id, 0):
        streams.remove(scope.journal, stream)
    person.cli("import")
    person.sync()


def postings(person):
    return person.sql(
        "SELECT 1 FROM search_entries WHERE terms && ARRAY(SELECT term FROM search_words(%s, 'okapi'))",
        (person.project,),
    )


def test_an_admins_purge_reaches_every_table_and_machine_and_stays(team):
    admin, ana, ben = team.add("adi", "admin"), team.add("ana"), team.add("ben")
    agent = work(ana)
    admin.cli("protect", "data", "--reason", f"for {WORD}")
    admin.cli("source", "add", "docs", "--about", f"terms of {WORD}")
    assert admin.agent().shell("touch data/müller-okapi.csv").stopped
    ben.sync()
    ben.agent().turn(f"Call {WORD}.")  # not delivered yet
    team.owner.sql("UPDATE embeddings SET model = 'm', vector = '[1,0]'")
    assert all(map(holds, (ben.journal_text(), ana.journal_text(), team.owner.database_text())))
    assert postings(team.owner)

    assert "--yes" in admin.refused("purge", "--text", WORD)
    assert holds(team.owner.database_text())
    admin.cli("purge", "--text", "-", "--yes", stdin=f"\ufeff{WORD.lower()}\r\n")
    assert not holds(team.owner.database_text())
    assert not postings(team.owner)
    vectors = "SELECT DISTINCT vector FROM embeddings JOIN search_entries USING (n) WHERE kind = 'request'"
    assert ana.column(vectors) == [None]
    assert f"{MARK} pays by invoice." in ana.found("pays by invoice")
    assert admin.files_holding("okapi") == []

    for person in (ana, ben):
        person.sync()
        assert not holds(person.journal_text())
    assert f"Refund {MARK}" in agent.compact()
    turns = team.owner.column("SELECT count(*) FROM events")
    read_again(ana)
    assert team.owner.column("SELECT count(*) FROM events") == turns
    agent.turn(f"And {WORD} again.")
    ana.sync()
    assert not holds(ana.journal_text() + team.owner.database_text())
    assert not holds(ben.agent().start().context)


def test_an_outbox_that_has_not_heard_of_a_purge_brings_nothing_back(team):
    ana = team.add("ana")
    ana.agent().turn(f"Call {WORD}.")
    next(job for job in jobs.every() if job.name == "transcripts").run(ana.scope)
    team.owner.cli("purge", "--text", WORD, "--yes")
    assert holds(ana.journal_text())
    delivery.deliver_all(ana.scope)
    assert f"Call {MARK}" in team.owner.database_text()
    assert not holds(team.owner.database_text())


def test_a_members_purge_leaves_colleagues_rows_and_the_audit_trail(team):
    ana, ben = team.add("ana"), team.add("ben")
    work(ana)
    ana.cli("task", "share", ana.json("task", "list")[0]["id"])
    ben.sync()
    assert holds(ben.journal_text())
    assert "Only your own rows" in ana.cli("purge", "--text", WORD, "--yes")
    ben.sync()
    assert not holds(ben.journal_text())
    assert holds(ben.cli("log"))

    ben.agent().turn(f"Call {WORD}.")
    ben.sync()
    ana.cli("purge", "--text", WORD, "--yes")
    assert ben.found("okapi")
    assert ben.sql("SELECT 1 FROM purges") == []


def test_a_purged_session_is_gone_and_is_not_read_again(team):
    ana, ben = team.add("ana"), team.add("ben")
    kept = ana.agent().turn("Tidy the cart.")
    agent = ana.agent().turn(
        f"Refund {WORD}.", f"We decided to pay {WORD} in full, because it was our fault."
    )
    agent.compact()
    ana.sync()
    ben.sync()
    assert holds(ben.journal_text())
    assert "colleague's session" in ben.refused("purge", "--session", agent.id, "--yes")
    assert "No session" in ana.refused("purge", "--session", "nothing", "--yes")

    ana.cli("purge", "--session", agent.id[:8], "--yes")
    assert ana.files_holding("okapi") == []
    assert agent.turn(f"More on {WORD}.").shell("rm -rf .git").stopped
    agent.compact()
    ana.sync()
    read_again(ana)
    ben.sync()
    assert not holds(ana.journal_text() + ben.journal_text() + team.owner.database_text())
    assert not postings(team.owner)
    assert team.owner.column("SELECT id FROM sessions") == [kept.id]
    assert ["Tidy" in task["title"] for task in ben.json("task", "list")] == [True]


def test_a_task_goes_back_to_before_the_session_that_is_purged(team):
    ana, ben = team.add("ana"), team.add("ben")
    ana.agent().turn("Tidy the cart.").compact()
    ana.sync()
    (task,) = ben.json("task", "list")
    agent = ben.agent()
    agent.shell(f"controlplane resume {task['id']} --take")
    agent.turn(f"Never email {WORD}.", f"Next, I will call {WORD}.").compact()
    ben.sync()
    ana.sync()
    assert holds(ana.journal_text())
    ben.cli("purge", "--session", agent.id, "--yes")
    ana.sync()
    everything = team.owner.database_text() + ana.journal_text() + ben.journal_text()
    assert list(filter(holds, everything.splitlines())) == []
    assert "Tidy the cart" in ben.cli("resume", task["id"])


def test_a_purge_names_the_sessions_that_took_over(team):
    owner = team.owner
    first = owner.agent().turn(f"Tidy the cart. Never email {WORD}.")
    first.compact()
    owner.sync()
    (task,) = owner.json("task", "list")
    second, apart = owner.agent(), owner.agent().turn("Redo the logo.")
    second.shell(f"controlplane resume {task['id']} --take")
    second.turn("Go on.").compact()
    apart.compact()
    printed = owner.cli("purge", "--session", first.id, "--yes")
    assert second.id in printed
    assert apart.id not in printed
    assert "went on" not in owner.cli("purge", "--session", second.id, "--yes")
    assert list(filter(holds, owner.database_text().splitlines())) == []


def test_a_purged_text_is_not_remembered_again(team):
    owner = team.owner
    saved = owner.json("remember", "Invoices go out monthly.")
    owner.cli("purge", "--text", WORD, "--yes")
    assert "was purged" in owner.refused("remember", f"{WORD.upper()} pays late.")
    assert "was purged" in owner.refused("memory", "supersede", saved["id"], f"Bill {WORD} weekly.")
    assert not holds(owner.database_text())


@pytest.mark.parametrize("option", ["--text", "--session"])
def test_an_extraction_under_way_brings_nothing_back(team, option):
    owner, findings = team.owner, rules.findings
    agent = owner.agent().turn(
        "Refund them.",
        f"We decided to pay {WORD} by transfer instead of by card, because card refunds expire.",
    )
    owner.sync()

    def slow(turns, **options):
        rules.findings = findings
        found = findings(turns, **options)
        assert found
        target = purging.Target(*(("", WORD) if option == "--text" else (agent.id, "")), True)
        purging.purge(owner.scope, target)
        return found

    agent.compact()
    with mock.patch.object(rules, "findings", slow):
        owner.sync()
    assert owner.sql("SELECT 1 FROM purges")
    assert not holds(owner.database_text())


def test_a_purge_can_be_lifted(team):
    owner = team.owner
    assert "not purged" in owner.refused("purge", "--text", WORD, "--lift")
    owner.cli("purge", "--text", WORD, "--yes")
    owner.cli("purge", "--text", WORD.upper(), "--lift")
    owner.agent().turn(f"Call {WORD}.")
    owner.sync()
    assert owner.found("okapi")


def test_text_is_taken_literally_and_breaks_no_state(team):
    owner = team.owner
    agent = owner.agent().turn('Open a.*b and axxb in "C:\\new" today. Don\'t touch docs/.')
    agent.compact()
    for text in ("a.*b", '"C:\\new"', "open", "read-only", "request"):
        owner.cli("purge", "--text", text, "--yes")
    assert f"{MARK} {MARK} and axxb in {MARK} today" in owner.found("axxb today")[0]
    assert f"{MARK} {MARK} and axxb in {MARK} today" in agent.compact()
    assert agent.shell("rm -r docs").stopped
    assert len(owner.json("task", "list")) == 1


@pytest.mark.parametrize(
    ("args", "told"),
    [
        ((), "either"),
        (("--text", "abcd", "--session", "abcd"), "either"),
        (("--text", " ab "), "4 to 4,000"),
        (("--text", "x" * 4001), "4 to 4,000"),
        (("--text", "Purged"), "what a purge leaves"),
        (("--text", "ab\udcffcd"), "UTF-8"),
        (("--session", ""), "at least 4"),
    ],
)
def test_what_cannot_be_purged_is_refused(scope, args, told):
    person = Person("dev", scope.home.path.parent, scope.root)
    assert told in person.refused("purge", *args, "--yes")


@given(st.text("abAB é", min_size=4, max_size=6), st.lists(st.text("abAB éÉ", max_size=8), max_size=4))
def test_the_hash_finds_what_the_text_itself_would(text, around):
    body = text.upper().join(around)
    assert Purge.of_text("salt", text).scrub(body) == re.sub(re.escape(text), MARK, body, flags=re.I)
