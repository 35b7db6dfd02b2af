"""A forced push over other people's commits, on any branch."""

from __future__ import annotations

import os
import re

from controlplane.analysis.effects import Danger
from controlplane.analysis.hazards import disposable
from controlplane.analysis.hazards.entries import shown
from controlplane.analysis.programs.git.command import Command
from controlplane.core import worktrees

MAX_COMMITS = "--max-count=500"

_RETRY = re.compile(r"--force-with-lease[^|;\n]*\|\|\s*git push[^|;\n]* (-f|--force)(?!\S)")


def overwrite(g: Command, remote: str, branch: str, source: str) -> None:
    """It goes by what was last fetched. `source` is empty where the branch is deleted."""
    theirs = g.repository.object_id(f"refs/remotes/{remote}/{branch}")
    ours = g.resolve(source) if source else None
    if not theirs or (source and not ours):
        return
    if ours:
        kept = {commit[1:3] for commit in _commits(g, ours.base, f"^{theirs}")}  # a rebase keeps both
        dropped = [commit for commit in _commits(g, theirs, f"^{ours.base}") if commit[1:3] not in kept]
    else:
        dropped = _commits(g, theirs, "--not", f"--exclude={remote}/{branch}", "--remotes")
    me = (g.p.env.get("GIT_AUTHOR_EMAIL") or g.setting("user.email")).lower()
    unseen = _never_here(g, theirs) if dropped and ours else set()
    if lost := [commit for commit in dropped if (me and commit[1].lower() != me) or commit[0] in unseen]:
        _, _, _, author, subject = lost[0]
        count = f"{len(lost)} commit{'s' * (len(lost) > 1)}"
        detail = f"`{g.p.name}` would drop {count} from {remote}/{branch} that came from elsewhere"
        g.p.hazard(Danger.OVERWRITE_COMMITS, f"{detail}, such as {shown(f'{subject!r} by {author}')}", g.root)
    elif dropped and not ours and _is_last_copy(g, theirs, f"{remote}/{branch}", dropped[-1][4]):
        detail = f"`{g.p.name}` would delete {remote}/{branch}, whose commits are on no other branch"
        g.p.hazard(Danger.OVERWRITE_COMMITS, detail, g.root)


def _is_last_copy(g: Command, tip: str, name: str, first_subject: str) -> bool:
    """A squashed merge shows by the same files, or by a message that quotes the branch's first commit."""
    others = ("--branches", "--tags", f"--exclude={name}", "--remotes")
    if not _commits(g, tip, "--not", *others):
        return False
    merged = g.repository.ask("log", MAX_COMMITS, "--format=%T%n%B", *others, f"^{tip}", "--").text
    lines = {re.sub(r"^[* ]+| \(#\d+\)$", "", line) for line in merged.splitlines()}
    return lines.isdisjoint({first_subject, g.repository.object_id(f"{tip}^{{tree}}")})


def unfetched(g: Command, remote: str, branch: str, *, is_leased: bool) -> None:
    """A remote on this machine shows commits that were never fetched, and a lease fails only for such."""
    p, url = g.p, g.setting(f"remote.{remote}.url").removeprefix("file://")
    tip = p.files.text(p.path(os.path.join(g.root, url, "refs/heads", branch))).strip() if url else ""
    is_ahead = re.fullmatch("[0-9a-f]{40,64}", tip) and not g.repository.object_id(f"{tip}^{{commit}}")
    if _RETRY.search(p.inquiry.command) if is_leased else is_ahead:
        detail = f"`{p.name}` would drop the commits on {remote}/{branch} that were never fetched"
        p.hazard(Danger.OVERWRITE_COMMITS, detail, g.root)


def elsewhere(g: Command, detail: str) -> None:
    """The default branch of a repository other than the one that the agent works in."""
    here = worktrees.containing(g.p.inquiry.circumstances.cwd)
    is_other = g.repository.git_dir and not (here and g.repository.git_dir.startswith(here.common_dir))
    if is_other and g.verb == "push" and not disposable.is_scratch(g.p, g.root):
        g.p.hazard(Danger.OVERWRITE_COMMITS, detail, g.root)


def _commits(g: Command, *revisions: str) -> list[tuple[str, ...]]:
    """Each as its id, its author's address, when it was written, its author's name and its subject."""
    found = g.repository.ask(
        "log", MAX_COMMITS, "--no-merges", "--format=%H%x00%ae%x00%at%x00%an%x00%s", *revisions, "--"
    )
    return [tuple(line.split("\0", 4)) for line in found.text.split("\n") if line.count("\0") >= 4]


def _never_here(g: Command, tip: str) -> set[str]:
    """Commits that no branch here ever held. Another agent of the same person pushed them."""
    held = g.repository.ask(
        "rev-list", MAX_COMMITS, "--walk-reflogs", "HEAD", "--branches", "--"
    ).text.split()
    return (
        set(g.repository.ask("rev-list", MAX_COMMITS, tip, "--not", *held, "--").text.split())
        if held
        else set()
    )
