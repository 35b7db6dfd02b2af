"""A call's actions against the rules of conduct."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache

from controlplane.analysis.deeds.tables import checks_of, is_rehearsal
from controlplane.analysis.effects import Analysis, Deed
from controlplane.analysis.usage import Call
from controlplane.core import git, worktrees
from controlplane.core.conduct import (
    CHECKS,
    DEFAULT_BRANCH,
    DOING,
    MANAGERS,
    ON_BRANCH,
    PRODUCTION,
    Act,
    ConductRule,
)
from controlplane.core.paths import within
from controlplane.core.text import one_line
from controlplane.guard.policy import spellings
from controlplane.guard.policy.commands import UNKNOWN
from controlplane.guard.verdict import edits
from controlplane.guard.verdict.binding import Binding, was_asked_for, zones_of
from controlplane.guard.verdict.gates import Gates
from controlplane.guard.verdict.situation import Finding, Situation

# These reach beyond the folder in which they run. The others do no harm in a repository made for a trial.
FAR_REACHING = {Act.RUN, Act.MIGRATE, Act.DEPLOY, Act.PUBLISH, Act.OPEN_PR, Act.MERGE_PR}
# These happen in one folder of a repository. Git's happen to all of it.
IN_A_FOLDER = {Act.RUN, Act.MIGRATE, Act.DEPLOY, Act.PUBLISH, Act.ADD_DEPENDENCY, Act.USE_MANAGER}
TEMPORARY = ("/tmp", "/var/tmp", "/private/tmp", "/private/var/folders")

LEAVE_IT = "Leave that to the user, and go on with the rest."
ADVICE = {
    Act.COMMIT: "Leave the changes uncommitted, and say that they are ready.",
    Act.PUSH: "Keep the commits here, and say that they are ready.",
    Act.FORCE_PUSH: "Add commits on top, and push those.",
    Act.AMEND: "Make a new commit.",
    Act.REBASE: "Add commits on top.",
    Act.STAGE_ALL: "Name the files that you changed.",
    Act.SKIP_HOOKS: "Let the hooks run, and mend what they report.",
    Act.ADD_DEPENDENCY: "Use what the project has already, or say what is missing.",
    Act.USE_MANAGER: "Use the project's package manager.",
}


def findings(
    situation: Situation, analysis: Analysis, bindings: Sequence[Binding], gates: Gates
) -> Iterator[Finding]:
    judge = _Judge(situation, analysis, gates)
    for binding in bindings:
        for rule in judge.changes.concerning(binding.book):
            yield from judge.edits(binding, rule)
        for deed in judge.deeds:
            for rule in _about(binding, deed):
                subject = judge.stages(deed)[0] if deed.act == Act.DEPLOY else deed.branch
                if not was_asked_for(rule, situation.task.asked, subject):
                    yield from judge.deed(binding, rule, deed)


def _about(binding: Binding, deed: Deed) -> Sequence[ConductRule]:
    book = binding.book
    if deed.act != Act.RUN or not book.by_program:
        return book.by_act.get(deed.act, ())
    programs = {"*", *(argv[0] for argv in spellings.spellings(deed.argv, deed.via))}
    return [rule for program in programs for rule in book.by_program.get(program, ())]


class _Judge:
    def __init__(self, situation: Situation, analysis: Analysis, gates: Gates) -> None:
        self.situation, self.gates, self.deeds = situation, gates, analysis.deeds
        self.changes = edits.Changes(situation, analysis)
        self.default_branches = cache(git.default_branches)

    def edits(self, binding: Binding, rule: ConductRule) -> Iterator[Finding]:
        for (project, root), effects in self.changes.by_place.items():
            if binding.personal or project == binding.project:
                for found in self.changes.findings(binding, rule, root, effects):
                    tree = worktrees.at(root) if rule.branches else None
                    if tree is None or self._is_on(rule, root, tree.branch()):
                        yield found

    def deed(self, binding: Binding, rule: ConductRule, deed: Deed) -> Iterator[Finding]:
        certain = self._is_named(rule, deed)
        root = None if certain is None else self._root(binding, deed)
        if root is None or not self._is_in_folder(rule, deed, root):
            return
        if rule.branches and not self._is_on(rule, root, deed.branch):
            return
        path, names, advice = "", deed.names, ADVICE.get(deed.act, LEAVE_IT)
        if deed.act in (Act.COMMIT, Act.STAGE) and (rule.targets or rule.excepted):
            zones = zones_of(root, rule.targets, rule.excepted)
            names = tuple(name for name in names if any(zone.covers(f"{root}/{name}") for zone in zones))
            if not names:
                return
            path, advice = (
                f"{root}/{names[0]}",
                f"Leave {names[0]} out: unstage it, and name the other files.",
            )
        elif deed.act in (Act.COMMIT, Act.STAGE):
            names = ()
        if rule.branches:
            certain = certain and UNKNOWN not in deed.branch
            advice = "Use another branch." if certain else "Spell the branch out."
        elif rule.action == Act.USE_MANAGER and rule.excepted:
            advice = f"Use {' or '.join(rule.excepted)}."
        what = _in_words(deed, names, on_branch=bool(rule.branches))
        if rule.requires:
            # Outside a project no passing run is recorded, so a gate could not be opened.
            if not self.situation.scope or not (shut := self.gates.objection(rule, deed, root)):
                return
            what, advice = f"{what}, but {shut[0]}", shut[1]
        elif rule.unless_asked:
            advice = f"The user has not asked for it in this turn. {advice}"
        yield binding.finding(rule, what, advice, root, path)._replace(
            certain=bool(certain), has_a_way=bool(rule.requires)
        )

    def stages(self, deed: Deed) -> Sequence[str]:
        """A task that is called just `deploy` goes where the program that it starts goes."""
        deploys = (each for each in self.deeds if each.act == Act.DEPLOY and len(each.via) > len(deed.via))
        return deed.names or [name for each in deploys for name in each.names] or [PRODUCTION]

    def _is_named(self, rule: ConductRule, deed: Deed) -> bool | None:
        """Whether the deed surely has the rule's command, manager or stage. None if it has not."""
        if rule.action == Act.DEPLOY:
            barred = set(self.stages(deed)) - set(rule.excepted)
            return True if barred.intersection(rule.targets or barred) else None
        if rule.action == Act.USE_MANAGER:
            rivals = {name for family in MANAGERS if set(family) & set(rule.excepted) for name in family}
            return True if deed.names[0] in set(rule.targets or rivals) - set(rule.excepted) else None
        if rule.action != Act.RUN:
            return True
        ways = spellings.spellings(deed.argv, deed.via)
        pairs = [(command, argv) for command in rule.targets for argv in ways]
        surely = any(c in checks_of(argv) if c in CHECKS else spellings.is_run(c, argv) for c, argv in pairs)
        maybe = UNKNOWN in "".join(deed.argv) and any(
            spellings.is_run(*pair, guessing=True) for pair in pairs
        )
        if not (surely or maybe) or is_rehearsal(Call.of(deed.argv)) or self._is_through(rule, deed):
            return None
        return surely

    def _is_through(self, rule: ConductRule, deed: Deed) -> bool:
        """`never run pytest other than make test` passes the pytest that make starts."""
        links = [spellings.named(link) for link in deed.via.split(": ") if link] if rule.excepted else []
        ways = (spellings.plain(deed.argv), *links)
        return any(spellings.is_run(command, argv) for command in rule.excepted for argv in ways)

    def _root(self, binding: Binding, deed: Deed) -> str | None:
        """The worktree in which the binding holds for this deed. None if it does not hold."""
        situation, tree = self.situation, worktrees.containing(deed.folder)
        place = situation.place_of(deed.folder)
        if place and (binding.personal or place.project == binding.project):
            return tree.root if tree else place.root
        if binding.project != situation.project:
            return None
        if deed.act in FAR_REACHING:
            return situation.root
        folders = (*TEMPORARY, situation.hook.env.get("TMPDIR") or "/tmp")
        is_trial = any(within(deed.folder, folder.rstrip("/")) for folder in folders)
        return (tree.root if tree else "") if (binding.personal or binding.typed) and not is_trial else None

    def _is_in_folder(self, rule: ConductRule, deed: Deed, root: str) -> bool:
        if not (folder := rule.folder) or within(deed.folder, f"{root}/{folder}"):
            return True
        if deed.act in IN_A_FOLDER:
            return any(within(word.rpartition("=")[2].removeprefix("./"), folder) for word in deed.argv)
        if deed.act == Act.PUSH:
            unpushed = git.ask(root, "log", "-1", "--format=%h", "HEAD", "--not", "--remotes", "--", folder)
            return unpushed != "" or any(each.act == Act.COMMIT for each in self.deeds)
        return deed.act not in (Act.COMMIT, Act.STAGE) or any(within(name, folder) for name in deed.names)

    def _is_on(self, rule: ConductRule, root: str, branch: str) -> bool:
        """A branch of which a part cannot be known may be any that fits the rest."""
        names = [name for name in rule.branches if name != DEFAULT_BRANCH]
        names += self.default_branches(root) if DEFAULT_BRANCH in rule.branches and branch else []
        pushed = branch.replace(UNKNOWN, "*")
        return bool(branch) and any(fnmatchcase(branch, name) or fnmatchcase(name, pushed) for name in names)


def _in_words(deed: Deed, names: Sequence[str], *, on_branch: bool) -> str:
    line = one_line(deed.via + " ".join(deed.argv).replace(UNKNOWN, "…"), 120)
    listed = ", ".join(names[:3]) + (f" and {len(names) - 3} more" if names[3:] else "")
    if deed.act == Act.RUN:
        return f"This call would run `{line}`"
    doing = f"{DOING[deed.act].split()[0]} {listed}" if names else DOING[deed.act]
    if deed.act == Act.ADD_DEPENDENCY:
        doing = f"add the {'dependencies' if names[1:] else 'dependency'} {listed}"
    elif deed.act == Act.DEPLOY and names:
        doing = f"deploy to {listed}"
    if on_branch:
        branch = "every branch" if deed.branch == "*" else deed.branch
        doing += f" {ON_BRANCH[deed.act]} {'a branch that cannot be known' if UNKNOWN in branch else branch}"
    return f"`{line}` would {doing}"
