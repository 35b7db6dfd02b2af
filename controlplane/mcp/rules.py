"""The tool by which an agent puts into a rule what no pattern caught."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import Field

from controlplane.core.conduct import Act, ConductRule
from controlplane.core.errors import ControlplaneError
from controlplane.mcp.callers import Caller

MIN_QUOTE, MAX_QUOTE = 8, 600

Names = tuple[str, ...]


def propose_rule(
    caller: Caller,
    quote: Annotated[
        str, Field(description="The user's sentence, word for word, from a prompt or from AGENTS.md.")
    ],
    action: Annotated[str, Field(description=f"What is forbidden: {', '.join(Act)}, read or delete.")],
    targets: Annotated[
        Names,
        Field(description="Only these: files as in .gitignore, package managers, stages or commands."),
    ] = (),
    excepted: Annotated[Names, Field(description="But not these. `edit` with only this is a scope.")] = (),
    branches: Annotated[Names, Field(description="Only on these branches.")] = (),
    requires: Annotated[Names, Field(description="Only until these commands, or @tests, have passed.")] = (),
    unless_asked: Annotated[bool, Field(description="It yields in a turn that asks for the action.")] = False,
    reach: Annotated[
        Literal["task", "project"], Field(description="`project` also puts it before the user for good.")
    ] = "task",
) -> str:
    """Turn something that the user forbade into an enforced rule, if `list_rules` does not have it yet.
    It holds for this task at once, the user is shown it, and only they can lift it. Not for matters of style,
    or for what you decided yourself.
    """
    from controlplane.continuity import proposing, state
    from controlplane.core.conduct import act_named
    from controlplane.core.tasks import Mode, TaskRule
    from controlplane.guard.adoption import files, proposals
    from controlplane.guard.policy import conduct_rules, rules
    from controlplane.guard.policy.model import PathRule

    scope = caller.scope
    if not MIN_QUOTE <= len(quote.strip()) <= MAX_QUOTE:
        raise ControlplaneError(f"Quote the user's sentence, in {MIN_QUOTE} to {MAX_QUOTE} characters.")
    if not caller.session:
        raise ControlplaneError("controlplane's hooks did not see this call, so it belongs to no task.")
    words = proposing.quoted(scope, caller.session, quote, [each.text for each in files.found(scope.root)])
    wider: list[PathRule | ConductRule]
    if mode := {"read": Mode.NO_ACCESS, "delete": Mode.NO_DELETE}.get(action.lower()):
        if not targets or excepted or branches or requires or unless_asked:
            raise ControlplaneError(f"`{action}` takes the files as `targets`, and nothing else.")
        patterns = [rules.stored_pattern(scope, each) for each in targets]
        if any(each.startswith("!") for each in patterns):
            raise ControlplaneError("A proposal can only forbid. An exception is the user's to make.")
        wider = [PathRule(each, mode, words) for each in patterns]
        stored = state.stored_rules(TaskRule(each, mode, words) for each in patterns)
    else:
        given = ConductRule(act_named(action), branches, targets, excepted, requires, unless_asked, words)
        wider = [rule := conduct_rules.stored_form(given, scope.root)]
        stored = [state.stored_conduct(rule)]
    for each in wider if reach == "project" else ():
        proposals.add(scope, each)
    proposing.tighten(scope, caller.session, stored)
    answer = f"Enforced for this task: {', '.join(map(state.rule_name, stored))}."
    waits = " For the project it waits until the user confirms it with `controlplane adopt`; tell them so."
    return answer + waits * (reach == "project")
