"""JavaScript as Python's syntax tree, so that one interpreter follows both.

A statement that is not understood is skipped and listed, which also passes over much of what TypeScript adds.
"""

from __future__ import annotations

import ast
import re
from itertools import takewhile

from controlplane.analysis.code.node.terms import MODIFIERS, Node, Terms, operation

_ROLES = {"static": "classmethod", "get": "property"}
_ONLY_A_TYPE = re.compile(r"(export )?(interface|type) \w")


class Parser(Terms):
    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.skipped: list[str] = []

    def statements(self, closing: str = "") -> list[Node]:
        body: list[Node] = []
        while self.peek().kind != "end" and not self.takes(closing):
            start = self.at
            try:
                body += self.statement()
            except SyntaxError:
                self.at = start
                self.at += self.group_length()
                while not self.peek().starts_line and self.peek().text not in (";", "}"):
                    self.at += self.group_length()
                text = " ".join(token.text for token in self.tokens[start : self.at])
                self.skipped += [] if _ONLY_A_TYPE.match(text) else [text]
        return sorted(body, key=lambda node: not isinstance(node, ast.FunctionDef))

    def statement(self) -> list[Node]:
        while self.takes("export", "default") or (self.peek(1).text == "function" and self.takes("async")):
            pass
        if self.peek(1).text == ":" and self.peek(2).text in ("for", "while", "do"):
            self.at += 2  # a label
        if self.takes("{"):
            return self.statements("}")
        if self.takes("const", "let", "var"):
            found = [self.declaration()]
            while self.takes(","):
                found.append(self.declaration())
            return found
        if self.peek(1).text not in ("(", ".") and self.takes("import"):
            return self.imports()
        return [] if self.takes(";") else [self.control()]

    def control(self) -> Node:
        if self.takes("function"):
            return self.function()
        if self.takes("if"):
            test, body = self.primary(), self.statement()
            self.takes(";")
            return ast.If(test, body, self.statement() if self.takes("else") else [])
        if self.takes("while"):
            return ast.While(self.primary(), self.statement(), [])
        if self.takes("do"):
            body = self.statement()
            self.expect("while")
            return ast.While(ast.Constant(True), [_then(body, ast.If(self.primary(), [], [ast.Break()]))], [])
        if self.takes("for"):
            return self.loop()
        if self.takes("try"):
            body, handlers = self.statement(), []
            if self.takes("catch"):
                self.at += self.group_length() if self.peek().text == "(" else 0
                handlers.append(ast.ExceptHandler(None, None, self.statement()))
            return ast.Try(body, handlers, [], self.statement() if self.takes("finally") else [])
        if self.takes("return", "throw"):
            return ast.Return(
                None if self.peek().text in (";", "}") or self.peek().starts_line else self.value()
            )
        if self.peek().text in ("break", "continue"):
            return ast.Break() if self.next().text == "break" else ast.Continue()
        if self.takes("class"):
            return self.class_()
        if self.takes("switch"):
            return self.switch()
        if self.peek().text == "interface":
            raise SyntaxError
        return ast.Expr(self.value())

    def class_(self) -> Node:
        name = self.next().text
        bases = [self.unary()] if self.takes("extends") else []
        while not self.takes("{"):
            self.next()
        members: list[Node] = []
        fields: list[Node] = []
        while not self.takes("}"):
            if self.takes(";"):
                continue
            marks = []
            while self.peek().text in MODIFIERS and self.peek(1).kind == "name":
                marks.append(self.next().text)
            if self.peek(1).text == "(":
                method = self.function()
                method.args.args[:0] = [ast.arg("this")]
                method.decorator_list = [ast.Name(_ROLES[mark]) for mark in marks if mark in _ROLES]
                method.name = "__init__" if method.name == "constructor" else method.name
                members.append(method)
            else:
                fields.append(self.declaration())
        return ast.ClassDef(name, bases, [], [*members, *fields], [])

    def switch(self) -> Node:
        """A chain of conditions, in a loop of one round so that `break` leaves it."""
        subject, cases = self.primary(), []
        self.expect("{")
        while not self.takes("}"):
            label = self.value() if self.next().text == "case" else None
            self.expect(":")
            body: list[Node] = []
            while self.peek().text not in ("case", "default", "}"):
                body += self.statement()
            cases.append((label, body))
        branches: list[tuple[Node, list[Node]]] = []
        following: list[Node] = []
        for label, body in reversed(cases):
            following = list(takewhile(lambda node: not isinstance(node, ast.Break), body + following))
            branches.append((label, following))
        chain = next((body for label, body in branches if label is None), [])
        for label, body in branches:
            chain = [ast.If(operation("==", ast.Name("#"), label), body, chain)] if label else chain
        return ast.For(ast.Name("#"), ast.List([subject]), chain, [])

    def loop(self) -> Node:
        self.takes("await")
        self.expect("(")
        start = self.at
        self.takes("const", "let", "var")
        target = self.primary() if self.peek().text != ";" else ast.Name("#")
        if self.peek().text in ("of", "in"):
            by_key, over = self.next().text == "in", self.value()
            self.expect(")")
            return ast.For(
                target,
                ast.Call(ast.Name("Object.keys"), [over], []) if by_key else over,
                self.statement(),
                [],
            )
        self.at = start
        first = self.statement() if self.peek().text != ";" else []
        self.expect(";")
        test, step = self.listed(";", self.value), self.listed(")", self.value)
        body = _then(self.statement(), ast.Expr(ast.List(step)))
        return ast.If(
            ast.Constant(True), [*first, ast.While((test or [ast.Constant(True)])[-1], [body], [])], []
        )

    def imports(self) -> list[Node]:
        targets = []
        while self.peek().kind != "string":
            if not self.takes("*", "as", ",", "from"):
                targets.append(self.primary())
        return [ast.Assign(targets, ast.Call(ast.Name("require"), [self.primary()], []))]


def _then(body: list[Node], last: Node) -> Node:
    """The last statement runs after a `continue` too."""
    return ast.Try(body, [], [], [last])
