"""Calls of the program's own functions and classes."""

from __future__ import annotations

import ast
from abc import abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from controlplane.analysis.code import objects
from controlplane.analysis.code.expressions import MISTAKES, Expressions
from controlplane.analysis.code.objects import (
    Arguments,
    Function,
    Handle,
    Instance,
    Method,
    Name,
    Scope,
    Value,
)
from controlplane.analysis.hazards.drivers import Driver
from controlplane.analysis.process import Process
from controlplane.analysis.values import UNKNOWN

MAX_CALLS = 32
_ROLES = {name: name for name in ("property", "staticmethod", "classmethod", "contextmanager")}
_ROLES["cached_property"] = "property"
# To do one of these for each thing that its argument may be would not be to do it for one.
_ONCE = ("print", "console.log", "os.chdir", "process.chdir")


class Leave(Exception):
    """A return, break, continue or exit on its way out."""

    def __init__(self, how: str, value: Value = None) -> None:
        self.how, self.value = how, value


@dataclass
class Frame:
    function: Function | None = None
    guesses: int = 0  # at its start
    results: list[Value] = field(default_factory=list)  # what it may already have returned
    yielded: list[Value] = field(default_factory=list)
    inside: Callable[[Value], None] | None = None  # the body of a `with`, which runs at the `yield`


@dataclass
class Context:
    """A call of a context manager that is yet to be entered."""

    function: Function
    args: Arguments


