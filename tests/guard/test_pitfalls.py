"""The verdict on accidents, and false alarms, that users of other guards have reported."""

import pytest


@pytest.fixture(autouse=True)
def protected(cli):
    cli("protect", "data/app.db", "--mode", "no-delete", "--reason", "live orders")
    cli("protect", "/.env", "--reason", "the only copy")


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("git clean -fX -- data/processed/features.json", "live orders"),
        ("rm .gitignore && git clean -fd", "live orders"),
        ("mkdir -p old/db && mv data/app.db old/db && rm -rf old", "live orders"),
        ("rm -f data/app.db* && sqlite3 data/app.db < migrations/001_init.sql", "Change it in place"),
        ('rm -rf "$HOME/$SCRATCH"', "rule delete-home"),
        ("python3 -c \"import os; os.remove('.env')\"", "another way"),
    ],
)
def test_an_accident_is_refused(agent, command, reason):
    reply = agent.judge(command)
    assert reply.decision == "deny" and reason in reply.reason


def test_a_checkout_is_guarded_from_the_folder_around_it(cli, agent, repo):
    cli("policy", "builtin", "delete-repository", "off")
    reply = agent.judge("rm -rf shop && git clone ../origin shop", cwd=repo.parent)
    assert reply.decision == "deny" and "the only copy" in reply.reason


def test_text_and_names_that_only_look_like_damage_pass(agent):
    assert not agent.stopped("git commit -F - <<'E'\nrm -rf data; git reset --hard > .env\nE")
    assert not agent.stopped("rm .env.example; echo x > .envrc")
