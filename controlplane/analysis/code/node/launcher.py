"""The `node` command, and JavaScript's modules, objects and callbacks."""

from __future__ import annotations

import ast
import os
import re
from collections import ChainMap
from collections.abc import Iterator
from contextlib import suppress

from controlplane.analysis.code import objects, operators, verbs
from controlplane.analysis.code.functions import Leave
from controlplane.analysis.code.interpreter import MAX_MODULES, Interpreter
from controlplane.analysis.code.node import plain
from controlplane.analysis.code.node.library import CALLS
from controlplane.analysis.code.node.parser import Parser
from controlplane.analysis.code.objects import (
    Arguments,
    Function,
    Handle,
    Instance,
    Method,
    Name,
    Scope,
    Table,
    Value,
    text,
)
from controlplane.analysis.effects import UnreadableError
from controlplane.analysis.options import parse
from controlplane.analysis.process import Process
from controlplane.analysis.values import UNKNOWN, Status, known

_SAME = re.compile(r"^node:|(?<=^fs)-extra|[./]promises|\.default|Sync$")
# Most skipped statements are valid, so a path in one counts only beside such a word.
_MAY_HARM = re.compile(r"(?i)\b(rm|cp|open)|unlink|remove|rename|move|copy|write|append|truncate|exec|spawn")
_OWN = re.compile(
    r"[A-Z]|(console|process|path|fs|os|util|assert)\b"
)  # these make no file unless CALLS says so


def node(p: Process) -> None:
    args = ["-e" if word in ("-p", "-pe", "--print") else word for word in p.args]
    options = parse(args, "e r eval require import loader input-type env-file", stop=True)
    words = options.operands
    if options.has("e", "eval"):
        code = options.get("e", "eval")
        prints = args != p.args and not re.search("[;\n]|//", code)
        JavaScript(p, ["node", *words]).source(f"console.log({code})" if prints else code, "")
    elif options.has("c", "check", "v", "test"):
        return
    elif not words or words[0] == "-":
        JavaScript(p, ["node", *(words or ["-"])]).source(p.stdin, "")
    else:
        p.name = f"{p.name} {os.path.basename(words[0])}"
        JavaScript(p, ["node", *words]).load(words[0])
    p.status = None
    p.not_understood()


