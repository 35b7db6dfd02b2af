"""How full a context window is, and the two warnings before it is compacted."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from controlplane.continuity import reading
from controlplane.core.events import Event, Kind
from controlplane.core.hooks import Reply
from controlplane.core.transcripts import Transcripts
from controlplane.store.journal.streams import Stream

LEVELS = (85, 70)
USUAL_WINDOWS = (200_000, 1_000_000)
BYTES_PER_TOKEN = 4
LOOK_BACK = (32_000, 1_000_000)
PACE_TURNS = 6


@dataclass(frozen=True)
class Gauge:
    tokens: int
    window: int
    estimated: bool
    turns_left: int

    @property
    def percent(self) -> int:
        return min(100, 100 * self.tokens // self.window)


def gauge(stream: Stream) -> Gauge:
    tokens = stream.tokens or 0
    # Only a transcript that has been searched to its start is known to have no usage in it.
    if not stream.measured and (stream.gauged <= LOOK_BACK[-1] or stream.read):
        tokens = max(0, max(stream.gauged, stream.read) - stream.window_start) // BYTES_PER_TOKEN
    window = stream.window or next((size for size in USUAL_WINDOWS if tokens <= size), tokens)
    earlier = [each for each in stream.turn_tokens if each < tokens]
    pace = (tokens - earlier[0]) / len(earlier) if earlier else tokens / max(stream.turns, 1)
    turns_left = max(0, round((window - tokens) / pace)) if pace else 0
    return Gauge(tokens, window, not (stream.measured and stream.window), turns_left)


def latest_usage(stream: Stream, size: int, reader: Transcripts) -> list[Event]:
    """From the end of the transcript, so that a warning does not wait for the whole of it to be read."""
    floor = 0 if size < stream.gauged else max(stream.gauged - LOOK_BACK[0], stream.window_start)
    for distance in LOOK_BACK:
        for record in reading.backwards(stream.transcript, max(floor, size - distance), size):
            for event in reversed(reader.events(record, {})):
                ours = stream.agent or not event.agent
                if ours and (event.kind is Kind.COMPACTION or (event.kind is Kind.USAGE and event.tokens)):
                    return [event]
        if size - distance <= floor:
            break
    return []


def measure(stream: Stream, events: Iterable[Event], size: int) -> None:
    stream.gauged = size
    for event in events:
        if event.kind is Kind.COMPACTION:
            stream.tokens = None
        elif event.kind is Kind.USAGE:
            stream.tokens, stream.window = event.tokens or stream.tokens, event.window or stream.window
            stream.measured |= bool(event.tokens)


def begin_turn(stream: Stream) -> None:
    stream.turns += 1
    if stream.tokens:
        stream.turn_tokens = [*stream.turn_tokens, stream.tokens][-PACE_TURNS:]


def begin_window(stream: Stream, size: int) -> None:
    stream.tokens, stream.window_start, stream.turns, stream.turn_tokens, stream.warned = None, size, 0, [], 0


def warning(stream: Stream) -> Reply | None:
    """Each level is warned of once in a window."""
    now = gauge(stream)
    level = next((level for level in LEVELS if now.percent >= level), 0)
    if level <= stream.warned:
        return None
    stream.warned = level
    left = f"about {now.turns_left} turns" if now.turns_left > 1 else "at most one turn"
    fullness = (
        f"controlplane: the context is {'about ' * now.estimated}{now.percent}% full"
        f" ({now.tokens:,} of {now.window:,} tokens), with {left} left at this pace. A checkpoint is saved"
    )
    return Reply(
        context=(
            f"{fullness}, and comes back after compaction. Carry on; say what you decided and what is next."
        ),
        notice=f"{fullness}: after /clear or a compaction, the task is restored.",
    )
