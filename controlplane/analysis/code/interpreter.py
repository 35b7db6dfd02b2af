"""Statements. Where a condition cannot be told, both sides are followed."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from contextlib import suppress

from controlplane.analysis.code import objects, operators
from controlplane.analysis.code.functions import Context, Functions, Leave
from controlplane.analysis.code.objects import Arguments, Handle, Instance, Scope, Value, items, one_of
from controlplane.analysis.process import Process
from controlplane.analysis.values import UNKNOWN

MAX_MODULES = 8
MAX_WHILE_STEPS = 3_000


class Interpreter(Functions):
    """A language adds what its libraries do."""

    def __init__(self, p: Process) -> None:
        super().__init__(p)
        self.modules: dict[str, Value] = {}
        self.environ: dict[str, Value] = dict(p.env)
        p.env = self.environ

    def imported(self, node: ast.Import | ast.ImportFrom, scope: Scope) -> None:
        """For a language in which importing is a statement."""

    def run(self, body: Sequence[ast.stmt], scope: Scope) -> None:
        # A stored script that is nested too deeply to follow is as any unknown program.
        with suppress(Leave, *[RecursionError] * self.p.inquiry.in_stored_script):
            self.block(body, scope)

    def block(self, body: Sequence[ast.stmt], scope: Scope) -> None:
        for node in body:
            self.steps += 1
            if self.is_spent() and self.p.inquiry.in_stored_script:
                self.p.inquiry.note_cut_short()
                return
            self._statement(node, scope)

    def _statement(self, node: ast.stmt, scope: Scope) -> None:
        match node:
            case ast.Expr(value=value):
                self.value(value, scope)
            case ast.Assign(targets=targets, value=value):
                found = self.value(value, scope)
                for target in targets:
                    self.assign(target, found, scope)
            case ast.AnnAssign(target=target, value=ast.expr() as value):
                self.assign(target, self.value(value, scope), scope)
            case ast.AugAssign(target=target, op=op, value=value):
                if isinstance(op, ast.Add) and isinstance(whole := self.value(target, scope), list):
                    added = items(self.value(value, scope))[: max(objects.MAX_ITEMS + 1 - len(whole), 0)]
                    whole += [objects.doubted(each, self.guesses > 0) for each in added]
                else:
                    self.assign(target, self.value(ast.BinOp(target, op, value), scope), scope)
            case ast.Delete(targets=targets):
                for part in (each for each in targets if isinstance(each, ast.Subscript)):
                    whole, key = self.value(part.value, scope), self.value(part.slice, scope)
                    operators.drop(whole, key, guessed=self.guesses > 0)
            case ast.Global(names=names) | ast.Nonlocal(names=names):
                scope.update({f"#outer {name}": True for name in names})
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
                scope[name] = self.function(node, scope)
            case ast.ClassDef(name=name):
                scope[name] = self.class_(node, scope)
            case ast.Import() | ast.ImportFrom():
                self.imported(node, scope)
            case ast.Return(value=result):
                raise Leave("return", self.value(result, scope))
            case ast.Break() | ast.Continue():
                raise Leave(type(node).__name__.lower())
            case ast.Raise(exc=error):
                self.value(error, scope)
                raise Leave("raise")
            case _:
                self._compound(node, scope)

    def _compound(self, node: ast.stmt, scope: Scope) -> None:
        match node:
            case ast.If(test=test, body=body, orelse=other):
                if (holds := self.holds(self.value(test, scope))) is None:
                    self._perhaps(body, scope)
                    self._perhaps(other, scope)
                else:
                    self.block(body if holds else other, scope)
            case ast.For() | ast.AsyncFor():
                self._loop(node, scope)
            case ast.While():
                self._while(node, scope)
            case ast.With() | ast.AsyncWith():
                self._with(node.items, node.body, scope)
            case ast.Try():
                try:
                    self._try(node, scope)
                finally:
                    self.block(node.finalbody, scope)
            case ast.Match(cases=cases):
                for case in cases:
                    self._perhaps(case.body, scope)

    def _loop(self, node: ast.For | ast.AsyncFor, scope: Scope) -> None:
        for each in self.rounds(self.value(node.iter, scope)):
            self.assign(node.target, objects.sure(each), scope)
            is_doubted = objects.is_doubted(each)
            with self.guessing(False):
                if is_doubted:
                    self._perhaps(node.body, scope)
                elif not self._round(node.body, scope):
                    return
        self.block(node.orelse, scope)

    def _round(self, body: Sequence[ast.stmt], scope: Scope) -> bool:
        """Returns whether the loop goes on."""
        before, guesses = dict(scope.maps[0]), self.guesses
        try:
            self.block(body, scope)
        except Leave as leave:
            if leave.how not in ("break", "continue"):
                raise
            return leave.how == "continue"
        finally:
            if self.guesses > guesses:
                _merge(before, scope)
        return True

    def _while(self, node: ast.While, scope: Scope) -> None:
        limit, guesses = self.steps + MAX_WHILE_STEPS, self.guesses
        with self.guessing(False):
            while holds := self.holds(self.value(node.test, scope)):
                self.steps += 1
                if self.guesses > guesses or self.steps > limit or self.is_spent():
                    break
                if not self._round(node.body, scope):
                    return
            # A round blurs what it changes, so that the next stands for all the rest.
            for _ in range(0 if holds is False else 2):
                for name in (each.id for each in ast.walk(node.test) if isinstance(each, ast.Name)):
                    if isinstance(pending := scope.get(name), list) and pending:
                        pending[:] = [objects.any_of(pending)]
                self.value(node.test, scope)
                self._perhaps(node.body, scope)
        self.block(node.orelse, scope)

    def _with(self, entries: list[ast.withitem], body: list[ast.stmt], scope: Scope) -> None:
        if not entries:
            return self.block(body, scope)
        manager, folder, left = self.value(entries[0].context_expr, scope), self.p.cwd, []

        def inside(value: Value) -> None:
            self.assign(entries[0].optional_vars or ast.Pass(), value, scope)
            try:
                self._with(entries[1:], body, scope)
            except Leave as leave:
                left.append(leave)

        if isinstance(manager, Context):
            self._managed(manager, inside)
        elif isinstance(manager, Instance) and "__enter__" in manager.members:
            inside(self.call(manager.members["__enter__"], Arguments([])))
            self.call(manager.members.get("__exit__"), Arguments([None] * 3))
        elif isinstance(manager, Handle) and manager.kind == "chdir":
            self.p.cwd = manager.path
            inside(None)
            self.p.cwd = folder
        else:
            inside(manager.path if isinstance(manager, Handle) and manager.kind == "folder" else manager)
        if left:
            raise left[0]
        return None

    def _managed(self, manager: Context, inside: Callable[[Value], None]) -> None:
        """The body belongs to the caller, though it runs in the middle of the manager."""
        inquiry, frames, entered = self.p.inquiry, list(self.frames), []
        stored = inquiry.in_stored_script

        def as_caller(value: Value) -> None:
            entered.append(value)
            saved, self.frames, inquiry.in_stored_script = (
                (self.frames, inquiry.in_stored_script),
                frames,
                stored,
            )
            try:
                inside(value)
            finally:
                self.frames, inquiry.in_stored_script = saved

        self.enter(manager.function, manager.args, as_caller)
        if not entered:
            inside(UNKNOWN)

    def _perhaps(self, body: Sequence[ast.stmt], scope: Scope) -> bool:
        """Returns whether it gets to its end."""
        before, skips, ends = dict(scope.maps[0]), False, True
        self.holds(UNKNOWN)
        try:
            with self.guessing():
                guesses = self.guesses
                self.block(body, scope)
                skips = self.guesses > guesses
        except Leave as leave:
            skips, ends = self._may_leave(leave), False
            if not skips:
                scope.update(before)
        self.guesses += skips
        _merge(before, scope)
        return ends

    def _may_leave(self, leave: Leave) -> bool:
        """Returns whether the rest of this round of a loop may not run."""
        self.frames[-1].results += [leave.value] if leave.how == "return" else []
        return leave.how in ("break", "continue")

    def _try(self, node: ast.Try, scope: Scope) -> None:
        """With a handler that goes on, any part of the body may not have run."""
        if not node.handlers:
            return self.block(node.body, scope)
        before, left = dict(scope.maps[0]), None
        try:
            self.block([*node.body, *node.orelse], scope)
        except Leave as leave:
            left = None if leave.how == "raise" else leave
        done, guesses = dict(scope.maps[0]), self.guesses
        _merge(before, scope)
        if True in [self._perhaps(handler.body, scope) for handler in node.handlers]:
            self.guesses += bool(left and self._may_leave(left))
            scope.update({name: it for name, it in done.items() if isinstance(it, objects.Name)})  # imports
        elif left:
            scope.update(done)
            raise left
        elif self.guesses == guesses:
            scope.update(done)
        return None

    def assign(self, target: ast.AST, value: Value, scope: Scope) -> None:
        match target:
            case ast.Name(id=name) if f"#outer {name}" in scope.maps[0]:
                self.assign_outer(name, value, scope)
            case ast.Name(id=name):
                scope[name] = value
            case ast.Tuple(elts=parts) | ast.List(elts=parts):
                self._unpack(parts, value, scope)
            case ast.Dict(keys=keys, values=parts):
                for key, part in zip(keys, parts, strict=True):
                    self.assign(part, self.attribute(value, self.value(key, scope)) if key else value, scope)
            case ast.NamedExpr(target=inner, value=default):  # a default in a pattern
                self.assign(inner, self.value(default, scope) if value is None else value, scope)
            case ast.Attribute(value=owner, attr=name):
                operators.store(self.value(owner, scope), name, value, guessed=self.guesses > 0)
            case ast.Subscript(value=owner, slice=ast.Slice(lower=None, upper=None)):
                if isinstance(whole := self.value(owner, scope), list):
                    whole[:] = one_of(whole, items(value)) if self.guesses else items(value)
            case ast.Subscript(value=owner, slice=index):
                whole, key = self.value(owner, scope), self.value(index, scope)
                operators.store(whole, key, value, guessed=self.guesses > 0)

    def assign_outer(self, name: str, value: Value, scope: Scope) -> None:
        owner = next((names for names in scope.maps if name in names), scope.maps[-1])
        is_unsure = self.guesses and owner is not scope.maps[0] and name in owner
        owner[name] = one_of(owner[name], value) if is_unsure else value

    def _unpack(self, parts: list[ast.expr], value: Value, scope: Scope) -> None:
        found = items(value)
        if any(map(objects.is_doubted, found)):
            found = [objects.any_of(found)] * len(parts)
        lacking = None if objects.is_counted(found) else UNKNOWN
        for at, part in enumerate(parts):
            if isinstance(part, ast.Starred):
                end = max(len(found) - len(parts) + at + 1, at)
                self.assign(part.value, found[at:end] or [UNKNOWN] * bool(lacking), scope)
                found[at:end] = [None]
            elif at < len(found):
                self.assign(part, found[at], scope)
            else:
                self.assign(part, None if isinstance(part, ast.NamedExpr) else lacking, scope)


def _merge(before: dict[str, Value], scope: Scope) -> None:
    scope.update({name: one_of(old, scope[name]) for name, old in before.items()})
