"""One memory and one set of rules for a team's coding agents. Every module here is internal."""

__version__ = "0.2.0"
