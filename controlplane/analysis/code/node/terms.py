"""JavaScript's expressions as Python's syntax tree."""

from __future__ import annotations

import ast
import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from controlplane.analysis.code.node.tokens import Reader, unescaped

Node = Any  # JavaScript allows nodes where Python's grammar does not

_LEVELS = ("|| ??", "&&", "| ^ &", "== != === !==", "< > <= >= instanceof in", "+ -", "* / % **")
_PRECEDENCE = {sign: level for level, signs in enumerate(_LEVELS, 1) for sign in signs.split()}
_OPERATORS: dict[str, Node] = {"+": ast.Add(), "-": ast.Sub(), "==": ast.Eq(), "!=": ast.NotEq()}
_OPERATORS |= {"<": ast.Lt(), ">": ast.Gt(), "<=": ast.LtE(), ">=": ast.GtE()}
_OPERATORS |= {"*": ast.Mult(), "/": ast.Div(), "%": ast.Mod(), "in": ast.In()}
_CHOOSERS: dict[str, Node] = {"&&": ast.And(), "||": ast.Or(), "??": ast.IsNot()}
_LITERALS = {"true": True, "false": False, "null": None, "undefined": None}
MODIFIERS = ("static", "async", "get", "set", "public", "private", "protected", "readonly")


class Terms(Reader, ABC):
    @abstractmethod
    def statement(self) -> list[Node]: ...

    def declaration(self) -> Node:
        is_rest, target = self.takes("..."), self.primary()
        self.skip_type()
        return ast.Assign(
            [ast.Starred(target) if is_rest else target],
            self.value() if self.takes("=") else ast.Constant(None),
        )

    def skip_type(self) -> None:
        if self.takes(":"):
            while self.peek().text not in ("=", ",", ")", ";", "{", "=>", ""):
                self.at += self.group_length()

    def function(self) -> Node:
        self.takes("*")
        name = self.next().text if self.peek().kind == "name" else ""
        self.expect("(")
        parameters = self.listed(")", self.declaration)
        self.skip_type()
        return _function(name, parameters, self.statement())

    def arrow(self) -> Node:
        parameters = self.listed(")", self.declaration) if self.takes("(") else [self.declaration()]
        self.expect("=>")
        return _function(
            "", parameters, self.statement() if self.peek().text == "{" else [ast.Return(self.value())]
        )

    def listed(self, closing: str, part: Callable[[], Node]) -> list[Node]:
        found = []
        while not self.takes(closing):
            found.append(ast.Constant(None) if self.peek().text == "," else part())  # a hole
            self.takes(",")
        return found

    def value(self) -> Node:
        if self.takes("yield"):
            return ast.YieldFrom(self.value()) if self.takes("*") else ast.Yield(self.value())
        self.takes("async")
        if self.peek(self.group_length() if self.peek().text == "(" else 1).text == "=>":
            return self.arrow()
        left = self.binary(0)
        if self.takes("?"):
            chosen = self.value()
            self.expect(":")
            return ast.IfExp(left, chosen, self.value())
        if self.peek().text in ("=", "+=", "-=", "*=", "/=", "||=", "??="):
            sign, right = self.next().text, self.value()
            return ast.NamedExpr(left, right if sign == "=" else operation(sign[:-1], left, right))
        return left

    def binary(self, floor: int) -> Node:
        left = self.unary()
        while (level := _PRECEDENCE.get(self.peek().text, 0)) > floor:
            left = operation(self.next().text, left, self.binary(level))
        return left

    def unary(self) -> Node:
        if self.takes("await", "new", "void"):
            return self.unary()
        if self.peek().text in ("!", "-", "+", "~", "typeof", "delete", "++", "--", "..."):
            sign, inner = self.next().text, self.unary()
            if sign in ("++", "--"):
                return _stepped(sign, inner)
            if sign == "delete" and isinstance(inner, ast.Attribute | ast.Subscript):
                key = ast.Constant(inner.attr) if isinstance(inner, ast.Attribute) else inner.slice
                return ast.Call(ast.Name("Reflect.deleteProperty"), [inner.value, key], [])
            signs: dict[str, Node] = {"!": ast.Not(), "-": ast.USub()}
            return ast.Starred(inner) if sign == "..." else ast.UnaryOp(signs.get(sign, ast.Invert()), inner)
        node = self.primary()
        while True:
            if self.takes(".", "?."):
                node = node if self.peek().text in ("(", "[") else ast.Attribute(node, self.next().text)
            elif self.takes("("):
                node = ast.Call(node, self.listed(")", self.value), [])
            elif self.peek().kind == "template" and not self.peek().starts_line:
                node = ast.Call(node, [self.primary()], [])
            elif self.takes("["):
                node = ast.Subscript(node, ast.BoolOp(ast.And(), self.listed("]", self.value)))
            elif self.peek().text in ("++", "--") and not self.peek().starts_line:
                node = ast.Subscript(ast.List([node, _stepped(self.next().text, node)]), ast.Constant(0))
            else:
                return node

    def primary(self) -> Node:
        kind, text, _ = self.next()
        if kind == "string":
            return ast.Constant(unescaped(text[1:-1]))
        if kind == "regex":
            return ast.Call(ast.Name("RegExp"), [ast.Constant(part) for part in text[1:].rsplit("/", 1)], [])
        if kind == "template":
            pieces = enumerate(re.split(r"\$\{((?:[^{}]|\{[^{}]*\})*+)\}", text[1:-1]))
            return ast.JoinedStr(
                [type(self)(it).value() if n % 2 else ast.Constant(unescaped(it)) for n, it in pieces]
            )
        if text == "function":
            return self.function()
        if text in _LITERALS or (text.isdecimal() and len(text) < 18):
            return ast.Constant(_LITERALS[text] if text in _LITERALS else int(text))
        if kind == "name":
            return ast.Name(text)
        if text == "(":
            return ast.Subscript(ast.List(self.listed(")", self.value)), ast.Constant(-1))
        if text == "[":
            return ast.List(self.listed("]", self.value))
        if text != "{":
            raise SyntaxError
        pairs = self.listed("}", self.pair)
        return ast.Dict([key for key, _ in pairs], [value for _, value in pairs])

    def pair(self) -> Node:
        if self.takes("..."):
            return None, self.value()
        if self.takes("["):
            key = self.listed("]", self.value)[-1]
            self.expect(":")
            return key, self.value()
        if self.peek().text in MODIFIERS and self.peek(1).kind == "name" and self.peek(2).text == "(":
            self.next()
        name = self.next().text.strip("'\"")
        if self.peek().text == "(":
            return ast.Constant(name), self.function()
        if self.takes("="):
            return ast.Constant(name), ast.NamedExpr(ast.Name(name), self.value())
        return ast.Constant(name), self.value() if self.takes(":", "as") else ast.Name(name)


def _stepped(sign: str, node: Node) -> Node:
    return ast.NamedExpr(node, operation(sign[0], node, ast.Constant(1)))


def operation(sign: str, left: Node, right: Node) -> Node:
    if sign in _CHOOSERS:
        return ast.BoolOp(_CHOOSERS[sign], [left, right])
    return ast.BinOp(left, _OPERATORS.get(sign[:2], ast.BitXor()), right)


def _function(name: str, parameters: list[Node], body: list[Node]) -> Node:
    """A parameter may be a pattern, so a statement unpacks them all."""
    parts: list[Node] = [
        it.targets[0] if isinstance(it.targets[0], ast.Starred) else ast.NamedExpr(it.targets[0], it.value)
        for it in parameters
    ]
    signature = ast.arguments([], [], ast.arg("arguments"), [], [], None, [])
    return ast.FunctionDef(name, signature, [ast.Assign([ast.List(parts)], ast.Name("arguments")), *body], [])
