"""find, whose expression is evaluated against the files that would be there."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from functools import partial

from controlplane.analysis import patterns
from controlplane.analysis.overlay import below
from controlplane.analysis.process import Process
from controlplane.analysis.programs import predicates
from controlplane.analysis.programs.predicates import Entry
from controlplane.analysis.shell import escapes
from controlplane.analysis.survey import Survey
from controlplane.analysis.values import SOME, UNKNOWN, Status, both, known, negate, number

Test = Callable[[Entry], Status]

_EXECUTES = ("-exec", "-execdir", "-ok", "-okdir")
_PRINTS = ("-print", "-print0", "-printf", "-ls")
_WRITES = ("-fprint", "-fprint0", "-fprintf", "-fls")
_SETTINGS = ["-depth", "-d", "-xdev", "-mount", "-follow", "-daystart", "-noleaf", "-true"]
_SETTINGS += ["-ignore_readdir_race", "-noignore_readdir_race", "-warn", "-nowarn"]
_BARE = ["-empty", "-false", "-readable", "-writable", "-executable", "-nouser", "-nogroup", "-quit"]
_BARE += ["-acl", "-xattr", "-sparse"]
_ONLY_LOOK = {"wc", "grep", "cat", "ls", "head", "tail", "stat", "du", "file", "echo", "chmod", "sha256sum"}


def find(p: Process) -> None:
    args, flags = list(p.args), ""
    while args and re.fullmatch(r"-[HLPEXdsx]*f?|-O\d|--", args[0]):  # BSD's -f comes before a path
        flags += args.pop(0)
    count = next((i for i, word in enumerate(args) if word.startswith("-") or word in ("(", "!")), len(args))
    search = _Search(p, args[count:], flags)
    test = search.expression()
    reads = search.programs and p.inquiry.circumstances.reads_matter
    if search.deletes or search.programs - _ONLY_LOOK or reads or p.wants_output():
        p.succeed()
        for root in args[:count] or ["."]:
            search.run(root, test)
        for (cwd, *argv), words in search.batches.items():
            p.spawn([*argv, *words], cwd=cwd, stdin="")
        p.status = True if all(map(p.kind, args[:count])) else None


class _Search:
    def __init__(self, p: Process, words: list[str], flags: str) -> None:
        self.p, self.words, self.pending = p, words, words[::-1]
        self.follows, self.follows_roots = "L" in flags or "-follow" in words, "H" in flags
        self.extended = "E" in flags or any(word.startswith("posix-e") for word in words)
        self.deletes, self.acts, self.stopped = False, False, False
        self.children_first = "d" in flags
        self.depths = {"-mindepth": 0, "-maxdepth": 100}
        self.programs: set[str] = set()
        self.batches: dict[tuple[str, ...], list[str]] = {}
        self.survey: Survey
        self.sure = True  # no test of this entry has been left open

    def expression(self) -> Test:
        test = self._alternatives()
        prints = partial(_action, partial(self._print, "-print", ""))
        return test if self.acts else partial(self._all, [test, prints])

    def run(self, root: str, test: Test) -> None:
        p = self.p
        path = p.path(root, follow=self.follows or self.follows_roots)
        names = self._wanted(test)
        self.survey = survey = Survey(p.inquiry, p.files, path, wanted=names, depth=self.depths["-maxdepth"])
        is_done = not root or (known(path) and self._visit(root, path, root, 0, test))
        # What was not reached is known only by the names that were asked for.
        for name in names or ["*"]:
            unknown = os.path.join(UNKNOWN, re.sub(r"[*?]|\[.*\]", UNKNOWN, name))
            rest = [os.path.join(folder, unknown) for folder in (survey.unfinished if is_done else [""])]
            if survey.passes_over:
                rest.append(survey.stand_in(f"*/{name}", is_folder="d" in self.words))
            for word in (os.path.join(root, each) for each in rest):
                test(Entry(word, p.path(word), None, root, 1))

    def _wanted(self, test: Test) -> list[str]:
        """The names in the expression, if it does nothing with a file that has none of them."""
        pairs = zip(self.words, self.words[1:], strict=False)
        names = [value for name, value in pairs if name in ("-name", "-iname")]
        nameless, guessed = Entry("", "", None, "", 1, is_probe=True), self.p.inquiry.guessed
        test(nameless)
        self.p.inquiry.guessed = guessed
        return [] if nameless.is_taken or not known(*names) else names

    def _visit(self, word: str, path: str, root: str, depth: int, test: Test) -> bool:
        """Returns whether there was time for all."""
        files = self.p.files
        entry = Entry(word, path, files.kind(path), root, depth)
        if not entry.kind or self.stopped:
            return True
        if self.p.inquiry.hurried():
            return False
        chosen, self.sure = depth >= self.depths["-mindepth"], True
        if chosen and not self.children_first:
            test(entry)
        if entry.kind == "folder" and not entry.pruned and depth < self.depths["-maxdepth"]:
            for name in self.survey.names(path):
                inner = files.resolve(below(path, name)) if self.follows else below(path, name)
                if not self._visit(os.path.join(word, name), inner, root, depth + 1, test):
                    return False
        if chosen and self.children_first:
            self.sure = True
            test(entry)
        if entry.is_taken:
            self.survey.took(path)
        return True

    def _take(self) -> str:
        return self.pending.pop() if self.pending else ""

    def _alternatives(self) -> Test:
        choices: list[list[Test]] = [[]]
        while self.pending and self.pending[-1] != ")":
            if self.pending[-1] in ("-o", "-or"):
                choices.append([])
            if self.pending[-1] in ("-o", "-or", "-a", "-and", ","):
                self.pending.pop()
            else:
                choices[-1].append(self._term())
        return partial(self._any, choices)

    def _any(self, choices: list[list[Test]], entry: Entry) -> Status:
        failed: Status = True
        for tests in choices:
            failed = both(failed, negate(self._all(tests, entry)))
            if failed is False:
                break
        return negate(failed)

    def _all(self, tests: list[Test], entry: Entry) -> Status:
        result: Status = True
        for test in tests:
            result = both(result, test(entry))
            self.sure &= result is not None
            self.p.inquiry.guessed |= result is None
            if result is False:
                break
        return result

    def _term(self) -> Test:
        word = self._take()
        if word in ("!", "-not", "("):
            with self.p.inquiry.deeper():
                inner = self._alternatives() if word == "(" else self._term()
            if word != "(":
                return lambda entry: negate(inner(entry))
            self._take()
            return inner
        if word == "-depth" and (depth := re.fullmatch(r"([+-]?)(\d{1,9})", "".join(self.pending[-1:]))):
            self._take()  # BSD's test of an entry's depth
            side = {"+": 1, "-": -1, "": 0}[depth[1]]
            return partial(_is_at_depth, side, int(depth[2]))
        self.acts |= word in (*_EXECUTES, *_PRINTS, *_WRITES, "-delete")
        self.children_first |= word in ("-depth", "-d", "-delete")
        if word in _EXECUTES:
            return partial(_action, self._command(word))
        if word in _PRINTS:
            return partial(_action, partial(self._print, word, self._take() if word == "-printf" else ""))
        if word in ("-delete", "-prune", "-quit"):
            self.deletes |= word == "-delete"
            act = partial(self._act, word)
            return partial(_action, act) if word == "-delete" else act
        if word in _WRITES:
            self.p.write(self._take())
            del self.pending[len(self.pending) - (word == "-fprintf") :]
        elif word in self.depths:
            self.depths[word] = number(self._take()) or 0
        elif word == "-regextype":
            self._take()
        elif word not in _SETTINGS:
            return predicates.make(self.p, word, "" if word in _BARE else self._take(), self.extended)
        return lambda entry: True

    def _command(self, kind: str) -> Test:
        argv: list[str] = []
        while self.pending and self.pending[-1] != ";" and (self.pending[-1], argv[-1:]) != ("+", ["{}"]):
            argv.append(self.pending.pop())
        batched = self._take() == "+"
        self.programs.update(argv[:1])

        def execute(entry: Entry) -> Status:
            cwd, name = os.path.split(entry.word) if kind.endswith("dir") else ("", "")
            word = f"./{name}" if name else entry.word
            if kind.startswith("-ok") and self.p.is_told_no():
                return False
            if batched:
                self.batches.setdefault((cwd, *argv[:-1]), []).append(word)
                return True
            self.p.spawn([each.replace("{}", word) for each in argv], cwd=cwd, stdin="")
            return self.p.status

        return execute

    def _act(self, action: str, entry: Entry) -> Status:
        if action == "-prune":
            entry.pruned = self.sure
        elif action == "-quit":
            self.stopped = self.sure and bool(entry.kind)
        elif entry.word != "." and not (entry.kind == "folder" and self.p.files.holds_any(entry.path)):
            self.p.delete(entry.word if self.follows else entry.path, tree=entry.kind == "folder")
        return True

    def _print(self, action: str, template: str, entry: Entry) -> Status:
        def field(found: re.Match[str]) -> str:
            if found[1] in ("T@", "s"):
                stat = self.p.files.stat(entry.path)
                return str(stat.st_size if found[1] == "s" else stat.st_mtime) if stat else UNKNOWN
            folder, name = os.path.split(entry.word)
            inside = entry.word[len(entry.root) :].lstrip("/")
            return {"p": entry.word, "f": name, "h": folder or ".", "P": inside}.get(found[1], UNKNOWN)

        if action == "-printf":
            self.p.emit(re.sub(r"%(T.|.)", field, escapes.interpret(template)))
        else:
            self.p.emit(UNKNOWN if action == "-ls" else entry.word + ("\n" if action == "-print" else "\0"))
        return True


def _action(act: Test, entry: Entry) -> Status:
    entry.is_taken = True
    return None if entry.is_probe else act(entry)


def _is_at_depth(side: int, depth: int, entry: Entry) -> Status:
    return (entry.depth > depth) - (entry.depth < depth) == side if entry.kind else None


def fd(p: Process) -> None:
    from controlplane.analysis.options import parse
    from controlplane.analysis.programs import selection, xargs

    cut = next((i for i, w in enumerate(p.args) if w in ("-x", "-X", "--exec", "--exec-batch")), len(p.args))
    options, command = (
        parse(
            p.args[:cut], "e t E d S j extension type exclude max-depth size changed-within changed-before"
        ),
        p.args[cut + 1 :],
    )
    if not command and not p.wants_output():
        return
    pattern, *roots = options.operands or [""]
    any_case = pattern == pattern.lower()
    regex = (
        patterns.glob_regex(pattern, any_case)
        if options.has("g", "glob")
        else patterns.safe_regex(pattern, re.I * any_case)
    )
    kinds = {predicates.KINDS.get(name[:1]) for name in options.all("t", "type")}
    endings = tuple(f".{name.lstrip('.')}" for name in options.all("e", "extension")) or ("",)
    ignores = () if options.has("I", "u", "no-ignore") else (".gitignore", ".ignore", ".fdignore")
    skip = partial(selection.matched, selection.rules(options.all("E", "exclude"), p.path(".")))
    deepest, found = number(options.get("d", "max-depth")) or 100, []
    wanted = [f"*{ending}" for ending in endings if ending]
    for root in roots or [""]:
        for word, kind in selection.walk(
            p, root, hidden=options.has("H", "u", "hidden"), ignore_files=ignores, skip=skip, wanted=wanted
        ):
            name = word if options.has("p", "full-path") else os.path.basename(word)
            fits = not regex or (regex.fullmatch if options.has("g", "glob") else regex.search)(name)
            shallow = word[len(root) :].strip("/").count("/") < deepest
            if (
                not known(word)
                or SOME in word
                or (fits and shallow and word.endswith(endings) and (not kinds or kind in kinds))
            ):
                found.append(word)
    p.succeed()
    if not command:
        p.emit("".join(word + ("\0" if options.has("0", "print0") else "\n") for word in found))
    for word in xargs.in_time(p, found) if command else ():
        p.spawn(xargs.filled([each for each in command if each != ";"], word))
