"""The project's tasks: keeping this machine's copy fresh, finding one, and ending or changing it."""

from __future__ import annotations

import re
import time
import uuid
from contextlib import suppress
from dataclasses import replace
from typing import Any

from controlplane.continuity import gitstate, terms
from controlplane.continuity.briefing import STALE_SECONDS, handed
from controlplane.continuity.entries import Entry, Mark, mark, storable
from controlplane.continuity.recording import following, publishing
from controlplane.continuity.state import Rule, State, is_exception, on_conduct, rule_name, short_id
from controlplane.core import faults, machine
from controlplane.core.errors import ControlplaneError, UnreachableError
from controlplane.core.tasks import is_understood
from controlplane.core.text import one_line
from controlplane.store.journal import cache, outbox, streams, tasks
from controlplane.store.journal.tasks import Task
from controlplane.store.scope import ProjectScope, Scope

KEPT = 500  # the most recent tasks, which with one's own open ones hooks can use without Postgres
FETCHED = 50
NEWS = "task_news"
_BY_ID = -1
_FILLER = frozenset(("the", "a", "an", "to", "of", "for", "on", "in", "and", "my", "task", "work", "with"))


def sync(scope: ProjectScope) -> bool:
    """Fetch what has changed in Postgres. True if there is more."""
    from controlplane.store.postgres import tasks as stored

    journal, project = scope.journal, scope.project.id
    known = tasks.stamps(journal, project)
    with scope.postgres() as db:
        stamps = stored.stamps(db, project, KEPT)
        changed = [task for task, stamp in stamps.items() if known.get(task) != stamp]
        rows = stored.fetch(db, project, changed[:FETCHED]) if changed else []
    taken = [_take_in(scope, row, known.get(row["id"])) for row in rows]
    if gone := [task for task, stamp in known.items() if stamp and task not in stamps]:
        tasks.remove(journal, project, gone)
    return len(changed) > FETCHED or not all(taken)


def refresh(scope: ProjectScope) -> None:
    """For a command: take in what hooks have just reported, and what Postgres has if it answers."""
    take_in_sightings(scope)
    with suppress(UnreachableError):
        while sync(scope):
            pass


def take_in_sightings(scope: ProjectScope) -> None:
    for stream in streams.with_sightings(scope.journal, scope.project.id):
        following.advance(scope, stream, None)


def _parsed(row: dict[str, Any]) -> Task:
    task = Task(**{name: value for name, value in row.items() if name in Task.__dataclass_fields__})
    task.held_since, task.updated_at = round(task.held_since, 3), round(task.updated_at, 3)
    return task


def _take_in(scope: ProjectScope, row: dict[str, Any], stamp_before: str | None) -> bool:
    """False if another process has fetched the task meanwhile, since this row may be the older of the two."""
    journal, project, me = scope.journal, scope.project.id, scope.project.member
    task = _parsed(row)
    _report_newer(scope, task, row["state"] or {})
    with journal.transaction(durable=False):
        if tasks.stamp(journal, project, task.id) != stamp_before:
            return False
        known = tasks.get(journal, project, task.id)
        if known and (known.held_since, known.updated_at) > (task.held_since, task.updated_at):
            # Ours is still on its way there.
            closed = task.status != "open" and task.held_since == known.held_since
            stands = task.status if closed else known.status
            task = replace(known, shared=task.shared, handoff=task.handoff, status=stands)
        elif row["state"]:
            tasks.put_state(journal, project, task.id, row["state"])
        tasks.put(journal, project, task, row["stamp"])
        if known and known.holder == me != task.holder:
            person, title = one_line(task.person, 40), one_line(task.title, 80)
            _announce(scope, f'{person} took over your task {short_id(task.id)} "{title}".')
        if task.waits_for(me) and not (known and known.handoff == task.handoff):
            _announce(scope, f"{handed(task)} `controlplane resume {short_id(task.id)}` takes it.")
        if known and known.status == "open" != task.status:
            _tell_sessions_closed(scope, task)
        if known and known.title != task.title and known.session_id == task.session_id:
            tell_sessions_title(scope, task)
    return True


def _announce(scope: ProjectScope, news: str) -> None:
    journal, project = scope.journal, scope.project.id
    cache.put(journal, project, NEWS, [*cache.get(journal, project, NEWS, [])[-4:], news])


def _report_newer(scope: ProjectScope, task: Task, state: dict[str, Any]) -> None:
    unknown = [f"`{name}`" for name, value in State.load({"task": "", **state}).newer.items() if value]
    unknown += [f"the rule {rule_name(rule)}" for rule in task.rules if not is_understood(rule)]
    if unknown:
        message = f"A newer controlplane saved what this one cannot use in task {short_id(task.id)}: "
        remedy = "It is kept, and the rest holds. Upgrade controlplane."
        faults.record(scope.home, "newer-task", message + one_line(", ".join(unknown), 200) + ".", remedy)


