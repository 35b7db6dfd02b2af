"""Through the installed hooks."""

import json
import re


def test_a_refusal_is_allowed_and_logged_and_the_hooks_cannot_be_removed(user):
    user.cli("protect", "data/**")
    agent = user.agent("codex")
    code = re.search(r"controlplane allow (\w+)", agent.shell("rm data/app.db").reason)[1]
    user.cli("allow", code)
    assert not agent.shell("rm data/app.db").stopped
    kinds = {row["kind"] for row in user.query("SELECT kind FROM guard_decisions")}
    assert kinds >= {"policy", "refused", "allowed", "overridden", "deleted"}

    claude, file = user.agent("claude"), user.home / ".claude/settings.json"
    settings = json.loads(file.read_text())
    for change, stopped in (
        ({"model": "x"}, False),
        ({"hooks": {}}, True),
        ({"disableAllHooks": True}, True),
    ):
        content = json.dumps(settings | change)
        assert claude.before("Write", {"file_path": str(file), "content": content}).stopped == stopped
    assert claude.shell("rm ~/.codex/hooks.json").stopped
