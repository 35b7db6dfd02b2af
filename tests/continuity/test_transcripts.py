"""Reading transcripts as they are written, and archiving each turn once."""

import codecs
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from controlplane.clients import registry
from controlplane.continuity import entries, fold, importing, reading, restore
from controlplane.continuity.recording import following
from controlplane.continuity.state import State
from controlplane.core import faults
from controlplane.core.events import Kind
from controlplane.store.journal import database
from tests.support.desks import CLIENTS

RECORDINGS = Path(__file__).parents[1] / "clients/recordings"


def test_a_half_written_line_is_read_once_it_is_whole(agent, desk):
    agent.start()
    agent.was_asked("Add the export.").was_asked("Name it café.csv, please.")
    whole = agent.transcript.read_bytes().replace(b"\\u00e9", "é".encode())
    agent.transcript.write_bytes(whole[: whole.index("é".encode()) + 1])
    assert desk.archived("request") == ["Add the export."]
    agent.transcript.write_bytes(whole)
    assert desk.archived("request") == ["Add the export.", "Name it café.csv, please."]


def test_broken_unknown_and_huge_lines_lose_nothing_else(agent, desk, monkeypatch):
    monkeypatch.setattr(reading, "MAX_LINE", 100_000)
    agent.start()
    agent.was_asked("Add the export.")
    with agent.transcript.open("ab") as file:
        file.write(b'{"type": "user", "mess\n\xff\xfe\x00\n[1]\nnull\n' + b"[" * 50_000 + b"\n")
    agent.write({"type": "tomorrow"}, {"type": "user", "message": 7}, {"type": "event_msg", "payload": []})
    agent.said("x" * 3_000_000).was_asked("Now the reader.")
    assert desk.archived("request") == ["Add the export.", "Now the reader."]
    assert [fault.key for fault in faults.current(desk.scope.home)] == ["long-line"]


@pytest.mark.parametrize(
    "saved",
    [
        lambda data: codecs.BOM_UTF8 + data,
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\n" + data.replace(b"\n", b" \n\n"),
        lambda data: data.rstrip(),
    ],
    ids=["BOM", "CRLF", "blank lines", "no last newline"],
)
def test_a_file_as_people_save_it_reads_the_same(desk, saved):
    clean, other = desk.agent(), desk.agent()
    clean.was_asked("Add the export.").edited("src/app.py").ran("make test", "boom", 2).said("It fails.")
    other.transcript.write_bytes(saved(clean.transcript.read_bytes()))
    assert other.compact().partition("## ")[2] == clean.compact().partition("## ")[2] != ""


def test_a_replaced_file_adds_only_what_is_new(agent, desk):
    agent.start()
    agent.was_asked("Add the export.").said("A long answer. " * 50).was_asked("go on")
    desk.settle()
    agent.transcript.unlink()
    agent.was_asked("Add the export.").was_asked("go on").was_asked("Now the reader.")
    assert desk.archived("request") == ["Add the export.", "go on", "Now the reader."]


def test_only_the_new_part_of_a_file_is_read(agent, desk, monkeypatch):
    agent.start()
    for number in range(200):
        agent.ran(f"make part{number}")
    desk.settle()
    parsed, parse = [], reading.parse
    monkeypatch.setattr(reading, "parse", lambda line: parsed.append(line) or parse(line))
    agent.was_asked("Now the reader.")
    assert desk.archived("request") == ["Now the reader."]
    assert len(parsed) == 1


def test_a_long_file_is_read_in_pieces(agent, desk, monkeypatch):
    monkeypatch.setattr(following, "PIECE", 3000)
    agent.was_asked("Add the export.")
    for number in range(70):
        agent.edited(f"src/part{number}.py")
    text = agent.compact()
    assert all(f"part{number}.py" in text for number in range(70))
    assert len(desk.archived("tool")) == 70


def test_a_turn_is_archived_with_the_usage_that_an_earlier_read_found(agent, desk):
    agent.start()
    agent.was_asked("Add the export.").used(40_000, 100_000)
    desk.settle()
    agent.was_asked("Now the reader.")
    desk.settle()
    assert [row["tokens"] for row in desk.query("SELECT tokens FROM events ORDER BY position")] == [
        None,
        40_000,
    ]


@pytest.mark.parametrize("first", ["hook", "line"])
def test_what_hook_and_transcript_both_saw_is_archived_once(agent, desk, first):
    agent.start()
    for number in range(3):
        call = f"call{number}"
        for hook, line in (
            (lambda: agent.prompt("go on"), lambda: agent.was_asked("go on")),
            (
                lambda call=call: agent.after("Bash", {"command": "make"}, call),
                lambda call=call: agent.ran("make", "built", call=call),
            ),
            (lambda: agent.stop("Done."), lambda: agent.said("Done.")),
        ):
            for sighting in (hook, line) if first == "hook" else (line, hook):
                sighting()
                if number == 1:
                    desk.settle()
    rows = desk.query("SELECT kind, text FROM events ORDER BY position")
    turn = [("request", "go on"), ("tool", "built"), ("message", "Done.")]
    assert [(row["kind"], row["text"]) for row in rows] == 3 * turn


def test_a_prompt_that_comes_during_a_read_is_archived_once(agent, desk, monkeypatch):
    def interrupted(*arguments):
        monkeypatch.setattr(reading, "Piece", piece)
        agent.prompt("Now the reader.")
        agent.was_asked("Now the reader.").edited("src/app.py")
        return piece(*arguments)

    agent.begin("Add the export.").was_asked("Add the export.")
    piece = reading.Piece
    monkeypatch.setattr(reading, "Piece", interrupted)
    assert desk.archived("request") == ["Add the export.", "Now the reader."]


