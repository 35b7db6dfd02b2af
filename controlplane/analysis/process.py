"""A program that would run: what it is given, and the verbs with which its handler says what it does."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from controlplane.analysis.disk import Kind, Node
from controlplane.analysis.effects import Action, Danger, Effect, Hazard
from controlplane.analysis.inquiry import Inquiry
from controlplane.analysis.overlay import Overlay
from controlplane.analysis.values import SOME, UNKNOWN, Status, known
from controlplane.core.paths import within

DISK = re.compile(r"/dev/(r?disk|[shv]d[a-z]|xvd|nvme|mmcblk|md\d|dm-|mapper/)")
_STDIN = ("-", "/dev/stdin", "/dev/fd/0")
_INSTALLED = re.compile(
    r"/(node_modules|\.?venv|site-packages|\.pyenv|\.nvm|\.sdkman)/|^/(usr/s?bin|opt/homebrew|nix)/"
)
_STREAMS = ("/dev/null", "/dev/std", "/dev/fd/", "/dev/tty", "/dev/tcp/", "/dev/udp/", "/proc/self/")


class Runners(NamedTuple):
    """How a process starts others. They are handed in, since both are written in terms of `Process`."""

    launch: Callable[[Process], object]
    run_script: Callable[[Process, str, Sequence[str]], object]


class Process:
    """Methods take words as the program got them: relative to its folder, and maybe partly unknown."""

    def __init__(
        self,
        inquiry: Inquiry,
        runners: Runners,
        files: Overlay,
        cwd: str,
        env: Mapping[str, str],
        argv: Sequence[str],
    ) -> None:
        self.inquiry, self.runners, self.files, self.cwd, self.env = inquiry, runners, files, cwd, env
        self.argv = list(argv)
        self.name, self.args = os.path.basename(argv[0]), self.argv[1:]
        self.via = ""  # the scripts and targets that led here: "make clean: "
        self.stdin = ""
        self.heard = False  # something reads the output
        self.functions: Mapping[str, Any] = {}  # exported by a shell
        self.output: list[str] | None = None  # None while it is unknown
        self.status: Status = None

    # Streams and status

    def succeed(self) -> None:
        """The program is understood: it succeeds and prints nothing, unless its handler goes on to differ."""
        self.status, self.output = True, self.output or []

    def not_understood(self) -> None:
        """An unknown program has no effects, but what is missing now may be there after it."""
        words = (piece for word in self.argv for piece in word.split("/"))
        self.inquiry.strangers.update(word.removesuffix(".git") for word in words)

    def falter(self) -> None:
        """Something is amiss, so the program may fail."""
        self.status = self.status and None

    def emit(self, text: str) -> None:
        self.output = self.output or []
        self.output.append(text)

    def printed(self) -> str:
        return UNKNOWN if self.output is None else "".join(self.output)

    def is_told_no(self) -> bool:
        """With no terminal, a question gets its answer from the input."""
        return not re.search(f"(?im)^[ya{UNKNOWN}]", self.stdin)

    def wants_output(self) -> bool:
        return self.heard and self.inquiry.may_dig()

    # Looking

    def path(self, word: str, *, follow: bool = True) -> str:
        whole = word if word.startswith(("/", UNKNOWN)) else f"{self.cwd}/{word}"
        return self.files.resolve(whole, follow=follow) if known(whole) else whole

    def kind(self, word: str, *, follow: bool = True) -> Kind | None:
        return self.files.kind(self.path(word, follow=follow)) if word else None

    def text(self, word: str) -> str:
        """Reads a file, or the input for `-`."""
        if word in _STDIN:
            return self.stdin
        self.read(word)
        return self.files.text(self.path(word))

    def source(self, word: str) -> str:
        """Reads a file of code, as its interpreter would take it."""
        text = self.text(word).removeprefix("\ufeff").replace("\r\n", "\n")
        self.inquiry.doubtful |= not known(text)
        return text

    def is_stored(self, word: str) -> bool:
        """Whether a script was there before the call, and gets no argument that the call left unknown."""
        node = self.files.node(self.path(word))
        return bool(node and node.origin) and known(*self.args)

    def is_installed(self, word: str) -> bool:
        """Whether a script is part of some tool, and so is long and about that tool's own files."""
        return bool(_INSTALLED.search(self.path(word))) and self.files.stat(self.path(word)) is not None

    # Effects

    def read(self, word: str, *, tree: bool = False) -> None:
        if not word or word in _STDIN:
            return
        path = self.path(word)
        node = self.files.node(path)
        if not known(path):
            self.inquiry.doubtful = True
        elif not node:
            self.status = self.status and (None if self.inquiry.strangers else False)
        elif node.kind == "folder" and not tree:
            self.falter()
        elif node.origin and node.kind in ("file", "folder"):
            self.report(Action.READ, node.origin, tree=node.kind == "folder")

    def write(
        self,
        word: str,
        text: str = UNKNOWN,
        *,
        append: bool = False,
        follow: bool = True,
        amend: bool = False,
    ) -> None:
        """Without `follow`, a link is replaced rather than written through."""
        if not word or word.startswith(_STREAMS):
            return
        path = self.path(word, follow=follow)
        if DISK.match(path) and not (self.inquiry.machine and self.inquiry.machine.is_container):
            self.hazard(Danger.DAMAGE_SYSTEM, f"`{self.via}{self.name}` would write over the disk {path}")
        node = self.files.node(path)
        if (node and node.kind == "folder") or self.files.kind(os.path.dirname(path)) != "folder":
            self.falter()
        if node and node.kind in ("folder", "other"):
            return
        twin = node.twin if node and follow else ""
        if append and node:
            text = (self.files.text(path) if not node.origin or self.inquiry.may_dig() else UNKNOWN) + text
        if twin:
            self.report(Action.MODIFY, twin)
        amends = node.origin or node.amends if node and (append or amend) else ""
        self.place(path, Node("file", text=text, twin=twin, amends=amends))

    def edit(self, word: str, *, follow: bool = True) -> None:
        """Changes a file only if it is there."""
        self.read(word)
        if self.kind(word) == "file" or not known(self.path(word)):
            self.write(word, follow=follow, amend=True)

    def place(self, path: str, node: Node, *, discards_work: bool = False) -> None:
        """Puts something at a resolved path, instead of whatever is there."""
        self.replacing(path, discards_work=discards_work)
        if known(path):
            self.files.put(path, node)

    def replacing(self, path: str, *, tree: bool = False, discards_work: bool = False) -> None:
        there = not known(path) or self.files.disk.node(path)
        action = Action.MODIFY if there else Action.CREATE
        self.report(action, path, tree=tree, discards_work=discards_work)

    def make_folder(self, word: str) -> None:
        path = self.path(word)
        if known(path) and not self.files.node(path):
            if not self.files.disk.node(path):
                self.report(Action.CREATE, path)
            self.files.put(path, Node("folder"))

    def delete(self, word: str, *, tree: bool = False, discards_work: bool = False) -> bool:
        """Returns whether anything goes. A folder goes only with `tree`."""
        path = self.path(word, follow=False)
        if SOME in path and not self.files.node(self.files.resolve(path.partition(f"/{UNKNOWN}")[0])):
            path = path.replace(SOME, UNKNOWN)  # its name comes from a file that was not listed
        if not known(path):
            self.report(Action.DELETE, path, tree=tree)
            return True
        kind = self.files.kind(path)
        if not word or not kind or (kind == "folder" and not tree):
            return False
        if real := self.files.disk.node(path):
            self.report(Action.DELETE, path, tree=real.kind == "folder", discards_work=discards_work)
        if path != "/":
            self.files.put(path, None)
        return True

    def hazard(self, danger: Danger, detail: str, folder: str = "") -> None:
        self.inquiry.report(Hazard(danger, folder or self.folder(), detail.replace(UNKNOWN, "?")))

    def folder(self) -> str:
        return self.files.resolve(self.cwd if known(self.cwd) else self.inquiry.circumstances.cwd)

    def report(self, action: Action, path: str, *, tree: bool = False, discards_work: bool = False) -> None:
        by = (self.via + self.name).replace(UNKNOWN, "?")
        if known(path):
            if "\0" not in path:
                self.inquiry.report(Effect(action, path, by, tree, discards_work=discards_work))
            return
        self.inquiry.doubtful = True
        head, _, tail = path.partition(UNKNOWN)
        folder = "/" if ".." in tail.split("/") else self.files.resolve(head.rpartition("/")[0])
        # Most scripts write to paths that they compute, and nobody can spell those out.
        excused = self.inquiry.in_stored_script and (not head or action is not Action.DELETE)
        if excused and within(self.files.resolve(self.inquiry.circumstances.cwd), folder):
            return
        last = re.sub(r"[*?\[]", r"[\g<0>]", path.rstrip("/").rpartition("/")[2])
        name = re.sub(f"{UNKNOWN}+", "*", last)
        name = "*" if name in (".", "..") else name
        self.inquiry.report(Effect(action, folder, by, tree, True, name, discards_work))

    # Other programs

    def child(self, argv: Sequence[str], *, cwd: str = "", env: Mapping[str, str] | None = None) -> Process:
        folder = self.path(cwd) if cwd else self.cwd
        made = Process(self.inquiry, self.runners, self.files, folder, self.env if env is None else env, argv)
        made.via, made.stdin, made.heard, made.functions = self.via, self.stdin, self.heard, self.functions
        return made

    def spawn(
        self,
        argv: Sequence[str],
        *,
        cwd: str = "",
        env: Mapping[str, str] | None = None,
        stdin: str | None = None,
    ) -> None:
        """Runs another program, whose output and status become this one's."""
        if argv:
            child = self.child(argv, cwd=cwd, env=env)
            child.stdin = self.stdin if stdin is None else stdin
            with self.inquiry.deeper():
                self.runners.launch(child)
            self.inherit(child)

    def shell(
        self,
        script: str,
        args: Sequence[str] = ("sh",),
        *,
        cwd: str = "",
        env: Mapping[str, str] | None = None,
        label: str = "",
        options: Sequence[str] = (),
    ) -> None:
        """Runs shell code in a new shell. `args` start at $0."""
        child = self.child(args, cwd=cwd, env=env)
        child.via += f"{label}: " if label else ""
        with self.inquiry.deeper():
            self.runners.run_script(child, script, options)
        self.inquiry.failed_scripts += child.status is False
        self.inherit(child)

    def captured(self, script: str, *, cwd: str = "", env: Mapping[str, str] | None = None) -> str:
        """What shell code prints."""
        child = self.child(self.argv, cwd=cwd, env=env)
        child.heard = True
        child.shell(script)
        return child.printed()

    def inherit(self, child: Process) -> None:
        self.emit(child.printed())
        self.status = child.status
