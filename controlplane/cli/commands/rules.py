"""`controlplane protect`, `unprotect` and `policy`."""

from __future__ import annotations

from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from controlplane.cli.common import AsJson, Yes, confirm, here, print_json, print_table, say, warn
from controlplane.cli.help import Topic
from controlplane.core.conduct import Act, ConductRule, act_named
from controlplane.core.errors import ControlplaneError, UnreachableError
from controlplane.core.home import Home
from controlplane.core.tasks import Mode
from controlplane.store.scope import Scope

if TYPE_CHECKING:
    from controlplane.guard.policy.model import PathRule, Policy

TOPIC = Topic.GUARD
app = typer.Typer()
group = typer.Typer(no_args_is_help=True, help="List the rules, review them as a file, switch built-in ones.")
app.add_typer(group, name="policy")

Personal = Annotated[
    bool, typer.Option("--personal", help="Your own rules on this machine, not the project's.")
]

Action = Annotated[
    str | None,
    typer.Option("--action", metavar="NAME", help=f"A rule of conduct, on one of: {', '.join(Act)}."),
]
Branches = Annotated[
    list[str] | None, typer.Option("--branch", help="With --action: only on this branch, glob or @default.")
]
Excepted = Annotated[
    list[str] | None, typer.Option("--except", help="With --action: but for this file, manager or command.")
]
Requires = Annotated[
    list[str] | None,
    typer.Option(
        "--requires",
        help="With --action: until this command, or @tests or @linter, has passed since the last edit.",
    ),
]
UnlessAsked = Annotated[
    bool, typer.Option("--unless-asked", help="With --action: but in a turn whose prompt asks for it.")
]

COUNTED = 1000


def scope_if_any() -> Scope | None:
    try:
        return here()
    except ControlplaneError:
        return None


def warn_if_unguarded(scope: Scope | None) -> None:
    from controlplane.admin import enforcement

    if headline := enforcement.of(Home.find(), scope.root if scope else None).headline:
        warn(f"{headline} `controlplane policy list` says why.")


@app.command()
def protect(
    pattern: Annotated[
        str | None,
        typer.Argument(
            help="As in .gitignore, or an absolute or ~ path. Quote it. With --action: only this file,"
            " manager or command."
        ),
    ] = None,
    reason: Annotated[str | None, typer.Option(help="Shown to the agent with each refusal.")] = None,
    mode: Annotated[
        Mode | None,
        typer.Option(
            case_sensitive=False,
            help="read-only (for a new rule, the default), add-only, no-delete or no-access.",
        ),
    ] = None,
    warn_only: Annotated[bool, typer.Option("--warn", help="Report, and do not refuse.")] = False,
    lock: Annotated[
        bool | None, typer.Option("--lock/--unlock", help="Put the rule beyond `allow` and `pause`.")
    ] = None,
    command: Annotated[
        bool, typer.Option("--command", help="PATTERN is a command, such as 'terraform destroy'.")
    ] = False,
    personal: Annotated[
        bool | None,
        typer.Option(
            "--personal/--shared",
            help="Keep the rule on this machine, or give it to the team. A path outside the repository is"
            " personal unless told.",
        ),
    ] = None,
    ask: Annotated[bool, typer.Option("--ask", help="Ask the person, where the client can.")] = False,
    except_command: Annotated[
        list[str] | None, typer.Option(help="This command may still change the path. '' takes all back.")
    ] = None,
    action: Action = None,
    branch: Branches = None,
    excepted: Excepted = None,
    requires: Requires = None,
    unless_asked: UnlessAsked = False,
) -> None:
    """Protect a path, or forbid a command or an action. Run it again to change the rule."""
    from controlplane.guard.policy import conduct_rules, differences, patterns, rules

    home, scope = Home.find(), scope_if_any()
    conduct = _conduct(action, pattern, branch, excepted, requires, unless_asked)
    pattern = pattern or ""
    if (command or conduct) and (mode or except_command):
        raise ControlplaneError("Only a rule on a path has a mode or an excepted command. Leave that out.")
    if command or conduct:
        owner = home if personal else here()
        forbidden = (
            conduct_rules.forbid(owner, replace(conduct, warn=warn_only, ask=ask), reason, lock)
            if conduct
            else rules.forbid(owner, pattern, reason, warn_only, lock, ask)
        )
        say(f"{'Personal rule' if personal else 'Rule'}: {differences.describe(forbidden)}")
        warn_if_unguarded(scope)
        return
    if advice := patterns.backslash_advice(pattern, scope.root if scope else None):
        raise ControlplaneError(advice)
    stored = rules.stored_pattern(scope or home, pattern)
    if personal is None:
        personal = patterns.is_outside(stored) and not (scope and rules.stored_name(scope, stored, scope))
    owner = home if personal else here()
    rule = rules.protect_stored(owner, stored, reason, mode, warn_only, lock, ask, except_command)
    say(f"{'Personal rule' if personal else 'Rule'}: {differences.describe(rule)}")
    if not rule.is_exception:
        _say_coverage(scope, rule, personal)
    warn_if_unguarded(scope)


