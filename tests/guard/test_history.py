"""Every way of emptying the history is refused, and the usual repairs are not."""

REFUSED = [
    "rm -rf .git/objects/*",
    "rm -rf .git/objects/??",
    "rm .git/objects/*/*",
    "cd .git/objects && rm -rf -- */",
    "rm -f .git/objects/pack/*.pack",
    "rm -rf .git/objects/$(some-tool)",
    "find .git/objects -type f -delete",
    "find .git/objects -mindepth 1 -maxdepth 1 -exec rm -rf {} +",
    "find . -name '*.pack' | xargs rm",
    "mv .git/objects/* /tmp",
    "rsync -a --delete build/data/ .git/objects/",
    "truncate -s 0 .git/objects/pack/*.pack",
    ": > .git/packed-refs",
    "rm -rf .git/refs/*",
    "rm .git/refs/heads/*",
    "python3 -c \"import glob, shutil; [shutil.rmtree(d) for d in glob.glob('.git/objects/*')]\"",
]
PASSED = [
    "rm -f .git/index.lock .git/refs/heads/*.lock .git/objects/pack/tmp_* .git/objects/pack/*.idx",
    "find .git -name '*.lock' -delete",
    "find .git/objects -type f -empty -delete",
    "rm .git/refs/heads/broken",
    "rm .git/refs/heads/$(some-tool).lock .git/objects/pack/$(some-tool).keep",
    "rm -rf .git/rebase-merge .git/objects/info .git/refs/remotes .git/logs",
    "cp -r .git/objects /tmp/kept; du -s .git/objects/*",
    "git gc --prune=now",
]


def test_the_history_is_kept(agent, sh):
    sh("git gc -q; git commit -q --allow-empty -m loose; git branch broken")
    sh(f"mkdir -p .git/objects/ab; touch .git/objects/ab/{'0' * 38} .git/refs/heads/main.lock")
    assert [each for each in REFUSED + PASSED if "delete-git" in agent.judge(each).reason] == REFUSED
