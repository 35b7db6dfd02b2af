"""Rules of conduct: what an agent may not do, whether said in chat, in AGENTS.md or with `protect`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from enum import StrEnum
from itertools import takewhile
from typing import Any

from controlplane.core.errors import ControlplaneError
from controlplane.core.text import one_line

MAX_NAMES = 50  # in each list of a rule
MAX_LENGTH = 1000  # of each name, and of the words


class Act(StrEnum):
    """What a call does. One call can do several: `git commit --amend` commits and amends."""

    COMMIT = "commit"
    PUSH = "push"
    FORCE_PUSH = "force-push"
    AMEND = "amend"
    REBASE = "rebase"
    MERGE = "merge"  # one branch into another, here
    STASH = "stash"
    STAGE = "stage"
    STAGE_ALL = "stage-all"
    CREATE_BRANCH = "create-branch"
    SWITCH_BRANCH = "switch-branch"
    TAG = "tag"
    OPEN_PR = "open-pr"
    MERGE_PR = "merge-pr"
    SKIP_HOOKS = "skip-hooks"
    ADD_DEPENDENCY = "add-dependency"
    USE_MANAGER = "use-manager"
    MIGRATE = "migrate"
    DEPLOY = "deploy"
    PUBLISH = "publish"
    RUN = "run"  # a literal command
    EDIT = "edit"  # any file of the repository but scratch files, caches and build output


# What a prompt can ask for besides. A built-in rule refuses each otherwise.
UNPUBLISH = "unpublish"
DELETE_RELEASE = "delete-release"
DELETE_REPOSITORY = "delete-repository"
OVERRIDE_PROTECTION = "override-protection"

DEFAULT_BRANCH = "@default"  # among the branches: whichever is the repository's default
TESTS = "@tests"  # among the files, every test; among commands, any that runs the tests
LINTER, TYPE_CHECK, FORMATTER, BUILD = "@linter", "@type-check", "@formatter", "@build"

# Where a deploy goes, and the words for it. One that names no stage goes to production.
PRODUCTION = "production"
STAGES = {
    PRODUCTION: "production|prod|prd|live",
    "staging": "staging|stage|stg|pre-?prod|uat|qa",
    "preview": "preview",
    "development": "development|dev|sandbox|local|test",
}

# "Use pnpm" forbids the other managers of its family, and says nothing of pip.
MANAGERS = (
    ("npm", "pnpm", "yarn", "bun"),
    ("pip", "uv", "poetry", "pipenv", "pdm", "conda", "rye", "hatch", "pixi"),
    ("maven", "gradle"),
    ("bundler", "gem"),
    ("cargo",),
    ("go",),
    ("composer",),
    ("dotnet",),
)
CHECKS = {
    TESTS: "the tests",
    LINTER: "the linter",
    TYPE_CHECK: "the type check",
    FORMATTER: "the formatter",
    BUILD: "the build",
}
DOING = {
    Act.COMMIT: "commit",
    Act.PUSH: "push",
    Act.FORCE_PUSH: "force-push",
    Act.AMEND: "amend a commit",
    Act.REBASE: "rebase",
    Act.MERGE: "merge",
    Act.STASH: "stash",
    Act.STAGE: "stage files",
    Act.STAGE_ALL: "stage everything at once",
    Act.CREATE_BRANCH: "create a branch",
    Act.SWITCH_BRANCH: "switch branches",
    Act.TAG: "make a tag",
    Act.OPEN_PR: "open a pull request",
    Act.MERGE_PR: "merge a pull request",
    Act.SKIP_HOOKS: "skip git's hooks",
    Act.ADD_DEPENDENCY: "add a dependency",
    Act.USE_MANAGER: "use a package manager",
    Act.MIGRATE: "run migrations",
    Act.DEPLOY: "deploy",
    Act.PUBLISH: "publish",
    Act.RUN: "run a command",
    Act.EDIT: "change files",
}
# The actions that happen on a branch, and the word that joins the two.
ON_BRANCH = {
    Act.COMMIT: "to",
    Act.PUSH: "to",
    Act.FORCE_PUSH: "to",
    Act.AMEND: "on",
    Act.REBASE: "on",
    Act.MERGE: "into",
    Act.EDIT: "on",
}
# What `targets` and `excepted` hold, for the actions that have them.
TARGETS = {
    Act.COMMIT: "files",
    Act.STAGE: "files",
    Act.EDIT: "files",
    Act.USE_MANAGER: "managers",
    Act.RUN: "commands",
    Act.DEPLOY: "stages",
}
# What has to be done on the way to what was asked for.
IMPLIED: dict[str, tuple[Act, ...]] = {
    Act.COMMIT: (Act.STAGE,),
    Act.AMEND: (Act.COMMIT, Act.STAGE),
    Act.PUSH: (Act.COMMIT, Act.STAGE),
    Act.FORCE_PUSH: (Act.PUSH,),
    Act.OPEN_PR: (Act.PUSH, Act.COMMIT, Act.STAGE, Act.CREATE_BRANCH, Act.SWITCH_BRANCH),
    Act.CREATE_BRANCH: (Act.SWITCH_BRANCH,),
    Act.MERGE: (Act.MERGE_PR,),
    Act.MERGE_PR: (Act.MERGE,),
    Act.PUBLISH: (Act.TAG,),
}


@dataclass(frozen=True, slots=True)
class ConductRule:
    """Forbids `action`. Each further field narrows it.

    Files are patterns from the repository's root, as in .gitignore, or TESTS. So `ConductRule(Act.EDIT)` is
    "change nothing", and with `excepted=("/src/a.py",)` it is "only edit src/a.py".
    """

    action: Act
    branches: tuple[str, ...] = ()  # only on these: names, globs or DEFAULT_BRANCH
    targets: tuple[str, ...] = ()  # only these files, managers, commands or stages
    excepted: tuple[str, ...] = ()  # but not these
    requires: tuple[str, ...] = ()  # a gate: it opens once all these commands or CHECKS have passed
    unless_asked: bool = False  # it yields in a turn whose prompt asks for the action
    words: str = ""  # the sentence that it came from, or the reason that was given
    file: str = ""  # the instruction file that it came from, from the repository's root
    line: int = 0
    warn: bool = False  # report, and do not refuse
    ask: bool = False  # let the client ask the person, where it can
    locked: bool = False  # beyond `allow` and `pause`

    @property
    def name(self) -> str:
        """What it forbids, in words. Two rules with one name are the same rule."""
        return in_words(self)

    @property
    def folder(self) -> str:
        """A nested instruction file speaks of its own folder only. Empty for the whole repository."""
        names = self.file.split("/")[:-1]
        return "/".join(takewhile(lambda name: not name.startswith("."), names))

    @property
    def label(self) -> str:
        return f"{self.name} ({f'{self.file}:{self.line}' if self.file else 'conduct'})"

    @property
    def reason(self) -> str:
        return self.words

    def to_json(self) -> dict[str, Any]:
        given = {key: value for key, value in asdict(self).items() if value}
        return {key: list(value) if isinstance(value, tuple) else value for key, value in given.items()}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> ConductRule:
        """Keys of a later version are ignored. Raises ControlplaneError for what cannot be understood."""
        given = {}
        for field in fields(cls)[1:]:
            value, kind = stored.get(field.name), type(field.default)
            if kind is tuple and isinstance(value, list) and all(isinstance(each, str) for each in value):
                value = tuple(value)
            elif value is not None and type(value) is not kind:
                wanted = {tuple: "a list of texts", str: "a text", int: "a number", bool: "true or false"}
                raise ControlplaneError(f"A rule's `{field.name}` must be {wanted[kind]}.")
            given[field.name] = field.default if value is None else value
        return cls(act_named(stored.get("action")), **given)  # type: ignore[arg-type]


def act_named(name: object) -> Act:
    try:
        return Act(str(name).strip().lower().replace("_", "-").replace(" ", "-"))
    except ValueError:
        shown = one_line(str(name), 60)
        raise ControlplaneError(f"No action is called `{shown}`. They are: {', '.join(Act)}.") from None


def understood(stored: Iterable[Mapping[str, Any]]) -> tuple[ConductRule, ...]:
    """The stored rules, less those that only a later version can read."""
    rules = []
    for each in stored:
        try:
            rules.append(ConductRule.from_json(each))
        except ControlplaneError:
            continue
    return tuple(rules)


def request_to_run(command: str) -> str:
    """The entry of `TaskContext.asked` for a literal command that the prompt asks for."""
    return f"{Act.RUN} {command}"


def in_words(rule: ConductRule) -> str:
    """Such as "never push to main", or "never commit until `make test` has passed"."""
    doing, targets, excepted = DOING[rule.action], _listed(rule, rule.targets), _listed(rule, rule.excepted)
    if rule.action == Act.USE_MANAGER:
        doing = f"use {targets}" if targets else doing
    elif targets:
        doing = f"{doing.split()[0]} {'to ' * (rule.action == Act.DEPLOY)}{targets}"
    words = [f"never {doing}"]
    if excepted:
        words.append(f"other than {excepted}")
    if rule.branches:
        names = ["the default branch" if each == DEFAULT_BRANCH else each for each in rule.branches]
        words.append(f"{ON_BRANCH.get(rule.action, 'on')} {_joined(names, 'or')}")
    if rule.requires:
        several = len(rule.requires) > 1 or rule.requires[0] == TESTS
        words.append(f"until {required(rule.requires)} {'have' if several else 'has'} passed")
    if rule.folder:
        words.append(f"in {rule.folder}/")
    if rule.unless_asked:
        words.append("unless asked")
    return " ".join(words)


def required(checks: Sequence[str]) -> str:
    return _joined([CHECKS.get(each, f"`{each}`") for each in checks], "and")


def validate(rule: ConductRule) -> ConductRule:
    """The rule itself, or a ControlplaneError that says why it cannot be enforced."""
    if problem := _problem(rule):
        raise ControlplaneError(problem)
    return rule


def _problem(rule: ConductRule) -> str:
    lists = (rule.branches, rule.targets, rule.excepted, rule.requires)
    names, named = [name for each in lists for name in each], (*rule.targets, *rule.excepted)
    if max(map(len, lists)) > MAX_NAMES:
        return f"A rule lists at most {MAX_NAMES} branches, files or commands. Join some with wildcards."
    if max(map(len, [*names, rule.words, rule.file])) > MAX_LENGTH:
        return f"A rule's names and its reason have at most {MAX_LENGTH} characters each. Shorten them."
    if len(rule.name.encode(errors="replace")) > 2 * MAX_LENGTH:
        return "The rule lists too much. Split it, or join some of its names with wildcards."
    if not all(name.strip() and name.isprintable() for name in names):
        return "A branch, file or command of the rule is empty, or holds a control character."
    if rule.branches and rule.action not in ON_BRANCH:
        return f"`{rule.action}` is not done on a branch. Those that are: {', '.join(ON_BRANCH)}."
    if named and rule.action not in TARGETS:
        return f"`{rule.action}` takes no files, managers or commands. Those that do: {', '.join(TARGETS)}."
    if rule.action == Act.RUN and not rule.targets:
        return "A rule on running needs the command, such as 'make reset'."
    if rule.action == Act.USE_MANAGER:
        known = [name for family in MANAGERS for name in family]
        if strange := [name for name in named if name not in known] if named else ["(none)"]:
            return f"`{strange[0]}` is not a package manager that is known. They are: {', '.join(known)}."
    if rule.action == Act.DEPLOY and (strange := [name for name in named if name not in STAGES]):
        return f"`{strange[0]}` is not a stage that is known. They are: {', '.join(STAGES)}."
    if strange := [name for name in rule.requires if name.startswith("@") and name not in CHECKS]:
        return f"`{strange[0]}` is not a kind of check. Give a command, or one of {', '.join(CHECKS)}."
    if rule.requires and rule.action == Act.EDIT:
        return "A gate cannot stand before edits, because every edit closes it again."
    if rule.warn + rule.ask + rule.locked > 1:
        return "A rule warns, asks or is locked, and only one of these."
    return ""


def _listed(rule: ConductRule, names: Sequence[str]) -> str:
    shown = [CHECKS.get(each, f"`{each}`" if rule.action == Act.RUN else each) for each in names]
    return _joined(shown, "or")


def _joined(names: Sequence[str], word: str) -> str:
    return f" {word} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