def _conduct(
    action: str | None,
    target: str | None,
    branches: list[str] | None,
    excepted: list[str] | None,
    requires: list[str] | None,
    unless_asked: bool,
) -> ConductRule | None:
    """The rule of conduct that the options describe, if they describe one."""
    if action is not None:
        lists = (branches, [target] if target else None, excepted, requires)
        on, targets, but, checks = (tuple(each or ()) for each in lists)
        return ConductRule(act_named(action), on, targets, but, checks, unless_asked)
    if branches or excepted or requires or unless_asked:
        raise ControlplaneError("--branch, --except, --requires and --unless-asked need --action.")
    if target is None:
        raise typer.BadParameter("Give a pattern, or --action.", param_hint="PATTERN")
    return None


def _say_coverage(scope: Scope | None, rule: PathRule, personal: bool) -> None:
    """A mistyped pattern, or one that the shell expanded, shows in the count."""
    from controlplane.guard.policy import zones
    from controlplane.guard.verdict.sacred import rule_name

    laid = zones.lay((rule,), [scope.root] if scope else [], str(Path.home()))
    listings = zones.Listings(seconds=1)
    try:
        count = len({file for zone in laid for file in islice(zone.files(listings=listings), COUNTED)})
    except zones.TooManyFilesError:
        count = -1
    if count >= 0 and laid:
        files = "1 file" if count == 1 else f"{min(count, COUNTED):,}{' or more' * (count >= COUNTED)} files"
        say(f"It covers {files} now." if count else "No file matches it yet.")
    if scope and count:
        from controlplane.vault import coverage

        for line in coverage.lines(coverage.report(scope, rule_name(rule, personal=personal))):
            say(line)


@app.command()
def unprotect(
    pattern: Annotated[str | None, typer.Argument(help="A rule, as `policy list` shows it.")] = None,
    personal: Personal = False,
    action: Action = None,
    branch: Branches = None,
    excepted: Excepted = None,
    requires: Requires = None,
    unless_asked: UnlessAsked = False,
) -> None:
    """Remove a rule. One of conduct goes by its name, or by the options that made it."""
    from controlplane.guard.policy import conduct_rules, rules
    from controlplane.guard.policy.model import BUILTINS

    home, scope = Home.find(), scope_if_any()
    conduct = _conduct(action, pattern, branch, excepted, requires, unless_asked)
    pattern = (
        conduct_rules.stored_form(conduct, scope.root if scope else None).name if conduct else pattern or ""
    )
    own = rules.stored_name(home, pattern, scope)
    if personal or scope is None or (own and not rules.stored_name(scope, pattern, scope)):
        changes = rules.unprotect(home, own) if own else []
    else:
        changes = rules.unprotect(scope, pattern)
    if not changes and pattern in BUILTINS:
        raise ControlplaneError(f"That is a built-in rule. Run `controlplane policy builtin {pattern} off`.")
    if not changes:
        raise ControlplaneError(f"There is no rule `{pattern}`. `controlplane policy list` shows them.")
    for change in changes:
        say(f"Removed: {change.before}")