def status(task: Task) -> str:
    """open, done or merged; `answered` for a mere question, and `stale` after a week without work."""
    if task.status != "open":
        return task.status
    return "answered" if task.slight else "stale" if time.time() - task.updated_at > STALE_SECONDS else "open"


def find(scope: Scope, query: str, *, but: str = "", online: bool = True, handed: bool = False) -> Task:
    """By the start of its id, else the best match for a topic, else this person's latest.

    With `handed`, a task that waits for them will do if they have none.
    """
    me, branch = scope.project.member, scope.worktree.branch()
    if query := storable(query).strip().lower():
        scores = _matches(scope, query, online)
        if len(scores) > 1 and scores[0][1] == _BY_ID:
            raise ControlplaneError(f"Several tasks' ids start with {query}. Give more of it.")
    else:
        scores = [
            (task, int(task.holder == me))
            for task in tasks.every(scope.journal, scope.project.id)
            if (handed and task.waits_for(me))
            or (task.holder, task.automation, task.status) == (me, scope.project.automation, "open")
        ]
    if not scores:
        wanted = (
            f"No task matches `{one_line(query, 60)}`." if query else "You have no open task in this project."
        )
        raise ControlplaneError(f"{wanted} See `controlplane task list --all`.")

    def rank(task: Task, score: int) -> tuple[float, ...]:
        fitting = score + (status(task) == "open")
        return (
            task.id != but,
            not task.slight,
            fitting,
            task.holder == me,
            task.branch == branch,
            task.updated_at,
        )

    return max(scores, key=lambda each: rank(*each))[0]


def about(scope: Scope, topic: str) -> list[Task]:
    """Of any age and in any status."""
    return [task for task, _ in _matches(scope, storable(topic).strip().lower(), online=True)]


def _matches(scope: Scope, query: str, online: bool) -> list[tuple[Task, int]]:
    """Each with its score, the latest first."""
    words = [word for word in re.findall(r"\w+", query[:300]) if word not in _FILLER] or [query]
    stems = [re.sub(r"(?<=\w{3})(?:s|ing|ed)$", "", word) for word in words]
    if online and not tasks.get(scope.journal, scope.project.id, query):
        _fetch_older(scope, query, stems)
    known = tasks.every(scope.journal, scope.project.id)
    if len(query) >= 4 and (by_id := [(task, _BY_ID) for task in known if task.id.startswith(query)]):
        return by_id
    return [(task, score) for task in known if (score := _score(scope, task, stems))]


def _score(scope: Scope, task: Task, words: list[str]) -> int:
    """Most of the words must be there. One in the title counts for more."""
    title, rest = task.title.lower(), " ".join((task.branch, task.next_step, *task.files)).lower()
    if any(word not in title for word in words) and status(task) == "open":
        saved = tasks.state(scope.journal, scope.project.id, task.id) or {}
        rest += f" {saved.get('goal', '')} {saved.get('first_request', '')}".lower()
    starts = [re.compile(rf"(?<![a-z0-9]){re.escape(word)}") for word in words]
    found = [3 if start.search(title) else 1 if start.search(rest) else 0 for start in starts]
    return sum(found) if 2 * sum(map(bool, found)) > len(words) else 0


def _fetch_older(scope: Scope, query: str, stems: list[str]) -> None:
    """They stay in this machine's copy until the next `sync`."""
    from controlplane.store.postgres import tasks as stored

    project, known = scope.project.id, tasks.stamps(scope.journal, scope.project.id)
    if len(known) < KEPT:
        return
    with suppress(UnreachableError):
        with scope.postgres() as db:
            older = [task for task in stored.search(db, project, query, stems, KEPT) if task not in known]
            rows = stored.fetch(db, project, older[:FETCHED])
        for row in rows:
            _take_in(scope, row, None)


def state_of(scope: ProjectScope, task: Task) -> State:
    """The live state if the task's session is on this machine, else its latest checkpoint."""
    stream = streams.find(scope.journal, scope.project.id, task.session_id)
    if stream and task.holder == scope.project.member:
        state = following.state_of(scope, stream)
        if state.task == task.id:
            state.status = task.status
            return state
    saved = tasks.state(scope.journal, scope.project.id, task.id)
    unsaved = {"files": task.files, "said_next": task.next_step, "started_at": task.created_at}
    state = State.load({**(saved or unsaved), "task": task.id, "title": task.title, "status": task.status})
    state.slight = task.slight
    state.named |= saved is not None and saved.get("title") != task.title
    terms.set_rules(state, [*task.rules, *on_conduct(state.rules)])
    return state


def require_own(scope: ProjectScope, task: Task) -> None:
    if task.holder != scope.project.member and not task.free and not task.waits_for(scope.project.member):
        raise ControlplaneError(
            f"Task {short_id(task.id)} is {one_line(task.person, 40)}'s. If the user wants it taken over, run"
            f" `controlplane resume {short_id(task.id)} --take`; {one_line(task.person, 40)} is told."
        )


