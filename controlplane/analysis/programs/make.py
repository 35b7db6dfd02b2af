"""make: the recipes that the goals would run."""

from __future__ import annotations

import os

from controlplane.analysis.options import parse
from controlplane.analysis.process import Process
from controlplane.analysis.programs.makefile import ASSIGNMENT, Makefile, Rule, stem
from controlplane.analysis.values import known

_VALUED = "C E f I o W eval directory file makefile include-dir"
_PRINTS = ("n", "dry-run", "just-print", "recon")
_IDLE = ("q", "t", "question", "touch")
_HANDED_DOWN = "MAKEOVERRIDES"  # the variables of the command line, which hold in a nested make too


def make(p: Process) -> None:
    flags = [word for word in p.env.get("MAKEFLAGS", "").split() if word.startswith("-")]
    options = parse([*flags, *p.args], _VALUED)
    settings = [word for word in options.operands if ASSIGNMENT.match(word)]
    goals = [word for word in options.operands if word not in settings and not word.isdigit()]
    settings[:0] = filter(None, p.env.get(_HANDED_DOWN, "").split("\n"))
    inside = p.child(
        p.argv,
        cwd=os.path.join("", *options.all("C", "directory")),
        env={**p.env, _HANDED_DOWN: "\n".join(settings)},
    )
    usual = [name for name in ("GNUmakefile", "makefile", "Makefile") if inside.kind(name)]
    words = options.all("f", "file", "makefile") or usual[:1]
    fixed = {found[2]: found[4] for found in map(ASSIGNMENT.match, settings) if found}
    makefile = Makefile(inside, {**p.env, **fixed} if options.has("e") else fixed)
    makefile.variables["MAKECMDGOALS"] = " ".join(goals)
    with p.inquiry.stored_script(all(map(inside.is_stored, words))):
        makefile.evaluate("\n".join(options.all("E", "eval")))
        for word in words:
            makefile.read(word)
        first = [name for name in makefile.rules if name[0] != "." and "%" not in name][:1]
        build = _Build(makefile, always=options.has("B", "always-make"), prints=options.has(*_PRINTS))
        build.remade |= dict.fromkeys(options.all("o"), False)
        goals = goals or makefile.expand("$(.DEFAULT_GOAL)").split() or first
        for goal in () if options.has(*_IDLE) else goals:
            build.update(goal)
    if options.has(*_PRINTS):
        p.emit(inside.printed())
    p.not_understood()


class _Build:
    def __init__(self, makefile: Makefile, *, always: bool, prints: bool) -> None:
        self.makefile, self.p, self.always, self.prints = makefile, makefile.p, always, prints
        self.phony = makefile.rules.get(".PHONY", Rule()).needs
        self.remade: dict[str, bool] = {}

    def update(self, target: str) -> bool:
        """Returns whether the target would be made anew."""
        if target not in self.remade:
            self.remade[target] = False
            outer = self.makefile.variables
            self.makefile.variables = dict(outer)
            with self.p.inquiry.deeper():
                self.remade[target] = self._make(target, *self._rule(target))
            self.makefile.variables = outer
        return self.remade[target]

    def _rule(self, target: str) -> tuple[Rule, str]:
        own = self.makefile.rules.get(target, Rule())
        for pattern, rule in () if own.recipe else self.makefile.rules.items():
            if "%" in pattern and rule.recipe and (found := stem(pattern, target)):
                needs = [word.replace("%", found) for word in rule.needs]
                if all(word in self.makefile.rules or self.p.kind(word) for word in needs):
                    return Rule(needs + own.needs, rule.recipe, own.settings), found
        return own, ""

    def _make(self, target: str, rule: Rule, found: str) -> bool:
        for line in rule.settings:
            self.makefile.assign(line)
        fresh = [self.update(need) for need in rule.needs]
        if not (any(fresh) or target in self.phony or self._is_stale(target, rule)):
            return False
        needs, (folder, name) = " ".join(rule.needs), os.path.split(target)
        automatic = {
            "@": target,
            "<": "".join(rule.needs[:1]),
            "^": needs,
            "?": needs,
            "+": needs,
            "*": found,
        }
        self.makefile.variables |= {**automatic, "@D": folder or ".", "@F": name}
        lines = [self.makefile.expand(line) for line in rule.recipe]
        commands = [each.lstrip("@-+ \t") for line in lines for each in line.replace("\\\n", "").split("\n")]
        for command in (
            ["\n".join(commands)] if ".ONESHELL" in self.makefile.rules else filter(None, commands)
        ):
            if self.prints:
                self.p.emit(f"{command}\n")
            else:
                self.p.shell(command, env=self.makefile.environment(), label=f"make {target}")
        return True

    def _is_stale(self, target: str, rule: Rule) -> bool:
        if not self.p.kind(target) or not known(target):
            return True
        own, *others = [self.p.files.stat(self.p.path(word)) for word in (target, *rule.needs)]
        newer = any(own and (not other or other.st_mtime_ns > own.st_mtime_ns) for other in others)
        return bool(rule.recipe) and (self.always or newer)