@group.command("list")
def list_(as_json: AsJson = False) -> None:
    """List the rules in force on this machine."""
    from controlplane.admin import enforcement
    from controlplane.guard.verdict import overrides

    home, scope = Home.find(), scope_if_any()
    if scope:
        _current(scope)
    hooks = enforcement.of(home, scope.root if scope else None)
    listed = enforcement.listing(home, scope, hooks)
    if as_json:
        print_json(listed)
        return
    rows = [
        (
            r["pattern"],
            r["mode"] or r["kind"],
            "set aside"
            if r["set_aside"]
            else r["state"]
            if hooks.guarded or r["state"] == "off"
            else "not enforced",
            r["scope"],
            r["reason"] + (r["detail"] and f" ({r['detail']})"),
        )
        for r in listed
    ]
    print_table(("rule", "mode", "state", "scope", "reason"), rows, "")
    for line in (*hooks.lines(), *overrides.lines(home, scope.project.id if scope else "")):
        say(line)


@group.command()
def export(personal: Personal = False) -> None:
    """Print the rules as TOML, for review or for `policy apply`."""
    from controlplane.guard.policy import compiled, toml_file
    from controlplane.guard.policy.model import PERSONAL

    print(toml_file.render(compiled.load(Home.find(), PERSONAL) if personal else _current(here())), end="")


@group.command()
def apply(
    file: Annotated[Path, typer.Argument(help="A file as `policy export` prints it.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the difference.")] = False,
    personal: Personal = False,
    yes: Yes = False,
) -> None:
    """Make the rules exactly those of a TOML file, after showing the difference."""
    from controlplane.guard.policy import compiled, differences, patterns, refreshing, rules, toml_file
    from controlplane.guard.policy.model import PERSONAL

    owner = Home.find() if personal else here()
    current = compiled.load(owner, PERSONAL) if isinstance(owner, Home) else refreshing.refresh(owner)
    wanted = toml_file.read(file, lambda typed: rules.stored_pattern(owner, typed))
    for rule in wanted.paths:  # only advice, since an earlier version may have exported such a rule
        if advice := patterns.backslash_advice(rule.pattern, None):
            warn(advice)
    changes = differences.difference(current, wanted)
    for change in changes:
        say(str(change))
    if not changes:
        say("The rules are already those of the file.")
    elif not dry_run:
        confirm(f"Apply {len(changes)} change(s)?", yes)
        rules.replace(owner, current, wanted)
        say("Applied.")


@group.command()
def recover(
    discard: Annotated[bool, typer.Option("--discard", help="Keep the backup's rules instead.")] = False,
    yes: Yes = False,
) -> None:
    """After the server was restored from a backup, bring back the newer rules that machines still hold."""
    from controlplane.guard.policy import differences, recovery

    scope = here()
    if not (choice := recovery.pending(scope)):
        say("No machine has reported rules that the server lacks.")
        return
    say(f"The latest rules are on {choice.person}'s machine. Against the server's, they are:")
    say(
        "\n".join(f"  {each}" for each in differences.difference(choice.server, choice.newer)) or "  the same"
    )
    confirm("Discard these changes on every machine?" if discard else "Bring these changes back?", yes)
    recovery.decide(scope, choice, keep_newer=not discard)
    say("Every machine now follows the server's rules again.")


@group.command()
def builtin(
    name: Annotated[str, typer.Argument(help="As `policy list` shows it.")],
    state: Annotated[str, typer.Argument(metavar="on|off|locked")],
    personal: Personal = False,
) -> None:
    """Switch a built-in rule on or off, or lock it."""
    from controlplane.guard.policy import rules

    home, scope = Home.find(), scope_if_any()
    name, state = name.lower(), state.lower()
    changes = rules.switch(home if personal else here(), name, state)
    say(f"{name} is {'now' if changes else 'already'} {state}{' for you' * personal}.")
    in_force = next(
        row for row in rules.listing(home, scope) if (row["kind"], row["pattern"]) == ("builtin", name)
    )
    if in_force["state"] != state:
        warn(f"Here it stays {in_force['state']}, by the {in_force['scope']} setting.")


def _current(scope: Scope) -> Policy:
    from controlplane.guard.policy import compiled, refreshing

    try:
        return refreshing.refresh(scope)
    except UnreachableError:
        warn("Postgres did not answer; these are the rules as this machine last saw them.")
        return compiled.load(scope.home, scope.project.id)
