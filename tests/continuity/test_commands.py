"""The commands, as a person and as an agent's shell run them, with the real hooks and worker."""

from dataclasses import replace

from tests.support.desks import Claude


def test_a_task_goes_from_claude_code_to_a_sandboxed_codex(user, tmp_path):
    first = user.agent("claude")
    first.prompt("Move the invoice export to Parquet. Don't touch tests/ or seed/.")
    first.prompt("You can edit seed/count.sql.")
    first.stop("The writer is done; the reader is next.")
    second = user.agent("codex", user.worktree("second"))
    assert "the reader is next" in second.shell("controlplane resume invoice").context
    closed_home = {"CODEX_THREAD_ID": second.id, "CONTROLPLANE_HOME": str(tmp_path / "out of reach")}
    shell = replace(user, env={**user.env, **closed_home})
    assert "hook" in shell.cli("resume", "invoice", cwd=second.cwd)
    assert "use `read_checkpoint`" in shell.refused("task", "show", cwd=second.cwd)
    assert "use `search`" in shell.refused("search", "invoice", cwd=second.cwd)
    assert "Ask the user" in shell.refused("task", "share", cwd=second.cwd)
    assert second.edit("tests/test_app.py").stopped

    assert "Name one of these rules: /seed, /tests" in user.refused("task", "lift")
    user.cli("task", "promote", "seed/")
    user.cli("task", "lift", "--all")
    assert not second.edit("tests/test_app.py").stopped
    assert "Don't touch tests/ or seed/." in user.agent().edit("seed/reset.sql").reason
    assert not user.agent().edit("seed/count.sql").stopped


def test_past_sessions_are_imported_saved_to_and_ended(user):
    Claude(user, "claude", user.repo).was_asked("Add the export.").edited("src/app.py")
    assert user.json("import") == {"found": 1, "imported": 1}
    assert "the rest had nothing new" in user.cli("import")
    saved = user.json("checkpoint", "save", "--decision", "CSV: finance reads it", "--next", "Quote it")
    assert [each["trigger"] for each in user.json("checkpoint", "list")] == ["explicit", "import"]
    shown = user.json("checkpoint", "show", saved["id"][:8])
    assert (shown["files"], shown["decisions"]) == (["src/app.py"], ["CSV: finance reads it"])
    assert "Next step: Quote it" in user.cli("resume")
    assert "is done" in user.cli("task", "done")
    assert user.json("task", "list") == []
    assert "no open task" in user.refused("resume")
