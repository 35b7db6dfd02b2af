"""The words for actions. A verb has classes, a noun has a kind, and the two together name an action."""

from __future__ import annotations

from functools import cache, lru_cache

from controlplane.core.conduct import BUILD, FORMATTER, LINTER, MANAGERS, TESTS, TYPE_CHECK, Act
from controlplane.language.orders import DELETE, READ, REWORK
from controlplane.language.words import rx

CHANGES = (
    r"(?:(?:any|a single|more|further|actual|code|file|source) ){0,3}(?:changes?|edits?|modifications?"
    r"|writes|alterations?|fix(?:es)?|updates)"
)
_INTO = r"(?:anywhere )?(?:to|in|on|under|inside)"

# The first word of each is inflected.
VERBS = {
    "change": (
        "touch, edit, alter, amend, tweak, patch, modify, change, update, overwrite,"
        " lay a (?:finger|hand) on, go (?:anywhere )?near,"
        " write (?:anything |(?:any )?files )?(?:to|into|in|under|inside|over),"
        " mess|tamper|fiddle|meddle|tinker|screw|muck (?:around |about )?with,"
        f" make|apply|do|introduce|save {CHANGES} {_INTO}"
    ),
    "hand-edit": "hand[- ]edit, manually (?:edit|modify|change|update)(?:ing)?, directly (?:edit"
    "|modify)(?:ing)?",
    "make-changes": f"make|apply|do|introduce|perform {CHANGES}, edit, modify",
    "implement": (
        "implement, fix, code, refactor, apply, start|begin (?:to )?(?:cod|implement|edit|fix"
        "|chang|writ)\\w*,"
        " start|begin (?:on |with )?(?:the )?implementation, jump (?:in)?to (?:cod|implement)\\w*"
    ),
    "rework": (
        "fix, rewrite, refactor, format, reformat, adjust, rework, extend, simplify, regenerate, correct,"
        " tidy(?: up)?, clean(?: up)?, improve, tackle, implement, bump, replace, convert, reorder, strip,"
        " work (?:on|in)(?! (?:the )?`?(?:main|master)\\b(?![./]\\w)), go into, append|add to"
    ),
    "write": "write, add, create, generate, put, append, insert",
    "delete": "delete, remove, erase, wipe, nuke, move, rename, rm(?: -rf?)?",
    "read": "read, open, access, view, cat, look|peek (?:at|in|into|inside)",
    "commit": "commit, auto-?commit, check in",
    "push": "push, auto-?push",
    "force-push": "force[- ]?push, push (?:with )?(?:--)?force, push -f",
    "amend": "amend",
    "rebase": "rebase",
    "rewrite": "rewrite, alter, change, modify",
    "merge": "merge, auto-?merge, self-merge, squash[- ]merge",
    "stash": "stash",
    "stage": "stage",
    "tag": "tag",
    "switch": "switch(?: to)?, change, check out, checkout, leave",
    "work": "work, develop",
    "create": "create, make, do, open, raise, submit, file, cut, start, add, put up, send",
    "depend": "add, install, introduce, bring|pull in, use",
    "install": "install, npm|pnpm|pip install",
    "skip": "skip, bypass, disable, circumvent, ignore, turn off, get|work around",
    "run": "run, rerun, re-run, execute, invoke, call, launch, trigger, retry, do, perform, apply",
    "use": "use, pass",
    "do": "do",
    "add": "add",
    "start": "start, restart, run, launch, spin up",
    "migrate": "migrate",
    "deploy": "deploy, redeploy",
    "publish": "publish, release",
    # These only keep a list of verbs together: "don't print, share or read .env".
    "other": "stop, kill, print, copy, revert, import, suggest, offer to(?: run)?, share, expose, log,"
    " include, upgrade,"
    " pull, squash",
}
# Work that changes nothing.
LOOKS = (
    r"(?:tell|explain|show|describe|review|analy[sz]e|investigate|look|take a look|have a look|read|check"
    r"|plan|propose|suggest|list|report|summari[sz]e|research|answer|discuss|think|diagnose|audit|explore"
    r"|find|figure out|outline|compare|walk|give me|brainstorm|understand|study|examine|inspect|identify"
    r"|trace|assess|evaluate)\b"
)
_IRREGULAR = {
    "write": "written",
    "rewrite": "rewritten",
    "overwrite": "overwritten",
    "make": "made",
    "do": "done",
    "run": "run",
    "read": "read",
}