class Functions(Expressions):
    def __init__(self, p: Process) -> None:
        super().__init__(p)
        self.frames = [Frame()]
        self._driver = Driver(p)
        self._generators: dict[ast.AST, bool] = {}

    @abstractmethod
    def block(self, body: Sequence[ast.stmt], scope: Scope) -> None: ...

    @abstractmethod
    def library(self, name: str, args: Arguments) -> Value: ...

    @abstractmethod
    def method(self, receiver: Value, name: str, args: Arguments) -> Value: ...

    @abstractmethod
    def member(self, value: Value, name: str) -> Value: ...

    def attribute(self, value: Value, name: str) -> Value:
        if isinstance(value, Instance):
            found = value.members.get(name, UNKNOWN)
            is_computed = isinstance(found, Function) and found.role == "property"
            return self.call(found, Arguments([])) if is_computed else found
        with suppress(*MISTAKES):
            return objects.for_choices(lambda each: self.member(each, name), value)
        return Name(f"{value.dotted}.{name}") if isinstance(value, Name) else Method(value, name)

    def function(self, node: ast.AST, scope: Scope) -> Value:
        marks = (getattr(it, "attr", getattr(it, "id", "")) for it in getattr(node, "decorator_list", ()))
        role = next((_ROLES[mark] for mark in marks if mark in _ROLES), "")
        return Function(node, scope, self.p.inquiry.in_stored_script, role=role)

    def class_(self, node: ast.ClassDef, scope: Scope) -> Instance:
        inner, base = scope.new_child(), Instance(is_class=True)
        self.block(node.body, inner)
        for each in reversed(self.spread(node.bases, scope)):
            base.members |= each.members if isinstance(each, Instance) else {}
        fields = [getattr(it.target, "id", "") for it in node.body if isinstance(it, ast.AnnAssign)]
        made = Instance({**base.members, **inner.maps[0]}, is_class=True)
        made.members["#fields"] = [*base.members.get("#fields", ()), *fields]
        made.members = _bound(made, made, "classmethod")
        inner.maps[0] = {"#base": base}  # a method does not see its class's names
        return made

    def _instance(self, class_: Instance, args: Arguments) -> Instance:
        made = Instance()
        made.members = _bound(class_, made, "", "property", "contextmanager")
        if "__init__" not in made.members:  # as a dataclass or a named tuple has it
            made.members |= dict(zip(made.members["#fields"], args.given, strict=False)) | args.named
        self.call(made.members.get("__init__") or made.members.get("__post_init__"), args)
        return made

    def call(self, callee: Value, args: Arguments) -> Value:
        if isinstance(callee, Name | Method):
            return self._outside(callee, args)
        if isinstance(callee, Instance):
            if callee.is_class:
                return self._instance(callee, args)
            return self.call(callee.members.get("__call__"), args)
        if not isinstance(callee, Function):
            return UNKNOWN
        return Context(callee, args) if callee.role == "contextmanager" else self.enter(callee, args)

    def _outside(self, callee: Name | Method, args: Arguments) -> Value:
        def once(receiver: Value, *given: Value) -> Value:
            if not isinstance(receiver, Handle | list | dict):  # SQLite is followed by its handles
                name = callee.dotted if isinstance(callee, Name) else callee.name
                is_sure = not (self.p.inquiry.in_stored_script and self.guesses)
                self._driver.hear(name, [*given, args.named or None], is_sure=is_sure)
            if isinstance(callee, Name):
                return self.library(callee.dotted, Arguments(list(given), args.named))
            return self.method(receiver, callee.name, Arguments(list(given), args.named))

        receiver = callee.receiver if isinstance(callee, Method) else None
        if isinstance(receiver, list | dict) or (isinstance(callee, Name) and callee.dotted in _ONCE):
            return once(receiver, *args.given)
        return objects.for_choices(once, receiver, *args.given)

    def enter(
        self, callee: Function, args: Arguments, inside: Callable[[Value], None] | None = None
    ) -> Value:
        depth = sum(frame.function is callee for frame in self.frames)
        if len(self.frames) > MAX_CALLS or (depth and not self._descends(args, depth)):
            return UNKNOWN
        self.frames.append(frame := Frame(callee, self.guesses, inside=inside))
        try:
            with self.p.inquiry.stored_script(callee.stored), self.guessing(False):
                return self._run(callee.node, self._parameters(callee, args), frame)
            return UNKNOWN
        finally:
            self.frames.pop()

    def _descends(self, args: Arguments, depth: int) -> bool:
        """Recursion is followed far only through files, as a walk of a tree does it."""
        paths = (objects.text(each) for each in args.given if objects.is_known(each, depth=0))
        return not self.is_spent() and (depth < 2 or any(map(self.p.kind, paths)))

    def _parameters(self, callee: Function, args: Arguments) -> Scope:
        signature, scope, given = callee.node.args, callee.scope.new_child(), [*callee.bound, *args.given]
        names = [each.arg for each in (*signature.posonlyargs, *signature.args)]
        defaults = dict(zip(names[::-1], signature.defaults[::-1], strict=False))
        defaults |= dict(zip((each.arg for each in signature.kwonlyargs), signature.kw_defaults, strict=True))
        scope.update(dict.fromkeys(names, UNKNOWN))
        scope.update({**dict(zip(names, given, strict=False)), **args.named})
        for name, default in defaults.items():
            if name not in (*names[: len(given)], *args.named):
                scope[name] = UNKNOWN if UNKNOWN in args.named else self.value(default, callee.scope)
        if signature.vararg:
            scope[signature.vararg.arg] = given[len(names) :]
        if signature.kwarg:
            scope[signature.kwarg.arg] = {k: v for k, v in args.named.items() if k not in (*names, *defaults)}
        if callee.bound and "#base" in scope:
            scope["#super"] = Instance(_bound(scope["#base"], callee.bound[0], "", "property"))
        return scope

    def _run(self, node: ast.FunctionDef, scope: Scope, frame: Frame) -> Value:
        result = None
        try:
            self.block(node.body if isinstance(node.body, list) else [ast.Return(node.body)], scope)
        except Leave as leave:
            if leave.how == "exit":
                raise
            result = leave.value
        if node not in self._generators:
            self._generators[node] = _yields(node)
        return frame.yielded if self._generators[node] else objects.any_of([result, *frame.results])

    def give(self, value: Value) -> None:
        frame = self.frames[-1]
        if frame.inside:
            frame.inside(value)
        elif len(frame.yielded) <= objects.MAX_ITEMS:
            frame.yielded.append(objects.doubted(value, self.guesses > frame.guesses))


def _bound(class_: Instance, owner: Value, *roles: str) -> dict[str, Value]:
    return {
        name: replace(each, bound=(owner,)) if isinstance(each, Function) and each.role in roles else each
        for name, each in class_.members.items()
    }


def _yields(node: ast.AST) -> bool:
    inner = (each for each in ast.iter_child_nodes(node) if not isinstance(each, ast.FunctionDef))
    return isinstance(node, ast.Yield | ast.YieldFrom) or any(map(_yields, inner))
