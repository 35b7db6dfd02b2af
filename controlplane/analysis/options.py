"""Command-line options as getopt reads them."""

from __future__ import annotations

from collections.abc import Sequence


class Options:
    """Names have no dashes. One letter is a short option, and more a long one."""

    def __init__(self) -> None:
        self.given: list[tuple[str, str]] = []
        self.operands: list[str] = []
        self.preceded: list[int] = []  # for each operand before `--`, how many options came before it
        self.dashes: int | None = None  # how many operands came before `--`

    def has(self, *names: str) -> bool:
        return any(name in names for name, _ in self.given)

    def all(self, *names: str) -> list[str]:
        return [value for name, value in self.given if name in names]

    def get(self, *names: str, default: str = "") -> str:
        return (self.all(*names) or [default])[-1]

    def last(self, *names: str) -> str:
        """Which of several rival options wins."""
        return next((name for name, _ in reversed(self.given) if name in names), "")


def parse(
    args: Sequence[str], valued: str = "", *, attached: str = "", longs: str = "", stop: bool = False
) -> Options:
    """Reads arguments, given the names of the options that take a value.

    An `attached` short option has a value only in the same word (`-i.bak`). `longs` may be abbreviated.
    With `stop`, options end at the first operand, as for a wrapper.
    """
    options, takes_value = Options(), valued.split()
    pending = list(reversed(args))
    while pending:
        word = pending.pop()
        if word == "--":
            options.dashes = len(options.operands)
            break
        if word.startswith("--"):
            name, equals, value = word[2:].partition("=")
            meant = [full for full in longs.split() if full.startswith(name)]
            name = meant[0] if len(meant) == 1 else name
            options.given.append(
                (name, pending.pop() if name in takes_value and not equals and pending else value)
            )
        elif word.startswith("-") and word != "-":
            for index, letter in enumerate(word[1:], 2):
                if letter in takes_value or letter in attached.split():
                    separate = letter in takes_value and index == len(word) and pending
                    options.given.append((letter, pending.pop() if separate else word[index:]))
                    break
                options.given.append((letter, ""))
        else:
            options.operands.append(word)
            options.preceded.append(len(options.given))
            if stop:
                break
    options.operands += reversed(pending)
    return options
