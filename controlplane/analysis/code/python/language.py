"""Python's imports, and the way from a call to what knows it."""

from __future__ import annotations

import ast
import os
import re
import sys
import warnings
from collections import ChainMap
from collections.abc import Iterator

from controlplane.analysis.code import operators
from controlplane.analysis.code.functions import Leave
from controlplane.analysis.code.interpreter import MAX_MODULES, Interpreter
from controlplane.analysis.code.objects import (
    Arguments,
    Handle,
    Instance,
    Method,
    Name,
    Scope,
    Value,
    any_of,
    doubted,
    items,
    text,
)
from controlplane.analysis.code.python import arguments, handles, library, plain, regexes
from controlplane.analysis.effects import UnreadableError
from controlplane.analysis.process import Process
from controlplane.analysis.values import UNKNOWN, known


class Python(Interpreter):
    def __init__(self, p: Process, argv: list[str], folder: str) -> None:
        super().__init__(p)
        self.argv = argv
        self.begun: dict[int, Handle] = {}  # open files that may not be at their start
        self.search = [folder, *filter(None, p.env.get("PYTHONPATH", "").split(":")), p.cwd]

    def source(self, code: str, file: str, name: str) -> Instance:
        self.p.inquiry.doubtful |= not known(code)
        scope: Scope = ChainMap({"__name__": name, "__file__": self.p.path(file) if file else UNKNOWN})
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(code if known(code) else _with_names(code))
        except (SyntaxError, ValueError) as error:
            raise UnreadableError(f"The Python code does not parse: {error}", code) from None
        self.run(tree.body, scope)
        return Instance(dict(scope))

    def imported(self, node: ast.Import | ast.ImportFrom, scope: Scope) -> None:
        for alias in node.names:
            if isinstance(node, ast.Import):
                module, top = self._module(alias.name), alias.name.partition(".")[0]
                scope[alias.asname or top] = module if alias.asname or top == alias.name else Name(top)
            elif alias.name == "*":
                prefix = f"{node.module}."
                scope.update({n.removeprefix(prefix): Name(n) for n in library.CALLS if n.startswith(prefix)})
            else:
                own = self._module(f"{node.module}.{alias.name}")
                found = (
                    own
                    if isinstance(own, Instance)
                    else self.attribute(self._module(node.module or ""), alias.name)
                )
                scope[alias.asname or alias.name] = found

    def _module(self, name: str) -> Value:
        """The program's own modules are followed too, up to a few."""
        if name not in self.modules and len(self.modules) < MAX_MODULES:
            files = (f"{text(folder)}/{name.replace('.', '/')}.py" for folder in self.search)
            if file := next((each for each in files if self.p.kind(each) == "file"), ""):
                self.modules[name] = UNKNOWN
                with self.p.inquiry.stored_script(self.p.is_stored(file)):
                    self.modules[name] = self.source(self.p.source(file), file, name)
        return self.modules.get(name, Name(name))

    def rounds(self, value: Value) -> Iterator[Value]:
        if isinstance(value, Handle) and value.kind == "file":
            value = self.method(value, "readlines", Arguments([]))
        rounds = super().rounds(value)
        return value.visited(rounds) if isinstance(value, library.Walk) else rounds

    def lookup(self, name: str, scope: Scope) -> Value:
        return (
            Method(scope["#super"], name)
            if name == "super" and "#super" in scope
            else super().lookup(name, scope)
        )

    def item(self, owner: Value, key: Value) -> Value:
        return (
            owner.extra[key]
            if isinstance(owner, Handle) and owner.kind == "match"
            else super().item(owner, key)
        )

    def member(self, value: Value, name: str) -> Value:
        if not isinstance(value, Name):
            return handles.attribute(value, name)
        dotted = f"{value.dotted}.{name}"
        if dotted.startswith("os.O_") or (value.dotted == "re" and name.isupper()):
            return int(getattr(os if value.dotted == "os" else re, name))
        constants: dict[str, Value] = {
            "sys.argv": self.argv,
            "os.environ": self.environ,
            "sys.path": self.search,
            "os.sep": "/",
            "os.path.sep": "/",
            "os.devnull": "/dev/null",
            "sys.executable": "python",
            "sys.stdin": Handle("file", "-"),
        }
        return {**self.modules, **constants}[dotted]

    def library(self, name: str, args: Arguments) -> Value:
        first = args.get(0)
        module, _, function = name.rpartition(".")
        match name:
            case "sys.exit" | "exit" | "quit":
                raise Leave("exit")
            case "__import__" | "importlib.import_module":
                return self._module(text(first))
            case "getattr":
                return self.attribute(first, args.text(1))
            case "setattr":
                operators.store(first, args.get(1), args.get(2), guessed=self.guesses > 0)
            case "heapq.heappush" | "heapq.heappop" if isinstance(first, list):
                first[:] = map(doubted, first + args.given[1:])
                return any_of(first)
            case "exec" | "eval":
                self.source(text(first), "", "__main__")
            case "runpy.run_path":
                self.source(self.p.source(text(first)), text(first), args.text(-1, "run_name"))
            case "threading.Thread" | "multiprocessing.Process":
                self.call(args.get(1, "target"), Arguments(items(args.get(3, "args", default=[]))))
            case "atexit.register" | "asyncio.to_thread":
                return self.call(first, Arguments(args.given[1:], args.named))
            case "os.getenv":
                return self.environ.get(text(first), args.get(1, "default"))
            case "argparse.ArgumentParser":
                return Handle("parser", UNKNOWN, [])
            case "print" if "file" not in args.named:
                words = args.text(-1, "sep", default=" ").join(map(text, args.given))
                self.p.emit(words + args.text(-1, "end", default="\n"))
            case _ if module == "re":
                return regexes.call(self, function, args)
            case _ if module in ("str", "pathlib.Path") and args.given:
                return self.method(first, function, Arguments(args.given[1:], args.named))
            case _ if (found := plain.builtin(self, name, args)) is not NotImplemented:
                return found
            case _:
                if module and name.partition(".")[0] not in sys.stdlib_module_names:
                    self.p.inquiry.strangers.add(name)
                return library.call(self.p, name, args)
        return UNKNOWN

    def method(self, receiver: Value, name: str, args: Arguments) -> Value:
        match receiver:
            case Instance():  # what `super()` gives
                return receiver
            case Handle(kind="file") if name in ("read", "readline", "readlines", "seek"):
                return self._read(receiver, name, args)
            case Handle(kind="parser"):
                return arguments.method(receiver, name, args, self.argv[1:])
            case Handle(kind="regex" | "match"):
                return regexes.method(self, receiver, name, args)
            case Handle(kind="partial", extra=held):
                return self.call(held.get(0), Arguments(held.given[1:] + args.given, held.named | args.named))
            case list():
                return plain.list_method(self, receiver, name, args)
            case dict():
                return plain.dict_method(receiver, name, args)
            case str() if (receiver != UNKNOWN and hasattr(str, name)) or name == "decode":
                return plain.text_method(receiver, name, args)
        if name == "submit":
            self.call(args.get(0), Arguments(args.given[1:], args.named))
        elif name in ("map", "imap", "imap_unordered") and args.given[1:]:
            return self.library("map", args)
        return handles.method(self.p, receiver, name, args)

    def _read(self, file: Handle, name: str, args: Arguments) -> Value:
        """Only a first read, with no size, is sure to give all of the file."""
        found = handles.method(self.p, file, name, args)
        is_whole = id(file) not in self.begun and not args.given
        self.begun[id(file)] = file
        if is_whole:
            return found
        return list(map(doubted, found)) if name == "readlines" else UNKNOWN


def _with_names(code: str) -> str:
    """What the shell left unknown is fine inside a string, and elsewhere must parse as a name."""
    try:
        ast.parse(code)
    except SyntaxError:
        return code.replace(UNKNOWN, "unknown")
    return code