class JavaScript(Interpreter):
    def __init__(self, p: Process, argv: list[str]) -> None:
        super().__init__(p)
        self.argv, self.folder = argv, p.cwd
        self.main: Value = None

    def source(self, code: str, file: str) -> Value:
        self.p.inquiry.doubtful |= not known(code)
        outer, self.folder = self.folder, os.path.dirname(file) or self.p.cwd
        module: dict[str, Value] = {"exports": {}}
        scope: Scope = ChainMap({"__dirname": self.folder, "__filename": file, "module": module, **module})
        module["id"], self.main = file, self.main or module
        scope["importMeta"] = {"url": file, "dirname": self.folder}
        parser = Parser(code.replace("import.meta", "importMeta"))
        body = parser.statements()
        if parser.skipped:
            error = UnreadableError("A statement of the JavaScript code does not parse.")
            self.p.inquiry.note_gap(error, "\n".join(filter(_MAY_HARM.search, parser.skipped)), self.p.cwd)
        self.run(body, scope)
        self.folder = outer
        return module["exports"] or UNKNOWN

    def load(self, word: str) -> Value:
        files = (self.p.path(word + ending) for ending in ("", ".js", ".ts", "/index.js"))
        file = next((each for each in files if self.p.kind(each) == "file"), "")
        if file.endswith(".json"):
            return objects.from_json(verbs.read(self.p, file))
        if (
            file
            and not self.p.is_installed(file)
            and file not in self.modules
            and len(self.modules) < MAX_MODULES
        ):
            self.modules[file] = UNKNOWN
            with self.p.inquiry.stored_script(self.p.is_stored(file)):
                self.modules[file] = self.source(self.p.source(file), file)
        return self.modules.get(file, UNKNOWN)

    def lookup(self, name: str, scope: Scope) -> Value:
        if name == "super" and "#super" in scope:
            members = scope["#super"].members
            return Instance({**members, "__call__": members.get("__init__")})
        return super().lookup(name, scope)

    def rebind(self, target: ast.AST, value: Value, scope: Scope) -> None:
        if isinstance(target, ast.Name):
            self.assign_outer(target.id, value, scope)
        else:
            self.assign(target, value, scope)

    def holds(self, value: Value) -> Status:
        return isinstance(value, list | dict) or super().holds(value)

    def rounds(self, value: Value) -> Iterator[Value]:
        return super().rounds(operators.pairs_of(value) if isinstance(value, Table) else value)

    def item(self, owner: Value, key: Value) -> Value:
        if isinstance(owner, list | str) or not objects.is_known(key):
            return super().item(owner, key)
        return self.attribute(owner, objects.as_key(key))

    def member(self, value: Value, name: str) -> Value:
        if isinstance(value, Name) and name == "then":
            return Method(value, name)
        if isinstance(value, Name):
            constants: dict[str, Value] = {
                "process.argv": self.argv,
                "process.env": self.environ,
                "path.sep": "/",
            }
            constants |= {"process.stdout.fd": 1, "process.stderr.fd": 2, "process.execPath": "node"}
            constants["require.main"] = self.main
            return constants[f"{value.dotted}.{name}".removeprefix("node:")]
        if isinstance(value, Handle) and name in ("size", "mtimeMs"):
            found = verbs.measures(self.p, value.path)[name.removesuffix("Ms")]
            return found * 1000 if name == "mtimeMs" and isinstance(found, float) else found
        if isinstance(value, Handle):
            folder, last = os.path.split(value.path)
            return {"name": last, "parentPath": folder, "path": folder}[name]
        if isinstance(value, dict) and not isinstance(value, Table):
            return value.get(name, None if all(map(objects.is_known, value)) else UNKNOWN)
        return dict.fromkeys(("length", "size"), len(value) if objects.is_counted(value) else UNKNOWN)[name]

    def library(self, name: str, args: Arguments) -> Value:
        name, first = _SAME.sub("", name), args.text(0)
        if name in ("require", "import"):
            return self.load(os.path.join(self.folder, first)) if first[0] in "./" else Name(first)
        if name == "require.resolve":
            return os.path.join(self.folder, "." if first[0] in "./" else "node_modules", first)
        if name == "process.exit":
            raise Leave("exit")
        if (found := plain.builtin(self, name, args)) is not NotImplemented:
            return found
        if name == "console.log":
            self.p.emit(" ".join(map(text, args.given)) + "\n")
        elif name not in CALLS and not _OWN.match(name):
            self.p.inquiry.strangers.add(name)
        result = CALLS[name](self.p, first, args) if name in CALLS else UNKNOWN
        return self._call_back(args, [UNKNOWN, result] if name in CALLS else None, result)

    def _call_back(self, args: Arguments, given: list[Value] | None = None, result: Value = UNKNOWN) -> Value:
        for each in args.given:
            if isinstance(each, Function):
                try:
                    self.call(each, Arguments(given or [UNKNOWN] * 4))
                except Leave:
                    continue  # an exit in a handler that may never run
        return result

    def method(self, receiver: Value, name: str, args: Arguments) -> Value:
        if name == "then":
            return self._caught(self.call(args.get(0), Arguments([receiver])), args.get(1))
        if name == "catch":
            return self._caught(receiver, args.get(0))
        if name == "toString":
            return text(receiver) if isinstance(receiver, int) and not args.given else receiver
        if isinstance(receiver, Handle):
            return self._handle_method(receiver, name, args)
        if isinstance(receiver, Table):
            return plain.map_method(self, receiver, name, args)
        if name in plain.CALLBACKS:
            return plain.each_of(self, receiver, name, args.get(0))
        if name == "finally":
            with self.guessing():
                return self._call_back(args, result=receiver)
        if isinstance(receiver, list):
            return plain.list_method(self, receiver, name, args)
        if isinstance(receiver, str) and receiver != UNKNOWN:
            return plain.text_method(self, receiver, name, args)
        return self._call_back(args)

    def _caught(self, result: Value, handler: Value) -> Value:
        if isinstance(handler, Function):
            with self.guessing(), suppress(Leave):
                return objects.one_of(result, self.call(handler, Arguments([UNKNOWN])))
        return result

    def _handle_method(self, handle: Handle, name: str, args: Arguments) -> Value:
        if handle.kind == "database" and name in ("exec", "run", "prepare"):
            verbs.sql(self.p, handle.path, args.text(0))
        elif name == "isSymbolicLink":
            return handle.kind == "entry" and verbs.is_kind(self.p, handle.path, "link")
        elif name in ("isFile", "isDirectory"):
            is_link = handle.kind == "entry" and self.p.kind(handle.path, follow=False) == "link"
            return not is_link and verbs.is_kind(
                self.p, handle.path, "file" if name == "isFile" else "folder"
            )
        elif name == "test" and known(args.text(0)) and (regex := plain.compiled(handle)):
            return bool(regex.search(args.text(0)))
        elif name == "exec" and handle.kind == "regex" and "g" not in handle.extra:
            return plain.text_method(self, args.text(0), "match", Arguments([handle]))
        return self._call_back(args)
