"""A rewind in words, for the person and for the agent."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from controlplane.core.text import counted, one_line
from controlplane.store.journal import snapshots as stored
from controlplane.store.journal import turns
from controlplane.store.journal.snapshots import FOLDER
from controlplane.store.journal.turns import REDO, TURN, Turn, What
from controlplane.store.scope import ProjectScope
from controlplane.vault.snapshots import ref_moves, service

if TYPE_CHECKING:
    from controlplane.vault.snapshots.planning import Plan, Step

MAX_LISTED = 40
MAX_TOLD = 3  # rewinds
TOLD_CHARACTERS = 700  # of one rewind's paths
THEIRS = "work of yours or another session's would go too; name it after `--` to include it"


def of_plan(plan: Plan) -> Iterator[str]:
    first, root = plan.turns[0], plan.tree.root
    later = f", and {counted(len(plan.turns) - 1, 'later turn')}" if plan.turns[1:] else ""
    yield f"Taking back {_titled(first)}{later}:"
    holding = {step.path.rpartition("/")[0] for step in plan.steps}
    steps = [step for step in plan.steps if step.question or step.path not in holding]
    steps.sort(key=lambda step: not step.question)
    yield from _cut(
        [f"  {_verb(s):9}{_named(s, root)}{f'  ({s.question})' * bool(s.question)}" for s in steps]
    )
    for name, old, new in plan.moves:
        verb = "move" if old and new else "restore" if new else "remove"
        yield f"  {verb:9}{ref_moves.shown(name)}{f' to {new[:8]}' * bool(old and new)}"
    left = dict.fromkeys(sorted(plan.held), THEIRS) | plan.left
    yield from _cut([f"  {'leave':9}{service.shown(path, root)}  ({why})" for path, why in left.items()])
    yield from plan.notes


def for_agent(scope: ProjectScope, rewinds: Sequence[Turn]) -> str:
    """Names are quoted, since anybody can choose a file's."""
    trees, lines = stored.trees(scope.journal), []
    for rewind in rewinds[-MAX_TOLD:]:
        root = trees[rewind.tree].root
        names = [service.shown(each.path, root) for each in service.net(scope, rewind.number)]
        changes = turns.changes(scope.journal, rewind.number)
        names += [ref_moves.shown(each.path) for each in changes if each.what == What.REF]
        if not names:
            continue
        if rewind.kind == REDO:
            lines.append(
                f"The user took back a rewind, so what was rewound is in place again: {_quoted(names)}."
            )
        else:
            first = next(iter(turns.where(scope.journal, id=rewind.body["of"][0])), None)
            since = f" from {_titled(first)} on" if first else ""
            lines.append(f"The user rewound your changes{since}. These were rewound: {_quoted(names)}.")
    advice = "Read those files again before you rely on them, and do not repeat rewound work unless asked."
    return "\n".join(["# controlplane: files were rewound", *lines, advice]) if lines else ""


def _titled(turn: Turn) -> str:
    prompt = one_line(turn.body.get("prompt", ""), 70)
    about = f" ({json.dumps(prompt, ensure_ascii=False)})" if turn.kind == TURN and prompt else ""
    return f"{turn.kind} {turn.id}{about}"


def _verb(step: Step) -> str:
    return "revert" if step.now and step.target else "restore" if step.target else "remove"


def _named(step: Step, root: str) -> str:
    is_folder = all(each.kind == FOLDER for each in (step.now, step.target) if each)
    return service.shown(step.path, root).replace("\n", "\\n") + "/" * is_folder


def _cut(lines: list[str]) -> list[str]:
    more = len(lines) - MAX_LISTED
    return [*lines[:MAX_LISTED], f"  and {more:,} more"] if more > 0 else lines


def _quoted(names: list[str]) -> str:
    quoted: list[str] = []
    for name in names:
        if sum(map(len, quoted)) > TOLD_CHARACTERS:
            return f"{', '.join(quoted)} and {len(names) - len(quoted):,} more"
        quoted.append(json.dumps(one_line(name, 150), ensure_ascii=False))
    return ", ".join(quoted)
