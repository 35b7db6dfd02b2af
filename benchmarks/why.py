"""How often `why` agrees with `git blame -w`, on a repository's own history.

Every second commit plays an agent's turn, and the others a person's work. Postgres is left out.
Run: python -m benchmarks.why REPOSITORY [SUFFIX] [--commits N] [--files N] [--seed N]
"""

from __future__ import annotations

import argparse
import random
import re
import time
from collections import Counter

from controlplane.core.git import Git
from controlplane.vault.lines import content, matching, recording, writing
from controlplane.vault.lines.other_files import OtherFiles

KEY = "benchmark"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository")
    parser.add_argument("suffix", nargs="?", default="")
    for name, default in (("commits", 100), ("files", 100), ("seed", 1)):
        parser.add_argument(f"--{name}", type=int, default=default)
    given = parser.parse_args()
    git = Git(given.repository)
    turns = git.run("rev-list", "--no-merges", f"-{given.commits}", "HEAD").text.split()[::2]
    rows = [(commit, each) for commit in turns for each in _writings(git, commit, given.suffix)]
    touched = git.run("diff", "-z", "--name-only", "--diff-filter=d", turns[-1], "HEAD").text.split("\0")
    paths = [path for path in touched if path and path.endswith(given.suffix)]
    seen, seconds = Counter[str](), 0.0
    for path in random.Random(given.seed).sample(paths, min(given.files, len(paths))):
        blamed = git.run("blame", "-w", "--porcelain", "HEAD", "--", path, timeout=60).text
        lines, began = _lines(git, f"HEAD:{path}"), time.process_time()
        text = matching.Text(KEY, path, lines)
        telling = set(text.telling())
        near = [row for row in rows if row[1].path == text.path or not telling.isdisjoint(row[1].lines)]
        found = matching.authors(
            text, [row[1] for row in near], OtherFiles(given.repository, KEY, path, lines)
        )
        seconds += time.process_time() - began
        for commit, number in re.findall(r"(?m)^([0-9a-f]{40}) \d+ (\d+)", blamed):
            said = near[found[int(number)]][0] if int(number) in found else None
            outcome = "no task" if not said else "its task" if said == commit else "another task"
            kind = "with words" if text.weights[int(number)] else "without words"
            seen[f"{'agents' if commit in turns else 'people'}, lines {kind}: {outcome}"] += 1
    print(*(f"{count:7,} {name}" for name, count in sorted(seen.items())), sep="\n")
    print(f"{len(rows)} rows, {seconds / min(given.files, len(paths)) * 1000:.0f} ms of CPU to match a file")


def _lines(git: Git, name: str) -> list[str]:
    return content.split(git.run("cat-file", "blob", name).output[: content.MAX_BYTES]) or []


def _writings(git: Git, commit: str, suffix: str) -> list[matching.Writing]:
    changed = git.run("diff-tree", "-r", "-z", "--no-commit-id", "--name-only", commit).text.split("\0")
    files = [
        writing.compared(path, _lines(git, f"{commit}~:{path}"), _lines(git, f"{commit}:{path}"))
        for path in [each for each in changed if each and each.endswith(suffix)][: writing.MAX_FILES]
    ]
    writing.disown_moved(files)
    hashed = ((file.path, *recording.hashes(KEY, file.lines, file.written)) for file in files if file.written)
    return [matching.Writing(content.hashed(KEY, path), lines, set(own)) for path, lines, own in hashed]


if __name__ == "__main__":
    main()