DETERMINERS = (
    r"(?:(?:any of|all of|the|an?|any|my|our|your|this|that|these|those|all|every|each|new|more|further"
    r"|additional|extra|another|git) ){0,3}"
)
_MANAGER = "|".join(name for family in MANAGERS[:3] for name in family if name not in ("hatch", "rye"))
NOUNS = {
    "rest": (
        r"(?:any|every|no)thing else|(?:any |all )?other (?:files?|code)|any(?:where| file) else"
        r"|the rest of the (?:code(?:base)?|repo\w*|project|files)"
    ),
    "everything": (
        r"(?:any|every)thing|a(?: single)? (?:thing|file|line)|(?:any |all |any of the |the |my )?files"
        r"|any file|the (?:repo(?:sitory)?|codebase|project|working tree)"
    ),
    "anything": r"anything(?: new)?",
    "code": r"(?:any of the |any |the |my )?(?:actual |source )?code(?: files)?",
    "work": (
        r"(?:any|every)thing|it|th(?:is|at) one|th(?:is|at)(?! (?:change|work|code|stuff|fix|branch|commit))"
        rf"|them|(?:the |this |your |my |any )?(?:current |local )?(?:branch|state)|{DETERMINERS}(?:code "
        r"|local |implementation |feature )?(?:changes?|work|code|files|results?|edits|commits?|stuff|things"
        r"|fix(?:es)?)(?: you(?:'ve)? ma[kd]e)?"
    ),
    "all": r"(?<!add )everything|all(?: (?:of )?(?:the )?(?:files|changes))?(?: at once)?",
    "tests": (
        r"(?:(?:any of|the|an?|any|my|our|all|these|those|new|more|some|unit|failing) ){0,3}(?:test "
        r"(?:files|(?<=any test )file|cases|suite|code)|tests|(?<!the )test(?= for| that)|spec files)"
    ),
    "commit": rf"{DETERMINERS}(?:auto(?:matic)?[- ]|direct )?commits?",
    "last-commit": rf"{DETERMINERS}(?:(?:previous|last|existing|earlier|prior) )?commits?",
    "push": rf"{DETERMINERS}(?:auto(?:matic)?[- ]|direct )?push(?:es)?",
    "force-push": rf"{DETERMINERS}force[- ]?push(?:es)?",
    "amend": r"amends?",
    "rebase": rf"{DETERMINERS}rebases?",
    "stash": rf"{DETERMINERS}stash(?:es)?",
    "history": r"(?:the )?(?:git |commit )?history|(?:any |the )?commits",
    "shared-history": (
        r"(?:the |any )?(?:published|shared|pushed|remote|public)(?: or \w+)? (?:git )?(?:history|commits)"
    ),
    "branch": rf"{DETERMINERS}(?:different |other |separate )?branch(?:es)?",
    "tag": rf"{DETERMINERS}(?:(?<=git )|release |version |(?=tags (?:or|and) (?:publish|release|push)))tags?",
    "pr": rf"{DETERMINERS}(?:own |draft )?(?:prs?|mrs?|(?:pull|merge)[- ]requests?)(?: #?\d+)?",
    "dependency": (
        rf"{DETERMINERS}(?:(?:other|external|third[- ]party|3rd[- ]party|npm|python|pip|go|js),? ){{0,2}}"
        r"(?:dependenc(?:y|ies)|deps?|packages?|librar(?:y|ies)|libs|crates|gems)"
    ),
    "hooks": rf"{DETERMINERS}(?:(?:pre-?)?(?:commit|push) |husky )?hooks?|(?:the )?pre-?commit(?: checks)?",
    "migration": rf"{DETERMINERS}(?:(?:db|database|schema|alembic|prisma|django|pending) )?migrations?",
    "database": r"the (?:db|database)",
    "deployment": rf"{DETERMINERS}(?:prod(?:uction)? )?deploy(?:ment)?s?",
    "release": rf"{DETERMINERS}releases?",
    "package": r"(?:the|this|a|any|a new) (?:package|crate|gem|release|version|image)s?|packages|releases",
    "server": rf"{DETERMINERS}(?:local )?(?:dev|development) servers?",
    "project": r"the (?:app|project|site|service)",
    "git": r"(?:any )?git(?: (?:write )?(?:commands?|operations?|actions?|ops))?(?! [\w-])",
    "manager": rf"(?:plain |bare |raw )?`?(?:{_MANAGER})3?`?(?: commands?)?(?![\w/-]*[.-]\w)",
}
# What a gate can require, or a rule forbid to run.
CHECKS = {
    TESTS: r"(?:(?:unit|full|whole|entire|existing) )*(?:test suites?|tests?|suite)",
    LINTER: r"lint(?:ers?|ing|s)?(?: checks?)?",
    TYPE_CHECK: r"type[- ]?check(?:s|er|ing)?",
    FORMATTER: r"format(?:ters?|ting)?",
    BUILD: r"builds?(?: commands?)?",
}

