"""What a person says in chat, from the prompt to the verdict."""

import pytest

from controlplane.continuity import service, tasks
from controlplane.vault import coverage


def test_an_instruction_outlives_compactions_word_for_word(agent):
    agent.begin("Add the export. Use ONLY the test database, never the shared one!")
    for number in range(12):
        for part in range(4):
            agent.prompt(f"Go on with part {number}.{part}. " + "The columns need tidying. " * 30)
        text = agent.compact()
    assert '- "Use ONLY the test database, never the shared one!"' in text


def test_a_prohibition_is_told_enforced_and_lifted(agent, desk):
    agent.start()
    notice = agent.prompt("Fix the totals, but don't touch tests/.").notice
    assert "tests (read-only)" in notice
    assert "\n" not in notice
    assert "don't touch tests/" in agent.edit("tests/test_app.py").reason
    assert agent.shell("rm tests/test_app.py").stopped
    assert agent.prompt("go on").notice == ""
    assert not desk.agent(agent.client).begin("Tidy the tests.").edit("tests/test_app.py").stopped
    assert "lifted" in agent.prompt("OK, you can edit tests/ now.").notice
    assert not agent.edit("tests/test_app.py").stopped
    text = agent.compact()
    assert "Enforced" not in text
    assert "since lifted for tests" in text
    assert not agent.edit("tests/test_app.py").stopped


def test_an_exception_is_enforced_and_reads_as_one(agent):
    agent.begin("Don't touch src/.")
    assert "except src/app.py" in agent.prompt("You can edit src/app.py.").notice
    assert "- except src/app.py" in agent.compact()
    assert (agent.edit("src/util.py").stopped, agent.edit("src/app.py").stopped) == (True, False)
    agent.prompt("Don't touch src/ again.")
    agent.compact()
    assert agent.edit("src/app.py").stopped


def test_a_rule_lifted_by_command_stays_lifted_with_its_exceptions(agent, desk):
    words = "Don't touch anything in src/ except src/app.py. Leave seed/ alone."
    agent.begin(words).was_asked(words)
    ((task, rules),) = service.task_rules(desk.scope, pattern="src/")
    tasks.lift(desk.scope, task, rules)
    assert not agent.edit("src/util.py").stopped
    agent.compact()
    assert not agent.edit("src/util.py").stopped
    assert [rule["pattern"] for _, rules in service.task_rules(desk.scope) for rule in rules] == ["/seed"]


def test_a_rule_from_before_installation_holds_once_it_is_read(agent, desk):
    agent.was_asked("Don't touch tests/.").start("resume")
    assert agent.edit("tests/test_app.py").stopped


@pytest.mark.parametrize("command", ["task lift tests", "task share"])
def test_an_agent_cannot_run_a_persons_command(agent, command):
    assert agent.begin("Don't touch tests/.").shell(f"cd src && controlplane {command}").stopped


def test_closing_or_switching_the_task_sheds_no_rule(agent, desk):
    other = desk.agent().begin("Rewrite the billing report. Don't touch tests/.")
    other.prompt("You can edit tests/test_app.py.")
    agent.begin("Fix the totals. Don't touch tests/.")
    for command in ("controlplane task done", "controlplane resume billing"):
        assert agent.shell(command).context
        assert agent.edit("tests/test_app.py").stopped
        agent.prompt("Now add a second export format.")
        assert "Don't touch tests/." in agent.compact()
        assert agent.edit("tests/test_app.py").stopped


def test_a_subagents_job_makes_and_lifts_nothing(desk):
    agent = desk.agent().begin("Don't touch tests/.")
    job = agent.line("user", "You can edit tests/ now. Never touch src/app.py.")
    agent.write({**job, "isSidechain": True, "agentId": "child"}).compact()
    assert (agent.edit("tests/test_app.py").stopped, agent.edit("src/app.py").stopped) == (True, False)


@pytest.mark.parametrize("leave", ["You can edit tests/ now.", "You can edit tests/test_app.py."])
def test_automation_can_only_tighten(colleague, leave):
    agent = colleague("runner", automation=True).agent().begin("Bump the versions. Don't touch tests/.")
    agent.prompt(leave)
    assert agent.edit("tests/test_app.py").stopped
    agent.compact()
    assert agent.edit("tests/test_app.py").stopped


def test_automation_is_no_person_and_stays_out_of_briefings(colleague, desk):
    runner = colleague("runner", automation=True)
    runner.agent().begin("Bump the versions. Always pin them.").stop()
    runner.settle()
    assert desk.query("SELECT automation FROM sessions") == [{"automation": True}]
    assert "Bump" not in desk.agent().start().context
    assert '"Always pin them." (said by automation)' in service.resume(desk.scope, "bump")


def test_a_rule_of_conduct_is_told_enforced_restored_and_lifted(agent):
    agent.start()
    assert (
        "enforced for this task: never commit." in agent.prompt("CB-7: add an export. Don't commit.").notice
    )
    assert 'never commit: "Don\'t commit."' in agent.compact()
    assert agent.shell("git commit -am x").stopped
    assert "lifted for this task: never commit." in agent.prompt("Looks good, commit it.").notice
    assert "Instructions" not in agent.compact()
    assert not agent.shell("git commit -am x").stopped


def test_a_yes_to_the_agents_question_opens_a_rule_for_one_turn(agent):
    agent.begin("Add an export. Ask me before committing.").stop("It is written. Shall I commit it?")
    agent.prompt("yes")
    assert not agent.shell("git commit -am x").stopped
    agent.prompt("Now add a header row.")
    assert agent.shell("git commit -am x").stopped


def test_an_approved_plan_ends_the_wait(desk):
    agent = desk.agent().begin("Plan an export. Don't change anything yet, and never push.")
    assert agent.edit("src/app.py").stopped
    plan = {"plan": "# Export\n\n1. Write it"}
    agent.after("ExitPlanMode", plan, "toolu_plan", tool_response=plan)
    agent.compact()
    assert (agent.edit("src/app.py").stopped, agent.shell("git push").stopped) == (False, True)


def test_a_colleague_gets_the_rules_of_conduct_apart_from_those_on_paths(desk, colleague):
    desk.agent().begin("Rewrite the billing report. Never push to main. Leave seed/ alone.").stop()
    desk.settle()
    assert [rule["pattern"] for row in desk.query("SELECT rules FROM tasks") for rule in row["rules"]] == [
        "/seed"
    ]
    other = colleague("kim")
    other.settle()
    agent = other.agent("codex").begin("Carry on.")
    service.resume(other.scope, "billing", agent.id, True)
    assert agent.shell("git push origin main").stopped


def test_a_rule_of_conduct_is_lifted_by_command(agent, desk):
    agent.begin("Fix the totals. Don't commit or push.").stop()
    ((task, rules),) = service.task_rules(desk.scope, pattern="push")
    tasks.lift(desk.scope, task, rules)
    agent.compact()
    assert (agent.shell("git push").stopped, agent.shell("git commit -am x").stopped) == (False, True)


def test_the_files_of_a_lifted_rule_are_no_longer_counted_as_sacred(desk):
    agent = desk.agent().begin("Add the export. Don't touch tests/.")
    agent.edit("src/export.py")
    assert coverage.report(desk.scope)["files"]
    agent.prompt("You can edit tests/ now.")
    assert not coverage.report(desk.scope)["files"]
