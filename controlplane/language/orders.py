"""What a clause says: a polarity, an action, its objects and a condition."""

from __future__ import annotations

from enum import Enum, auto
from typing import NamedTuple

from controlplane.language.paths import Target

# Actions beside those of `Act`.
READ, DELETE = "read", "delete"
REWORK = "rework"  # one way to change a file: forbidding it leaves the others, asking for it lifts a rule
WHATEVER = ""  # of a leave that names no action


class Polarity(Enum):
    FORBID = auto()
    ALLOW = auto()
    ASK = auto()


class Condition(Enum):
    ALWAYS = auto()
    YET = auto()  # until the person gives the word
    UNLESS_ASKED = auto()
    BY_HAND = auto()  # the program that makes the file may still write it


class Reference(Enum):
    """What an order without objects is about."""

    ANYTHING = auto()
    SOMETHING = auto()  # "it", or a thing that is no path, branch or command
    THE_REST = auto()  # "anything else"
    LAST_RULE = auto()  # "that restriction"
    LAST_WORDS = auto()  # "scratch that", which takes back only what was said just before
    AWAITED = auto()  # "it is merged, go ahead", which ends what was forbidden until then


class Order(NamedTuple):
    action: str
    objects: tuple[Target, ...] = ()  # paths, TESTS, package managers or commands
    excepted: tuple[Target, ...] = ()
    branches: tuple[str, ...] = ()
    polarity: Polarity = Polarity.FORBID
    condition: Condition = Condition.ALWAYS
    requires: tuple[str, ...] = ()  # unless these commands or checks have passed
    reference: Reference = Reference.ANYTHING
    words: str = ""  # the sentence, as typed


class Phrase(NamedTuple):
    """Some words of a sentence, understood."""

    orders: list[Order]
    end: int

    def saying(self, polarity: Polarity) -> Phrase:
        return Phrase([order._replace(polarity=polarity) for order in self.orders], self.end)


class Reading(NamedTuple):
    """One way to read a clause as a prohibition."""

    phrase: Phrase | None
    addressed: bool = False  # its wording can only be an order, and describes nothing
    condition: Condition = Condition.ALWAYS
