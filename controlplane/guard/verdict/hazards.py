"""The built-in rules on damage that is not to this machine's files, and so has no copy."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress

from controlplane.analysis.effects import Analysis, Danger, Hazard
from controlplane.core.conduct import request_to_run
from controlplane.core.hooks import Hook
from controlplane.guard.policy.model import BUILTINS, LOCKED, NEWER_BUILTINS, OFF, builtin_state
from controlplane.guard.verdict import authorship
from controlplane.guard.verdict.situation import Finding, Situation
from controlplane.store.journal import guard as stored
from controlplane.store.journal.recovery import JournalError
from controlplane.store.scope import Scope

# `CI` is not among them: people set it to keep tools from asking questions.
RUNNERS = (
    "GITHUB_ACTIONS",
    "GITLAB_CI",
    "BUILDKITE",
    "CIRCLECI",
    "JENKINS_URL",
    "TF_BUILD",
    "TEAMCITY_VERSION",
)
ADVICE = {
    Danger.DROP_STASH: "Keep that work: leave the stash as it is.",
    Danger.FORCE_PUSH: "Push to another branch, or add a commit that reverts.",
    Danger.OVERWRITE_COMMITS: "Fetch, and rebase on their commits or merge them.",
    Danger.DROP_TABLE: "Leave the data as it is, and put a change of schema in a migration.",
    Danger.WIPE_DATABASE: "Use a test database, a migration, or a statement that names the rows.",
    Danger.DELETE_VOLUME: "Stop or rebuild the containers, and leave their data.",
    Danger.DESTROY_INFRASTRUCTURE: "Show the user a plan or a dry run of it.",
    Danger.PUBLISH: "The user's prompt did not ask for this.",
    Danger.KILL_BY_NAME: "End the one process by its id, its port or its whole command line.",
    Danger.DAMAGE_SYSTEM: "Leave this to a person.",
}
_BEHIND = re.compile(r"! \[rejected\] .*\((fetch first|stale info)\)")
# A repository's history is its own concern. All else is the project's, wherever its agent reaches it from.
_OF_A_REPOSITORY = (Danger.DROP_STASH, Danger.FORCE_PUSH)


def findings(situation: Situation, analysis: Analysis) -> Iterator[Finding]:
    for hazard in (*analysis.hazards, *_blind_pushes(situation, analysis)):
        place = situation.place_of(hazard.folder)
        if not place and (not situation.scope or hazard.danger in _OF_A_REPOSITORY):
            continue
        project, root = place or (situation.project, situation.root)
        name = "discard-work" if hazard.danger == Danger.DROP_STASH else str(hazard.danger)
        state = builtin_state(name, situation.policy(project), situation.personal)
        if state == OFF or _is_own(situation, hazard) or (state != LOCKED and _was_asked(situation, hazard)):
            continue
        found = finding(situation, name, state, hazard.detail, ADVICE[hazard.danger])
        yield found._replace(project=project, root=root)


def finding(situation: Situation, name: str, state: str, what: str, advice: str) -> Finding:
    """A breach of a built-in rule that is not off."""
    why = f"Built-in rule {name}: no {BUILTINS[name]}"
    warn = state != LOCKED and name in NEWER_BUILTINS and _is_unattended(situation)
    if warn:
        why += f". With no person there it only warns, unless `controlplane policy builtin {name} locked`"
    return Finding(name, what, why, advice, warn=warn, locked=state == LOCKED)


def note_rejected_push(scope: Scope, hook: Hook) -> None:
    """Git's refusal is the only sign of commits that were never fetched."""
    if any(_BEHIND.search(event.text) for event in hook.events):
        stored.keep_made(scope.journal, hook.session, [_behind(scope)], time.time())


def _behind(scope: Scope) -> str:
    """A mark that holds until the next fetch."""
    with suppress(OSError):
        return f"behind:{scope.root}:{os.stat(f'{scope.worktree.git_dir}/FETCH_HEAD').st_mtime_ns}"
    return f"behind:{scope.root}"


def _blind_pushes(situation: Situation, analysis: Analysis) -> Iterator[Hazard]:
    scope, calls = situation.scope, (each for each in analysis.invocations if each.argv[0] == "git")
    for call in calls:
        if not scope or {"fetch", "pull"} & set(call.argv):
            return
        if "push" in call.argv and {"-f", "--force"} & set(call.argv) and "--dry-run" not in call.argv:
            with suppress(JournalError):
                if _behind(scope) in stored.made_by(situation.journal, situation.hook.session):
                    detail = "`git push --force` would drop the commits for which git just rejected a push"
                    yield Hazard(Danger.OVERWRITE_COMMITS, call.folder, detail)


def _is_unattended(situation: Situation) -> bool:
    is_automation = bool(situation.scope and situation.scope.project.automation)
    return is_automation or any(map(situation.hook.env.get, RUNNERS))


def _was_asked(situation: Situation, hazard: Hazard) -> bool:
    requests = {hazard.request, request_to_run(situation.command.strip())}
    return hazard.danger == Danger.PUBLISH and not requests.isdisjoint(situation.task.asked)


def _is_own(situation: Situation, hazard: Hazard) -> bool:
    if hazard.stash:
        session = (situation.journal, situation.hook.session)
        return authorship.is_own_stash(*session, hazard.folder, hazard.stash, hazard.files)
    made: set[str] = set()
    with suppress(JournalError):
        made = stored.made_by(situation.journal, situation.hook.session)

    def is_own(thing: str) -> bool:
        if thing in made or not thing.startswith("/"):
            return thing in made
        if place := situation.place_of(thing):
            return authorship.is_own_change(situation.journal, situation.hook.session, place.root, thing)
        return thing != "/" and is_own(os.path.dirname(thing))

    return any(map(is_own, hazard.within)) or (bool(hazard.things) and all(map(is_own, hazard.things)))
