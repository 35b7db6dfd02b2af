"""What continuity does and says at each moment of a session."""

from __future__ import annotations

import time
import zlib
from collections.abc import Callable

from controlplane.continuity import (
    briefing,
    entries,
    handoff,
    pressure,
    reading,
    restore,
    sources,
    tasks,
    terms,
    terms_text,
)
from controlplane.continuity.entries import Entry, Mark, mark
from controlplane.continuity.recording import following
from controlplane.continuity.recording.capture import recording
from controlplane.continuity.state import State
from controlplane.continuity.surroundings import Surroundings
from controlplane.core.events import Event, Kind
from controlplane.core.hooks import Hook, Moment, Reply
from controlplane.store.journal import cache, streams
from controlplane.store.journal.streams import Stream
from controlplane.store.scope import Scope

# Seconds of waiting for the transcript. A compaction has both, and git's time, within 5 s.
BEFORE_COMPACTION, AFTER_COMPACTION, RESTORE_ALONE = 3.0, 1.0, 4.0
SUMMARY_BYTES = 3_000
TO_SUMMARISER = (
    "Keep the following in the summary, with instructions word for word and paths and commands exact."
    " Also keep why each decision was made, and what was tried and did not work."
)
TO_SUMMARISER_IN_SHORT = (
    "controlplane saved a checkpoint. Keep why each decision was made, and what did not work."
)


def respond(scope: Scope, hook: Hook, around: Surroundings) -> Reply:
    return _MOMENTS[hook.moment](scope, hook, around)


def _start(scope: Scope, hook: Hook, around: Surroundings) -> Reply:
    if hook.cause == "compact":
        return _restore(scope, hook, around)
    with recording(scope, hook, around) as (stream, _):
        if hook.cause in ("startup", "clear"):
            stream.given = {}
    if stream.phase == "owed":
        return Reply()  # it was compacted on the way in, and the restore follows
    if hook.cause == "clear" and not stream.task and (task := handoff.cleared(scope, stream)):
        state = tasks.state_of(scope, task)
        text = _restored(scope, hook, around, state, "restored after /clear")
        handoff.adopt(scope, hook.session, task, state, text, "clear")
        return Reply(context=text, notice=f"controlplane: restored {restore.headline(state)}")
    if hook.cause == "fork" and not stream.task:
        origin = (
            around.transcripts(hook.client).origin(hook.transcript)
            if reading.size_of(hook.transcript)
            else None
        )
        handoff.fork(scope, stream, origin.forked_from if origin else "")
    if reading.size_of(stream.transcript):
        scope.later(lambda: following.advance(scope, stream, around.transcripts))
    blocks = [*_standing(scope, hook, around), briefing.handed_tasks(scope)]
    if hook.cause not in ("resume", "fork") or not (stream.task or reading.size_of(stream.transcript)):
        blocks.append(briefing.open_tasks(scope, stream.task))
    blocks.append(_notes(around))
    return _brief(scope, hook, blocks) + Reply(notice=_news(scope))


def _subagent_start(scope: Scope, hook: Hook, around: Surroundings) -> Reply:
    with recording(scope, hook, around):
        pass
    return _brief(scope, hook, [_parents_terms(scope, hook), *_standing(scope, hook, around)])


def _work(scope: Scope, hook: Hook, around: Surroundings) -> Reply:
    """A prompt, a finished tool call, or the end of a turn."""
    reply = Reply()
    with recording(scope, hook, around) as (stream, found):
        if hook.cause == "compact":  # one that no hook announced
            _new_window(stream, found, "owed")
        if not hook.agent:
            reply = Reply(notice=terms.rule_news(stream))
            if stream.phase != "owed" and (warning := pressure.warning(stream)):
                reply += warning
                found.append(mark(Mark.CHECKPOINT, trigger="pressure"))
        if hook.moment is Moment.STOP:
            found.append(mark(Mark.CHECKPOINT, trigger="stop"))
    if stream.forked or any(entry["kind"] in (Mark.CHECKPOINT, Mark.BEGUN) for entry in found):
        scope.later(lambda: following.advance(scope, stream, around.transcripts))
    if stream.phase == "owed" and hook.moment is not Moment.STOP:
        # No SessionStart came after the compaction, as for a subagent in Codex.
        reply = Reply(context=_give_back(scope, hook, around, stream, AFTER_COMPACTION)) + reply
    if hook.moment is Moment.AFTER_TOOL or hook.agent or not (news := _news(scope)):
        return reply
    if hook.moment is Moment.PROMPT:  # a handoff may have arrived only after the session's start
        reply += _brief(scope, hook, [briefing.handed_tasks(scope)])
    return reply + Reply(notice=news)


def _end(scope: Scope, hook: Hook, around: Surroundings) -> Reply:
    with recording(scope, hook, around) as (stream, found):
        stream.ended_at, stream.end_cause = stream.seen_at, hook.cause
        found.append(mark(Mark.CHECKPOINT, trigger="end"))
    scope.later(lambda: following.advance(scope, stream, around.transcripts))
    return Reply()