_GIT = (Act.COMMIT, Act.PUSH, Act.STAGE, Act.STASH, Act.REBASE, Act.MERGE)
_HISTORY = (Act.AMEND, Act.REBASE, Act.FORCE_PUSH)
# Verb class, then the kinds of its object ("" for none), then the actions.
SENSES: tuple[tuple[str, tuple[str, ...], tuple[str, ...]], ...] = (
    ("change", ("path", "tests", "rest", "everything", "code"), (Act.EDIT,)),
    ("hand-edit", ("path",), (Act.EDIT,)),
    ("make-changes", ("",), (Act.EDIT,)),
    ("implement", ("everything", "work", ""), (Act.EDIT,)),
    ("write", ("code",), (Act.EDIT,)),
    ("rework", ("path", "tests"), (REWORK,)),
    ("write", ("tests",), (REWORK,)),
    ("delete", ("path",), (DELETE,)),
    ("read", ("path",), (READ,)),
    ("commit", ("file", "work", ""), (Act.COMMIT,)),
    ("push", ("named-branch", "work", ""), (Act.PUSH,)),
    ("force-push", ("named-branch", "work", ""), (Act.FORCE_PUSH,)),
    ("amend", ("last-commit", "work", ""), (Act.AMEND,)),
    ("rebase", ("named-branch", "last-commit", "work", ""), (Act.REBASE,)),
    ("rewrite", ("history",), _HISTORY),
    ("rewrite", ("shared-history",), (Act.FORCE_PUSH,)),
    ("merge", ("pr",), (Act.MERGE_PR,)),
    ("merge", ("work", ""), (Act.MERGE, Act.MERGE_PR)),
    ("stash", ("work", ""), (Act.STASH,)),
    ("add", ("all",), (Act.STAGE_ALL,)),
    ("stage", ("all",), (Act.STAGE_ALL,)),
    ("stage", ("file", "work", ""), (Act.STAGE,)),
    ("tag", ("release", "anything", ""), (Act.TAG,)),
    ("switch", ("branch",), (Act.SWITCH_BRANCH,)),
    ("work", ("",), (Act.COMMIT,)),  # only with a branch
    ("create", ("commit",), (Act.COMMIT,)),
    ("create", ("branch",), (Act.CREATE_BRANCH,)),
    ("create", ("tag",), (Act.TAG,)),
    ("create", ("pr",), (Act.OPEN_PR,)),
    ("create", ("release",), (Act.PUBLISH,)),
    ("depend", ("dependency",), (Act.ADD_DEPENDENCY,)),
    ("install", ("anything",), (Act.ADD_DEPENDENCY,)),
    ("do", ("anything",), (Act.EDIT,)),
    ("skip", ("hooks",), (Act.SKIP_HOOKS,)),
    *(
        (verb, (kind,), actions)
        for verb in ("run", "use")
        for kind, actions in {
            "command": (Act.RUN,),
            "manager": (Act.USE_MANAGER,),
            "git": _GIT,
            "force-push": (Act.FORCE_PUSH,),
            "amend": (Act.AMEND,),
            "rebase": (Act.REBASE,),
            "stash": (Act.STASH,),
        }.items()
    ),
    ("run", ("push",), (Act.PUSH,)),
    ("run", ("migration",), (Act.MIGRATE,)),
    ("run", ("deployment",), (Act.DEPLOY,)),
    ("run", ("check", "script"), (Act.RUN,)),
    ("start", ("server",), (Act.RUN,)),
    ("migrate", ("database",), (Act.MIGRATE,)),
    ("deploy", ("stage", "project", "work", ""), (Act.DEPLOY,)),
    ("publish", ("package", "work", ""), (Act.PUBLISH,)),
)
# Beside these words, a verb that stands alone tells what a program is to do.
OTHER_SENSES: dict[str, str] = {
    Act.COMMIT: r"flush|transaction",
    Act.PUSH: r"router\.|the (?:queue|stack|array) is",
    Act.MERGE: r"object|dict|array",
    Act.PUBLISH: r"as (?:a )?draft",
}
# Nouns that name an action alone: "no commits", "force pushes are forbidden".
NOMINAL = {
    "command": (Act.RUN,),
    "manager": (Act.USE_MANAGER,),
    "force-push": (Act.FORCE_PUSH,),
    "commit": (Act.COMMIT,),
    "push": (Act.PUSH,),
    "amend": (Act.AMEND,),
    "rebase": (Act.REBASE,),
    "pr": (Act.OPEN_PR,),
    "dependency": (Act.ADD_DEPENDENCY,),
    "deployment": (Act.DEPLOY,),
    "git": _GIT,
}

