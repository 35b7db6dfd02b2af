"""Expressions of a syntax tree, with constants carried through them."""

from __future__ import annotations

import ast
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial, reduce

from controlplane.analysis.code import objects, operators
from controlplane.analysis.code.objects import (
    Arguments,
    Scope,
    Value,
    answer,
    as_key,
    doubted,
    is_doubted,
    items,
    sure,
)
from controlplane.analysis.process import Process
from controlplane.analysis.values import UNKNOWN, Status, both, negate

MAX_STEPS = 30_000  # past this, a loop is followed once, for any item
# What the program's own mistakes raise here, and values of a type that a function does not expect.
MISTAKES = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError, re.error)


class Expressions(ABC):
    def __init__(self, p: Process) -> None:
        self.p = p
        self.guesses = 0  # how many conditions that cannot be told led here
        self.steps = 0

    @abstractmethod
    def attribute(self, value: Value, name: str) -> Value: ...

    @abstractmethod
    def call(self, callee: Value, args: Arguments) -> Value: ...

    @abstractmethod
    def assign(self, target: ast.AST, value: Value, scope: Scope) -> None: ...

    @abstractmethod
    def function(self, node: ast.AST, scope: Scope) -> Value: ...

    @abstractmethod
    def give(self, value: Value) -> None:
        """What `yield` does."""

    def lookup(self, name: str, scope: Scope) -> Value:
        return scope[name] if name in scope else objects.Name(name)

    def rebind(self, target: ast.AST, value: Value, scope: Scope) -> None:
        """An assignment inside an expression."""
        self.assign(target, value, scope)

    def holds(self, value: Value) -> Status:
        found, inquiry = objects.truth(value), self.p.inquiry
        inquiry.guessed |= found is None and inquiry.skipped and not inquiry.in_stored_script
        return found

    @contextmanager
    def guessing(self, guess: bool = True) -> Iterator[None]:
        before = self.guesses
        self.guesses += guess
        try:
            yield
        finally:
            self.guesses = before

    def is_spent(self) -> bool:
        return self.steps > MAX_STEPS or self.p.inquiry.hurried()

    def rounds(self, value: Value) -> Iterator[Value]:
        for each in items(value):
            self.steps += 1
            if self.is_spent():
                yield UNKNOWN
                return
            yield each

    def applied(self, function: Value, value: Value, *, numbered: bool = False) -> list[tuple[Value, Value]]:
        """Each item, with what the function makes of it."""
        found = []
        for place, each in operators.numbered(self.rounds(value)):
            with self.guessing(is_doubted(each)):
                made = self.call(
                    function, Arguments([sure(each), place, value] if numbered else [sure(each)])
                )
            found.append((each, doubted(made, is_doubted(each))))
        return found

    def value(self, node: ast.AST | None, scope: Scope) -> Value:
        try:
            return objects.bounded(self._value(node, scope))
        except MISTAKES:
            return UNKNOWN

    def _value(self, node: ast.AST | None, scope: Scope) -> Value:
        match node:
            case None:
                return None
            case ast.Constant(value=constant):
                return os.fsdecode(constant) if isinstance(constant, bytes) else constant
            case ast.Name(id=name):
                return self.lookup(name, scope)
            case ast.Attribute(value=owner, attr=name):
                return self.attribute(self.value(owner, scope), name)
            case ast.Call(func=func, args=args, keywords=keywords):
                callee, given = self.value(func, scope), self.spread(args, scope)
                names = [ast.Constant(each.arg) if each.arg else None for each in keywords]
                named = self._pairs(names, [each.value for each in keywords], scope)
                return self.call(callee, Arguments(given, named))
            case ast.List(elts=parts) | ast.Tuple(elts=parts) | ast.Set(elts=parts):
                return self.spread(parts, scope)
            case ast.Dict(keys=keys, values=values):
                return self._pairs(keys, values, scope)
            case ast.JoinedStr(values=parts):
                pieces = [self.value(part, scope) for part in parts]
                return objects.for_choices(lambda *each: "".join(map(objects.text, each)), *pieces)
            case ast.FormattedValue(value=inner, format_spec=spec):
                found = self.value(inner, scope)
                return operators.formatted(found, self.value(spec, scope)) if spec else found
            case ast.Yield(value=inner):
                self.give(self.value(inner, scope))
                return UNKNOWN
            case ast.YieldFrom(value=inner):
                for each in items(self.value(inner, scope)):
                    self.give(each)
                return UNKNOWN
            case ast.Await(value=inner):
                return self.value(inner, scope)
            case ast.NamedExpr(target=target, value=inner):
                found = self.value(inner, scope)
                self.rebind(target, found, scope)
                return found
            case ast.Lambda() | ast.FunctionDef():
                return self.function(node, scope)
            case ast.Subscript(value=owner, slice=index):
                return self.item(self.value(owner, scope), self.value(index, scope))
            case ast.Slice():
                return slice(*(self.value(part, scope) for part in (node.lower, node.upper, node.step)))
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp():
                return list(self._comprehension(node.elt, node.generators, scope.new_child()))
            case ast.DictComp():
                pair = ast.List([node.key, node.value])
                rows = self._comprehension(pair, node.generators, scope.new_child())
                return {doubted(as_key(row[0]), is_doubted(row)): row[1] for row in rows}
        return self._operation(node, scope)

    def _operation(self, node: ast.AST, scope: Scope) -> Value:
        match node:
            case ast.BinOp(left=left, op=op, right=right):
                return _combined(op, self.value(left, scope), self.value(right, scope))
            case ast.Compare(left=left, ops=ops, comparators=rest):
                sides = [self.value(each, scope) for each in (left, *rest)]
                return answer(reduce(both, map(self.holds, map(_combined, ops, sides, sides[1:]))))
            case ast.UnaryOp(op=ast.Not(), operand=inner):
                return answer(negate(self.holds(self.value(inner, scope))))
            case ast.UnaryOp(op=ast.USub(), operand=inner):
                return -self.value(inner, scope)
            case ast.BoolOp(op=ast.IsNot() as op, values=[first, second]):  # JavaScript's `??`
                found = self.value(first, scope)
                if holds := self.holds(_combined(op, found, None)):
                    return found
                with self.guessing(holds is None):
                    other = self.value(second, scope)
                return other if holds is False else objects.one_of(found, other)
            case ast.BoolOp(op=op, values=[first, *rest]):
                found = self.value(first, scope)
                decisive = isinstance(op, ast.Or)
                if not rest or (holds := self.holds(found)) is decisive:
                    return found
                with self.guessing(holds is None):
                    other = self.value(ast.BoolOp(op, rest), scope)
                either_way = other is True if decisive else self.holds(other) is False
                return other if holds is not None or either_way else UNKNOWN
            case ast.IfExp(test=test, body=body, orelse=other):
                if (holds := self.holds(self.value(test, scope))) is None:
                    return objects.one_of(self.value(body, scope), self.value(other, scope))
                return self.value(body if holds else other, scope)
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.expr):
                self.value(child, scope)
        return UNKNOWN

    def spread(self, nodes: list[ast.expr], scope: Scope) -> list[Value]:
        found: list[Value] = []
        for node in nodes:
            is_many = isinstance(node, ast.Starred)
            value = self.value(node.value if isinstance(node, ast.Starred) else node, scope)
            found += items(value) if is_many else [value]
        return found

    def _pairs(self, keys: Sequence[ast.expr | None], values: list[ast.expr], scope: Scope) -> Value:
        found: dict[Value, Value] = {}
        for key, node in zip(keys, values, strict=True):
            value = self.value(node, scope)
            if key:
                found[as_key(self.value(key, scope))] = value
            elif value:
                found |= value if isinstance(value, dict) else {UNKNOWN: UNKNOWN}
        return found

    def item(self, owner: Value, key: Value) -> Value:
        if not isinstance(owner, dict):
            return operators.part_of(owner, key)
        if isinstance(owner, objects.Table) and as_key(key) not in owner:
            owner[as_key(key)] = self.call(owner.factory, Arguments([]))
        return owner[as_key(key)] if objects.is_known(key) else objects.any_of(list(owner.values()))

    def _comprehension(self, part: ast.expr, loops: list[ast.comprehension], scope: Scope) -> Iterator[Value]:
        if not loops:
            yield self.value(part, scope)
            return
        for each in self.rounds(self.value(loops[0].iter, scope)):
            self.assign(loops[0].target, sure(each), scope)
            tests = ast.BoolOp(ast.And(), [*loops[0].ifs, ast.Constant(True)])
            if (holds := self.holds(self.value(tests, scope))) is not False:
                for made in self._comprehension(part, loops[1:], scope):
                    yield _unsure(made) if holds is None or is_doubted(each) else made


def _unsure(made: Value) -> Value:
    if isinstance(made, list):
        return objects.MaybeRow(made)
    return UNKNOWN if isinstance(made, bool) else doubted(made)


def _combined(op: ast.AST, left: Value, right: Value) -> Value:
    return objects.for_choices(partial(operators.combine, op), left, right)