def _before_compaction(scope: Scope, hook: Hook, around: Surroundings) -> Reply:
    with recording(scope, hook, around) as (stream, found):
        stream.phase = "compacting"
        found.append(mark(Mark.CHECKPOINT, trigger="compaction"))
    following.catch_up(scope, stream, around.transcripts, BEFORE_COMPACTION)
    state = following.state_of(scope, stream)
    if not state.title:
        return Reply()
    if hook.cause == "manual":  # the person is shown what the summariser is told
        return Reply(context=TO_SUMMARISER_IN_SHORT)
    return Reply(
        context=restore.render(
            state, [TO_SUMMARISER], scope.project.person, budget=SUMMARY_BYTES, footer=False
        )
    )


def _after_compaction(scope: Scope, hook: Hook, around: Surroundings) -> Reply:
    with recording(scope, hook, around) as (stream, found):
        if stream.phase == "compacting":
            _new_window(stream, found, "owed")
    return Reply()


def _restore(scope: Scope, hook: Hook, around: Surroundings) -> Reply:
    with recording(scope, hook, around) as (stream, found):
        seconds = AFTER_COMPACTION if stream.phase else RESTORE_ALONE
        if stream.phase != "owed":
            _new_window(stream, found, "")
    return Reply(context=_give_back(scope, hook, around, stream, seconds))


def _new_window(stream: Stream, found: list[Entry], phase: str) -> None:
    stream.phase, stream.given = phase, {}
    pressure.begin_window(stream, reading.size_of(stream.transcript))
    found.append(entries.of_event(Event(Kind.COMPACTION, agent=stream.agent, at=time.time()), stream.root))


def _give_back(scope: Scope, hook: Hook, around: Surroundings, stream: Stream, seconds: float) -> str:
    unread = reading.size_of(stream.transcript) not in (0, stream.read)
    helped = any(each.agent for each in streams.with_sightings(scope.journal, stream.project))
    whole = following.catch_up(scope, stream, around.transcripts, seconds) if unread or helped else True
    state = following.state_of(scope, stream)
    how = "restored after compaction" + (
        "" if whole else " (the transcript is still being read, so it may lag)"
    )
    text = _restored(scope, hook, around, state, how)
    with streams.editing(scope.journal, stream.project, stream.session, stream.agent) as current:
        current.phase = ""
        following.note(
            scope, current, mark(Mark.GIVEN, trigger="restore", given=text), once=hook.id and f"{hook.id}+"
        )
    return text


def _restored(scope: Scope, hook: Hook, around: Surroundings, state: State, how: str) -> str:
    standing = _standing(scope, hook, around)
    _unseen(scope, hook, standing)
    if hook.agent:
        opening = [f"# controlplane: your own work as a subagent, {how}"]
        standing = [each for each in (_parents_terms(scope, hook), *standing) if each]
        return restore.render(state, opening, scope.project.person, standing=standing, footer=False)
    opening = [f"# controlplane: this session's checkpoint, {how}", restore.headline(state)]
    if not state.title and not state.turns:
        return "\n\n".join(standing)
    opening = opening if state.title else opening[:1]
    return restore.render(state, opening, scope.project.person, standing=standing, notes=_notes(around))


def _standing(scope: Scope, hook: Hook, around: Surroundings) -> list[str]:
    return briefing.standing(around.rules(), sources.lines(scope, hook.cwd, hook.session))


def _notes(around: Surroundings) -> str:
    return briefing.block(briefing.NOTES, around.notes(), briefing.NOTES_BYTES, "memory list")


def _parents_terms(scope: Scope, hook: Hook) -> str:
    """A subagent never saw the prompts, so it is told what the person ruled out and asked for."""
    parent = streams.find(scope.journal, scope.project.id, hook.session)
    if parent is None:
        return ""
    return terms_text.for_subagent(following.state_of(scope, parent), parent.rules, scope.project.person)


def _brief(scope: Scope, hook: Hook, blocks: list[str]) -> Reply:
    fresh = _unseen(scope, hook, [block for block in blocks if block])
    return Reply(context="\n\n".join([f"# controlplane: {scope.project.name}", *fresh]) if fresh else "")


def _unseen(scope: Scope, hook: Hook, blocks: list[str]) -> list[str]:
    """The blocks that this context window has not had. A hook that is handled twice gets the same."""
    fresh = []
    with streams.editing(scope.journal, scope.project.id, hook.session, hook.agent) as stream:
        for block in blocks:
            digest = f"{zlib.crc32(block.encode(errors='replace')):x}"
            if digest not in stream.given or (hook.id and stream.given[digest] == hook.id):
                fresh.append(block)
                stream.given = dict([*stream.given.items(), (digest, hook.id)][-20:])
    return fresh


def _news(scope: Scope) -> str:
    news = cache.get(scope.journal, scope.project.id, tasks.NEWS, [])
    if news:
        cache.drop(scope.journal, scope.project.id, tasks.NEWS)
    return "\n".join(f"controlplane: {line}" for line in news)


_MOMENTS: dict[Moment, Callable[[Scope, Hook, Surroundings], Reply]] = {
    Moment.START: _start,
    Moment.SUBAGENT_START: _subagent_start,
    Moment.PROMPT: _work,
    Moment.AFTER_TOOL: _work,
    Moment.STOP: _work,
    Moment.BEFORE_COMPACT: _before_compaction,
    Moment.AFTER_COMPACT: _after_compaction,
    Moment.SUBAGENT_STOP: _end,
    Moment.END: _end,
}
