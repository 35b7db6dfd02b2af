"""Git's global options and aliases, and the handler of each subcommand."""

from __future__ import annotations

import re
import shlex
from importlib import import_module

from controlplane.analysis import patterns
from controlplane.analysis.effects import OutOfTimeError
from controlplane.analysis.options import parse
from controlplane.analysis.process import Process
from controlplane.analysis.programs.git import deeds, folders, repository
from controlplane.analysis.programs.git.command import Command
from controlplane.analysis.values import UNKNOWN, known

# "module.function": its subcommands
HANDLERS = {
    "staging.add": "add stage",
    "staging.commit": "commit",
    "staging.remove": "rm",
    "staging.move": "mv",
    "restoring.reset": "reset",
    "restoring.restore": "restore",
    "restoring.read_tree": "read-tree",
    "restoring.checkout_index": "checkout-index",
    "switching.checkout": "checkout",
    "switching.switch": "switch",
    "switching.merge": "merge pull rebase cherry-pick revert",
    "cleaning.clean": "clean",
    "stashing.stash": "stash",
    "patches.apply": "apply am",
    "refs.push": "push",
    "refs.branch": "branch",
    "refs.symbolic_ref": "symbolic-ref",
    "refs.update_ref": "update-ref",
    "refs.filter_history": "filter-branch filter-repo",
    "refs.reflog": "reflog",
    "folders.worktree": "worktree",
    "folders.submodule": "submodule",
    "folders.sparse_checkout": "sparse-checkout",
    "reading.show": "diff log show whatchanged diff-tree diff-index diff-files blame annotate cat-file",
    "reading.grep": "grep",
    "reading.rev_parse": "rev-parse",
    "reading.answer": "ls-files ls-tree status merge-base rev-list check-ignore for-each-ref",
    "reading.export": "archive bundle format-patch config merge-file",
}
_HANDLER_OF = {verb: handler for handler, verbs in HANDLERS.items() for verb in verbs.split()}
# An alias cannot take the name of a command, so these need no look at the configuration.
_HARMLESS = {"fetch", "remote", "help", "version", "describe", "shortlog", "ls-remote", "gc", "fsck"}


def git(p: Process) -> None:
    options = parse(p.args, "C c git-dir work-tree namespace config-env", stop=True)
    if not options.operands or options.operands[0] in _HARMLESS:
        return
    verb, *args = options.operands
    if args[:1] in (["-h"], ["--help"]):
        return
    run = p.child([f"git {verb}", *args])
    for folder in options.all("C"):
        run.cwd = run.path(folder)
    run.cwd = run.path(".")
    if verb in ("clone", "init"):
        folders.create(run, verb)
        return
    named = [options.get(name) or p.env.get(variable, "") for name, variable in _PLACES]
    git_dir, work_tree = (word and run.path(word) for word in named)
    if not known(run.cwd, git_dir, work_tree):
        # It may well be this repository, and what that would lose is all that can be told.
        p.inquiry.doubtful = True
        run.cwd, git_dir, work_tree = p.files.resolve(p.inquiry.circumstances.cwd), "", ""
    found = repository.find(p.inquiry, p.files, run.cwd, git_dir, work_tree)
    if found is None or p.files.kind(run.cwd) != "folder":
        return
    settings = {key.lower(): value for key, _, value in (each.partition("=") for each in options.all("c"))}
    command = Command(run, found, verb, settings)
    steps = p.files.git_steps
    if verb in _HANDLER_OF:
        module, function = _HANDLER_OF[verb].split(".")
        try:
            getattr(import_module(f"{__package__}.{module}"), function)(command)
        except OutOfTimeError:
            _assume_the_worst(command)
            raise
    elif verb != "tag" and (alias := command.setting(f"alias.{verb.lower()}")):
        _expand(command, alias, p, p.args[: -len(options.operands)])
        return
    if p.inquiry.circumstances.acts:
        deeds.report(command, steps)
    p.inherit(run)


_PLACES = (("git-dir", "GIT_DIR"), ("work-tree", "GIT_WORK_TREE"))
_FORCED = ("clean", "reset", "checkout", "switch", "checkout-index", "read-tree", "rm")
_STASHES_UNTRACKED = ("u", "include-untracked", "a", "all")


def _assume_the_worst(g: Command) -> None:
    """Git was too slow to say what a discarding command takes, so it may take all that it is aimed at."""
    options = parse(g.p.args, "e s b B m exclude source message")
    if options.has("n", "dry-run", "cached") or (
        options.has("S", "staged") and not options.has("W", "worktree")
    ):
        return
    words = [
        word for word in options.operands if g.p.kind(word) or patterns.is_magic(word) or word[:1] == ":"
    ]
    is_forced = options.has("f", "force", "hard", "discard-changes", "reset")
    discards = (is_forced and g.verb in _FORCED) or (words and g.verb in ("checkout", "restore"))
    if discards or (g.verb == "rm" and words) or (g.verb == "stash" and options.has(*_STASHES_UNTRACKED)):
        for name in g.pathspec(words or ["."] * (g.verb == "clean")).paths or [""]:
            path = g.path(re.sub(r"[*?\[]+", UNKNOWN, name)) if name else g.root
            inside = f"{path}/{UNKNOWN}" if g.p.kind(path) == "folder" else path
            g.p.replacing(inside, discards_work=bool(discards))


def _expand(g: Command, alias: str, p: Process, global_options: list[str]) -> None:
    """An alias is read, and judged as what it stands for."""
    if alias.startswith("!"):
        script = alias[1:] + ' "$@"' * bool(g.p.args)
        p.shell(script, ["sh", *g.p.args], cwd=g.root, label=g.p.name)
        return
    try:
        words = shlex.split(alias)
    except ValueError:
        words = [UNKNOWN]
    if words[:1] != [g.verb]:
        p.spawn(["git", *global_options, *words, *g.p.args])
