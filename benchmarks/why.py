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
    now = {
        content.hashed(KEY, path): path
        for path in git.run("ls-tree", "-rz", "--name-only", "HEAD").text.split("\0")
    }
    touched = git.run("diff", "-z", "--name-only", turns[-1], "HEAD").text.split("\0")
    paths = sorted({path for path in touched if path and path.endswith(given.suffix)} & {*now.values()})
    seen, seconds = Counter[str](), 0.0

    def text_of(path: str) -> matching.Text:
        return matching.Text(KEY, path, _lines(git, f"HEAD:{path}"))

    for path in random.Random(given.seed).sample(paths, min(given.files, len(paths))):
        blamed = git.run("blame", "-w", "--porcelain", "HEAD", "--", path, timeout=60).text
        began, text = time.process_time(), text_of(path)
        telling = set(text.telling())
        near = [row for row in rows if row[1].path == text.path or not telling.isdisjoint(row[1].lines)]
        found = matching.authors(
            text, [row[1] for row in near], lambda p: text_of(now[p]).lines if p in now else ()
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
