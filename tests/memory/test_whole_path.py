"""The commands, the installed hooks and the worker together."""

from tests.support.desks import Claude
from tests.support.people import eventually

REFUNDS = "Refunds above 500 euros need a manager's approval."
DECISION = "I chose Parquet over CSV because analysts need typed columns."
WISH = "From now on write commit subjects in the imperative."


def test_a_note_is_found_corrected_and_forgotten(user):
    first = user.json(
        "remember", REFUNDS, "--kind", "convention", "--file", "orders.py", cwd=user.repo / "src"
    )
    assert first["files"] == ["src/orders.py"]
    assert user.cli("remember", REFUNDS.upper()) == f"Already known: merged into {first['id'][:8]}.\n"
    searched = user.attempt("controlplane", "search", "refund approval", "--file", "src")
    assert searched.stdout == f"{first['id'][:8]}  convention, said by Fixture Dev, just now\n    {REFUNDS}\n"
    assert "Search is lexical" in searched.stderr

    second = user.json("memory", "supersede", first["id"][:8], "Refunds need no approval.")["id"]
    assert REFUNDS in user.cli("memory", "show", second).partition("It replaced:")[2]
    user.cli("memory", "forget", second)
    assert user.json("search", "refunds") == []
    assert "Nothing that you may see" in user.refused("memory", "show", second)


def test_what_one_agent_learns_reaches_the_next(user):
    user.cli("remember", "Rotate the staging key.", "--due", "yesterday")
    first, second = user.agent("claude"), user.agent("codex", user.worktree("second"))
    assert "Rotate the staging key." in first.start().context
    first.prompt("Speed up the export.")
    first.edit("src/orders.py")
    first.stop(DECISION)

    second.start()
    second.prompt("Round the totals.")
    assert "Speed up the export" in eventually(lambda: second.edit("src/orders.py").context)

    first.fire("SessionEnd", reason="exit")
    [extracted] = eventually(lambda: user.json("memory", "list", "--unconfirmed"))
    assert (extracted["text"], extracted["client"], extracted["session"]) == (DECISION, "claude", first.id)
    user.cli("memory", "confirm", extracted["id"])
    told = eventually(lambda: second.prompt("Why do analysts get Parquet and not CSV?").context)
    assert DECISION in told and "confirmed by Fixture Dev" in told


def test_an_import_extracts_and_a_pin_starts_the_next_session(user):
    Claude(user, "claude", user.repo).was_asked(WISH)
    user.cli("import")
    [waiting] = user.json("memory", "review")
    assert (waiting["text"], waiting["private"]) == (WISH, True)
    assert "needs a terminal" in user.refused("memory", "review")
    user.cli("memory", "pin", waiting["id"][:8])
    assert WISH in user.agent("codex").start().context