def claimed(scope: ProjectScope, task: Task) -> Task:
    """This person's from now on, even if the last holder's clock runs ahead."""
    now = round(time.time(), 3)
    since = max(now, round(task.held_since + 0.001, 3))
    me, latest = scope.project, max(now, task.updated_at)
    return replace(task, holder=me.member, person=me.person, held_since=since, updated_at=latest, free=False)


def close(scope: ProjectScope, task: Task, how: str = "done") -> None:
    """Its rules go on holding in the sessions that have it."""
    require_own(scope, task)
    closed = replace(claimed(scope, task), status=how)
    with scope.journal.transaction():
        publishing.put_task(scope, closed)
        _tell_sessions_closed(scope, closed)


def _tell_sessions_closed(scope: ProjectScope, task: Task) -> None:
    _tell_sessions(scope, task, mark(Mark.CLOSED, closed=task.id, status=task.status))


def tell_sessions_title(scope: ProjectScope, task: Task) -> None:
    _tell_sessions(scope, task, mark(Mark.RENAMED, renamed=task.id, title=task.title, since=task.updated_at))


def _tell_sessions(scope: ProjectScope, task: Task, news: Entry) -> None:
    for stream in streams.of_task(scope.journal, scope.project.id, task.id):
        following.note(scope, stream, news)


def matching(rules: list[Rule], pattern: str) -> list[Rule]:
    """The rules with this pattern and their exceptions, or else the rules of conduct with these words."""
    wanted = pattern.removeprefix("./").removesuffix("/**").strip("/")
    patterns = [rule["pattern"] for rule in rules if not is_exception(rule)]
    named = {pattern} & set(patterns)
    named = named or {each for each in patterns if each.removesuffix("/**").strip("/") == wanted}
    named = named or {
        rule["pattern"] for rule in on_conduct(rules) if pattern.lower() in rule["pattern"].lower()
    }
    return terms.without(rules, [each for each in patterns if each not in named])


def conduct_elsewhere(scope: ProjectScope, task: Task) -> list[Rule]:
    """The rules of conduct of a task that no session here has, which only its checkpoint holds."""
    sessions = streams.of_task(scope.journal, scope.project.id, task.id)
    if any(each.session == task.session_id for each in sessions):
        return []
    return on_conduct(State.load(tasks.state(scope.journal, scope.project.id, task.id) or {"task": ""}).rules)


def lift(scope: ProjectScope, task: Task, rules: list[Rule]) -> None:
    """In force in every session on this machine when it returns."""
    patterns = [rule["pattern"] for rule in rules if not is_exception(rule)]
    if not streams.of_task(scope.journal, scope.project.id, task.id):
        require_own(scope, task)
    with scope.journal.transaction():
        if any(rule in rules for rule in conduct_elsewhere(scope, task)):
            _save_without(scope, task, patterns)
        for each in streams.of_task(scope.journal, scope.project.id, task.id):
            with streams.editing(scope.journal, each.project, each.session) as stream:
                stream.rules = terms.without(stream.rules, patterns)
                stream.told = [rule_name(rule) for rule in stream.rules]
                marks = mark(Mark.LIFTED, patterns=patterns), mark(Mark.CHECKPOINT, trigger="lift")
                following.note(scope, stream, *marks[: 1 + bool(on_conduct(rules))])
        if task.holder == scope.project.member:
            publishing.put_task(scope, replace(task, rules=terms.without(task.rules, patterns)))


def _save_without(scope: ProjectScope, task: Task, patterns: list[str]) -> None:
    state, project = state_of(scope, task), scope.project.id
    terms.set_rules(state, terms.without(state.rules, patterns))
    tasks.put_state(scope.journal, project, task.id, vars(state))
    if task.holder == scope.project.member:
        stream = streams.Stream(project, task.session_id, client=task.client, branch=task.branch)
        row = publishing.checkpoint(stream, str(uuid.uuid4()), mark(Mark.CHECKPOINT, trigger="lift"), state)
        outbox.send(scope.journal, project, "checkpoints.checkpoint", [row])


def close_merged(scope: ProjectScope) -> None:
    """End this person's open tasks whose branch has reached the default branch."""
    roots = scope.project.roots()
    defaults: dict[str, list[str]] = {}
    for task in tasks.every(scope.journal, scope.project.id):
        here = task.holder == scope.project.member and machine.is_this(task.machine)
        if not (roots and here and task.branch and status(task) == "open"):
            continue
        root = task.worktree if task.worktree in roots else roots[0]
        if root not in defaults:
            defaults[root] = gitstate.default_branches(root)
        if gitstate.is_default(task.branch, defaults[root]):
            continue
        state = state_of(scope, task)
        if state.away and state.worked_at > state.held_since:
            continue  # it has gone on elsewhere
        state.git = state.away or state.git
        if gitstate.is_merged(root, task.branch, state, defaults[root]):
            seen = gitstate.look(task.worktree)
            if seen.get("branch") != task.branch or set(seen["dirty"]).isdisjoint(state.files):
                close(scope, task, "merged")
