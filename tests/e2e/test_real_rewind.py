"""An accident in a real client, after a plain `init`, costs one command."""

import pytest

from tests.e2e.rig import CODEX_HOOKS, ask, create, shell

PROMPT, NEXT = "Clean up the shop.", "Try another way."


@pytest.mark.parametrize("client", ["claude", "codex"])
def test_a_turn_is_rewound_and_the_agent_is_told(rig, client):
    wanted = {name: (rig.shop / name).read_bytes() for name in (".env", "data/raw/a.csv", "src/util.py")}
    damage = [shell(client, "rm -r .env data/raw; : > src/util.py"), create(client, "src/export.py")]
    again = {
        "claude": ask(client, NEXT).replace(" -p ", " -p --continue "),
        "codex": f"codex exec --json --sandbox workspace-write resume --last '{NEXT}'",
    }
    outcome = rig.play(
        {PROMPT: [*damage, {"text": "It is clean."}, {"text": "I will."}], NEXT: [{"text": "I will."}]},
        set_up=f"controlplane init\n{CODEX_HOOKS} approve",
        work=ask(client, PROMPT),
        person="test ! -e .env && echo mine > notes.md",
        points="controlplane rewind --list --json",
        rewind="controlplane rewind --yes",
        again=again[client],
    )

    assert [(each["prompt"], each["client"], each["changes"]) for each in outcome.json("points")] == [
        (PROMPT, client, 6)
    ]
    assert {name: (rig.shop / name).read_bytes() for name in wanted} == wanted
    assert (rig.shop / "notes.md").exists() and not (rig.shop / "src/export.py").exists()
    assert any("These were rewound" in text for text in [*outcome.seen(PROMPT), *outcome.seen(NEXT)])