def test_agents_that_work_at_once_lose_and_double_nothing(desk, monkeypatch):
    monkeypatch.setattr(database, "BUSY_SECONDS", 60)

    def work(agent):
        for number in range(20):
            agent.prompt(f"Do step {number}.")
            agent.was_asked(f"Do step {number}.").edited(f"src/part{number}.py", f"call{number}")
            agent.after(*agent.edit_call(f"src/part{number}.py"), f"call{number}")
        desk.dispatcher.journal.close()

    with ThreadPoolExecutor(4) as pool:
        running = [pool.submit(work, desk.agent(client)) for client in 2 * CLIENTS]
        while not all(each.done() for each in running):
            desk.settle()
    assert [each.exception() for each in running] == 4 * [None]
    counts = desk.query("SELECT count(*) FROM events GROUP BY session_id, kind")
    assert counts == 8 * [{"count": 20}]


def test_lines_that_no_person_typed_are_not_requests(desk):
    agent = desk.agent().was_asked("Add the export.")
    agent.was_asked("<task-notification>Never touch src/app.py.</task-notification>")
    agent.was_asked("<local-command-stdout>ok</local-command-stdout>")
    agent.was_asked("<command-name>/model</command-name><command-args>large</command-args>")
    agent.was_asked("[Request interrupted by user]")
    agent.write({**agent.line("user", "Never touch src/app.py."), "isMeta": True})
    agent.write({**agent.line("user", "Never touch src/app.py."), "isCompactSummary": True})
    assert "app.py" not in agent.compact()
    assert desk.archived("request") == ["Add the export."]
    assert not agent.edit("src/app.py").stopped


def test_a_secret_reaches_neither_the_journal_nor_postgres(agent, desk):
    token = "ghp_" + "a1B2c3D4" * 4 + "e5F6"
    agent.begin(f"Deploy with {token}, and never print it.")
    agent.ran(f"deploy --token {token}", f"refused {token}", 1).said(f"I used {token}.")
    assert token not in agent.compact()
    for table in ("events", "tasks", "task_checkpoints", "checkpoint_details"):
        rows = desk.query(f"SELECT t::text FROM {table} t")
        assert rows
        assert token not in str(rows)
    assert not any(token.encode() in path.read_bytes() for path in desk.scope.home.path.glob("journal.db*"))


def test_import_loads_this_repositorys_sessions_once(desk, tmp_path):
    def run():
        found = importing.past_sessions(desk.scope, CLIENTS, registry.transcripts)
        return sum(bool(list(importing.load(desk.scope, *each, registry.transcripts))) for each in found)

    first = desk.agent("claude").was_asked("Add the export.").edited("src/app.py")
    desk.agent("codex", desk.repo / "src").was_asked("Tidy the totals.")
    desk.agent("claude", tmp_path).was_asked("Another project's work.")
    assert (run(), run()) == (2, 0)
    first.was_asked("Now the reader.")
    assert run() == 1
    assert sorted(desk.archived("request")) == ["Add the export.", "Now the reader.", "Tidy the totals."]
    titles = desk.query("SELECT DISTINCT state ->> 'title' AS title FROM task_checkpoints ORDER BY 1")
    assert [row["title"] for row in titles] == ["Add the export", "Tidy the totals"]


def _places(value):
    """Each container and key in a JSON value."""
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    return [place for key in keys for place in ((value, key), *_places(value[key]))]


ODD = st.sampled_from(
    [
        None,
        True,
        -1,
        10**30,
        1e308,
        "",
        "\0\ud800",
        "user",
        "{",
        [],
        [None],
        [[]],
        {},
        {"type": []},
        [{"type": {}}],
    ]
)


@pytest.mark.parametrize("client", registry.NAMES)
@settings(max_examples=60)
@given(random=st.randoms(use_true_random=True), odd=st.lists(ODD, min_size=1, max_size=6))
def test_no_damage_to_a_line_breaks_a_reader_or_the_fold(client, random, odd):
    path = random.choice(sorted((RECORDINGS / client).rglob("transcripts/*.jsonl")))
    state, carried = State("task"), {}
    for line in path.read_text(encoding="utf-8").splitlines():
        record = json.loads(line)
        if random.random() < 0.5:
            container, key = random.choice(_places(record))
            container[key] = random.choice(odd)
        for event in registry.transcripts(client).events(record, carried):
            if event.kind is not Kind.USAGE:
                entry = {**entries.of_event(event, "/nowhere"), "id": "id"}
                state = fold.step(state, entry, fold.Speaker("/nowhere", "dev"))
        carried = json.loads(json.dumps(carried))
    assert len(restore.render(state.copy(), [], "dev").encode()) <= restore.BUDGET


def test_the_history_that_a_subagent_inherits_is_not_archived_again(desk):
    parent, child = desk.agent("codex"), desk.agent("codex")
    parent.start()
    parent.was_asked("Add the export.").ran("make", "built")
    desk.settle()
    child.transcript.write_bytes(parent.transcript.read_bytes())
    child.was_asked("Review the export.")
    parent.fire("SubagentStart", agent_id=child.id, transcript_path=str(child.transcript))
    assert desk.archived("request") == ["Add the export.", "Review the export."]
    assert desk.archived("tool") == ["built"]
