"""What a tool call would do. The analyser makes these, and the verdict holds them against the policy."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from controlplane.core.conduct import Act


class Action(StrEnum):
    READ = "read"
    CREATE = "create"  # nothing is at the path yet
    MODIFY = "modify"
    DELETE = "delete"  # moving away is one too


@dataclass(frozen=True, slots=True)
class Effect:
    action: Action
    # Absolute, with symlinks, `..` and letter case resolved as the program and the filesystem would.
    path: str
    by: str = ""  # the program or redirect, for people: "rm", ">", "make clean: rm"
    tree: bool = False  # the path is a folder, and all that is in it is affected
    unknown: bool = False  # the target cannot be known; it is somewhere at or under `path`
    name: str = "*"  # for an unknown target: a glob that its file name is known to match
    discards_work: bool = False  # git shows that uncommitted changes at this path would be lost


class Danger(StrEnum):
    FORCE_PUSH = "force-push"  # rewriting or deleting the default branch
    DROP_STASH = "drop-stash"
    DROP_TABLE = "drop-table"  # DROP or TRUNCATE through a database client
    # Each of these is the name of its built-in rule.
    WIPE_DATABASE = "wipe-database"
    DELETE_VOLUME = "delete-volume"
    DESTROY_INFRASTRUCTURE = "destroy-infrastructure"
    PUBLISH = "publish"
    KILL_BY_NAME = "kill-by-name"
    DAMAGE_SYSTEM = "damage-system"
    OVERWRITE_COMMITS = "overwrite-commits"


@dataclass(frozen=True, slots=True)
class Hazard:
    """Damage that is not to a file."""

    danger: Danger
    folder: str  # the repository, or where the command runs
    detail: str
    stash: str = ""  # the commit of a dropped stash
    files: tuple[str, ...] = ()  # what it changes, from the repository's root
    # Nothing is lost if the session made all of `things`, or one of those that they lie `within`.
    things: tuple[str, ...] = ()  # such as "docker volume:probe", or the absolute path of a file
    within: tuple[str, ...] = ()  # such as the database of a table, and that database's container
    request: str = ""  # the entry of `TaskContext.asked` with which a person asks for just this


@dataclass(slots=True)
class Machine:
    """Another computer or a container, on which a part of the command runs."""

    name: str  # for people
    folder: str  # from where it is reached
    is_container: bool = False
    is_disposable: bool = False
    thing: str = ""  # see `Hazard.things`
    binds: Mapping[str, str] = field(default_factory=dict)  # this machine's folders, by their place in it
    effects: list[Effect] = field(default_factory=list)  # on its own paths


@dataclass(frozen=True, slots=True)
class Invocation:
    """A program that would run, with wrappers removed and arguments expanded."""

    argv: tuple[str, ...]  # the first is a base name; a word that cannot be known holds a NUL
    folder: str


@dataclass(frozen=True, slots=True)
class Gap:
    """A part of a call that could not be followed. All the rest was."""

    error: Exception  # an AnalysisError, or else a bug of ours
    text: str  # the part itself, if it is known and the call wrote it
    folder: str


@dataclass(frozen=True, slots=True)
class Deed:
    """An action of the call. Every program that would run is one too, with the action `run`."""

    act: Act
    folder: str
    argv: tuple[str, ...]  # as an Invocation's
    via: str = ""  # the scripts and targets that led here: "make release: "
    branch: str = ""  # on or to which: a name or a glob, with a NUL where it cannot be known
    names: tuple[str, ...] = ()  # files from the repository's root, packages, the package manager, or stages


@dataclass(slots=True)
class Analysis:
    effects: list[Effect] = field(default_factory=list)
    hazards: list[Hazard] = field(default_factory=list)
    invocations: list[Invocation] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    # On the files that a walk of a large tree passed over, which are no landmarks. Their paths hold SOME.
    unlisted: list[Effect] = field(default_factory=list)
    # If some actions matter: the deeds and the changes of files in their order. A program comes as it ends.
    sequence: list[Deed | Effect] = field(default_factory=list)
    status: bool | None = None  # whether the command succeeds; None if that cannot be told
    passing: set[str] = field(default_factory=set)  # files that the call makes and removes again
    made: list[str] = field(default_factory=list)  # see `Hazard.things`
    applied: list[str] = field(default_factory=list)  # the commits of the stashes that it applies
    outlived: set[str] = field(default_factory=set)  # see `Overlay.outlived`
    lingers: bool = False  # it leaves a process running in the background

    @property
    def deeds(self) -> list[Deed]:
        return list(dict.fromkeys(each for each in self.sequence if isinstance(each, Deed)))


@dataclass(frozen=True, slots=True)
class Circumstances:
    cwd: str
    env: Mapping[str, str]
    shfmt: str
    seconds: float = 2.0
    reads_matter: bool = True  # some rule forbids reading, so a search is worth following file by file
    # Given a folder, and globs if only such names are wanted: the paths in it that a verdict may hang on,
    # with a slash after a folder of which all counts. A walk of a large tree goes only there.
    landmarks: Callable[[str, Sequence[str]], Sequence[str] | None] | None = None
    acts: frozenset[Act] = frozenset()  # those that some rule is about; with none, no deed is reported
    files_matter: bool = False  # some rule is about what a commit holds, which is slow to know
    failing: Callable[[Deed], bool] | None = None  # suppose that these programs fail


class TooLargeError(Exception):
    """The command is past the limit of size or depth. The message says which."""


class AnalysisError(Exception):
    """A part of a call cannot be followed. The message says why."""


class OutOfTimeError(AnalysisError):
    """The part in hand took too long."""


class UnreadableError(AnalysisError):
    """Code does not parse."""

    def __init__(self, message: str, code: str = "") -> None:
        super().__init__(message)
        self.code = code