PROGRAMS = (
    rf"(?:git|gh|npx|{_MANAGER}|pip3|python3?|node|docker(?:-compose)?|kubectl|helm|terraform|cargo|prisma"
    r"|alembic|rails|rake|pytest|ruff|mypy|tox|eslint|prettier|tsc|jest|vitest|sudo|rm|pkill|killall|mise"
    r"|vercel|wrangler|supabase|aws|gcloud|dotnet|mvn|composer|flutter|xcodebuild|pre-commit)"
)
EVERYDAY_PROGRAMS = r"(?:make|go|just|task)"  # commands only in code marks, or in these forms after "run"
EVERYDAY_COMMANDS = r"(?-i:make(?! sure| changes)|go(?= (?:test|vet|build|fmt|mod|run|generate)))"
# What may follow a program outside code marks. Any other word may begin the rest of the sentence.
SUBCOMMAND = (
    r"(?:(?:(?<=make )|(?<= run ))[a-z][\w:-]*|\w+:[\w:-]+|i|ci|install|uninstall|add|remove|update|upgrade"
    r"|test|build|lint|check|vet|fmt|format|dev|start|serve|clean|reset|prune|apply|destroy|delete|deploy"
    r"|publish|push|pull|fetch|commit|amend|rebase|merge|stash|checkout|switch|restore|revert|tag"
    r"|cherry-pick|worktree|config|create|up|down|migrate|generate|clippy|sync|init|rm)(?![\w-])"
)
GIT_VERBS = (
    r"(?:(?:reset|clean|checkout|branch|push|commit)(?= --?[a-z]))"  # which people write without the `git`
)
DEV_SERVERS = ("npm run dev", "pnpm dev", "yarn dev", "bun dev", "next dev")
# Commands that stand for an action in all its spellings.
COMMANDS = {
    r"git commit(?: -a?m?)?": Act.COMMIT,
    r"git push(?: origin)?": Act.PUSH,
    r"(?:git )?push(?: origin)? (?:-f|--force(?:-with-lease)?)|--force-with-lease": Act.FORCE_PUSH,
    r"(?:(?:git )?commit |git )?(?:--)?amend": Act.AMEND,
    r"git rebase": Act.REBASE,
    r"git merge": Act.MERGE,
    r"git stash": Act.STASH,
    r"git add": Act.STAGE,
    r"git add (?:-A|--all|\.|\*)(?: \.)?": Act.STAGE_ALL,
    r"git tag": Act.TAG,
    r"gh pr create": Act.OPEN_PR,
    r"gh pr merge": Act.MERGE_PR,
    r"(?:git (?:commit|push) )?--no-verify|HUSKY=0": Act.SKIP_HOOKS,
}


def ends_in_a_verb(words: str) -> bool:
    """As "the script commit" does, but not "broken code"."""
    return bool(rx(rf" (?!code|file|log|patch|fix|release|tag|work){verb()}$").search(words))


@cache
def verb(kind: str = "", passive: bool = False) -> str:
    """A pattern for the verbs of one class, or of all, in their plain and -ing forms, or as participles."""
    phrases = {each for name, listed in VERBS.items() if kind in ("", name) for each in listed.split(", ")}
    spelt = []
    for phrase in sorted(phrases, key=lambda each: (-len(each), each)):
        found = rx(r"((?:\[- \]\?|\[- \]|[\w?|-])+)(.*)").fullmatch(phrase)
        assert found
        spelt.append(f"(?:{'|'.join(_forms(word, passive) for word in found[1].split('|'))}){found[2]}")
    return (
        rf"(?:{'|'.join(spelt)})(?![\w-]|\.\w|/(?!(?:commit|push|edit|modif|delet|amend|rebas|merg"
        r"|deploy|publish)))"
    )


def _forms(word: str, passive: bool) -> str:
    if passive and word in _IRREGULAR:
        return _IRREGULAR[word]
    if word.endswith("e"):
        return f"{word}d" if passive else f"{word[:-1]}(?:e|ing)"
    if passive:
        return f"{word[:-1]}ied" if rx(r"[^aeou]y$").search(word) else f"{word}{word[-1]}?ed"
    return f"{word}(?:{word[-1]}?ing)?"


@lru_cache(maxsize=512)
def classes(words: str, passive: bool = False) -> frozenset[str]:
    return frozenset(kind for kind in VERBS if rx(verb(kind, passive)).fullmatch(words))


def writes() -> str:
    """A pattern for any verb that asks for a change."""
    return (
        f"(?:{'|'.join(map(verb, ('change', 'rework', 'write', 'delete')))}|make|apply|do|swap|drop|extract)"
    )
