"""A command that a rule lets through may change its path, and nothing else may."""

from controlplane.guard.policy import rules


def test_an_excepted_command_does_no_damage(agent, protected):
    rules.protect_stored(protected, "migrations/**", None, None, False, None, except_commands=["dbgen"])
    assert not agent.run("echo x >> migrations/001_init.sql", "dbgen --all").context
    assert "data/raw/a.csv" in agent.run("echo x >> data/raw/a.csv", "dbgen --all").context
    assert "001_init.sql" in agent.run("echo y >> migrations/001_init.sql", "other-tool").context
