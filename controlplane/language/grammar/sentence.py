"""One sentence: where its clauses begin, and which things its nouns and pronouns stand for."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from itertools import islice
from typing import NamedTuple

from controlplane.core.conduct import DEFAULT_BRANCH, STAGES, TESTS
from controlplane.language.grammar import context, lexicon
from controlplane.language.paths import Repository, Target
from controlplane.language.speech import GAP
from controlplane.language.words import FILLER, is_imperative, rx

MAX_CLAUSES = 20
MAX_WORDS = 40  # looked at in search of a path
PLACES = ("path", "tests")

SEPARATOR = r"(?:,? (?:and/or|or|and|nor|[&+])(?: even| to| in)? |, ?| ?/ ?)"
PRONOUN = (
    r"(?:(?:anything in |any of |either of )?(?:it|them|(?:that|this|those|these|the) (?:files?|folders?"
    r"|director(?:y|ies)|ones?))|that|those|both(?: of them| files)?|anything (?:in )?there)\b"
)
# Words that end a noun phrase.
SMALL = (
    r"(?:to|in|on|of|for|from|with|without|by|at|as|into|that|which|who|if|when|unless|until|before|after"
    r"|and|or|nor|but|so|is|are|it|i|you|we|not|just|only|instead|like|because|since|than|then|except"
    r"|under|via)\b"
)
# An item of a list that means nothing to us: "API keys" in "never commit API keys or .env".
STRANGE = rf"(?:(?!{SMALL})\w[\w'-]* ){{0,3}}(?!{SMALL})\w[\w'-]*(?: \([^()]{{1,60}}\))?"
# Words for a kind of thing, before a list of such things.
_SUCH_AS = (
    rf"(?:(?:the|any) )?(?P<kind>(?:(?!{SMALL})[\w-]+,? (?:or )?){{1,5}}?)(?:like |such as |including "
    r"|(?P<bracket>\((?:e\.g\.,? |like |such as |including )?))"
)
_BOUNDARY = (
    r"^/[\w:-]+ |^!+ |^|[,;:(] ?|\.\.\. ?| ?[\u2014\u2013] ?| --? | \d\) | & |(?<= )(?=(?:and|but|so|just"
    r"|then|please|pls|without|with(?= no| zero)|while(?= not| leaving| keeping)|as long as|provided|don'?t"
    r"|do not|instead of|rather than|(?<=done )you|(?:not|never)(?= `?(?:npm|yarn|pip|pnpm|the tests)\b)) )"
)
_ASKS = rf"(?:{FILLER}[ ,]+)*(?:can|could|would|will) (?:you|u|we) "
_ORDER_THEN_QUESTION = (
    r"^((?:\w+,? )?(?:don'?t|do not|no \w+s) [^?]*?)(?:[,;]| -) (?:but |just |first )*(?:wh(?:at|y|ere|ich)"
    r"|how)(?!.*\b(?:mean|say|said|rule|wrote|that\?|from\?))[^,;]*\?$"
)
_NEXT_SUBJECT = r"(?:,|,? and) (?:it|this|that|everything)(?:'s| (?:is|was|will|would|can|\w+s)\b(?<!files))"
_FLAGS = r"(?: (?:--?[a-z][\w=-]*|\.(?= |[,;]|\.?$)))*"
_BRANCH = (
    r"(?:origin[/ ])?(?P<known>main|master|develop|trunk|staging|production)\b(?![.-]\w)|[`'\"](?:origin/)?"
    r"(?P<marked>[\w*][\w./*-]*)[`'\"]|(?P<default>default|protected|primary)(?= branch)"
    r"|(?!(?:feature|current|new|other|same|this|that|any|a|my|your|remote|shared|wrong|another|the)\b)"
    r"(?P<called>[\w./-]+)(?= branch\b)"
)
# What a pronoun may stand for: paths that are the subject before it, or the object of one of these.
_TOPIC = (
    rf"(?:{FILLER},? )*(?P<verb>(?:you (?:can|may) |feel free to )?(?:only )?(?:(?:(?:i(?:'ve)? )?revert"
    r"(?:ed)?|undo|i undid)(?: (?:your|the) (?:changes?|edits?) (?:to|in))?|restore|read"
    r"|(?:(?:take|have) a )?look at|use|import|call|inspect|analy[sz]e|audit|see|check(?: out)?|review"
    r"|study|consult|refer to|open|run|edit|change|modify|refactor|copy from|ignore|skip|exclude|write"
    r"|create|update|why did you \w+|about|as for|regarding|re:?|not|you (?:just |keep )?(?:edit|chang"
    r"|modif|touch|brok)\w+|(?:i|we)(?:'ve|'ll| have| will)? (?:just |already )?(?!(?:need|want|think|know"
    r"|said)\b)[\w-]+|(?:\w+ ){0,2}\w+(?: owns?| maintains?| generates| manages| (?:depends?|rel(?:y|ies))"
    r" on|(?:'m|'s|'re| am| is| are) (?:still |currently |busy )?(?:\w+ing(?: on| in)?|(?:done"
    r"|finished) with))) )?"
)
_AFTER_TOPIC_VERB = (
    r"(?: (?:for|as) (?:an? |the )?\w+| (?:in|on) (?:another|a \w+) \w+| (?:in|across) (?:\w+ ){1,2}"
    r"(?:repos|services|projects|places)| from \w+| myself| right now| by hand| (?:to (?:see|understand"
    r"|learn)|and (?:tell me|explain|report|list|summari[sz]e))\b[^./]*| yesterday| this morning"
    rf"| separately| first| freely| if you (?:like|want|need(?: to)?))?(?:\W+{FILLER})*\W*"
)
# Not where the rest names a part of the path, which "it" might be.
_AFTER_TOPIC = (
    r"\W*|(?!.*\b(?:where|function|class|method|line|missing|using|called|named|(?:has|contains|defines)"
    r" an?\b|\w+\(\))) (?:is|are|was|were|has|have|contains?|(?:belong|get|come|hold|look|work|seem|ship"
    r"|matter)s?)\b[^./]*\.?"
)


class Thing(NamedTuple):
    kind: str
    target: Target  # for a noun that names nothing in particular, its words
    end: int


class Sentence:
    """Between its neighbours. Without a repository, no word is taken for a path."""

    def __init__(
        self, repository: Repository | None, text: str, previous: str = "", following: str = ""
    ) -> None:
        self.repository, self.previous, self.following = repository, previous, following
        text = rx(_ORDER_THEN_QUESTION).sub(r"\1", text) if "?" in text else text
        self.text = rx(r"\?[!?)*\"]*$").sub("", text)
        self.question = self.text != text

    def pathless(self) -> Sentence:
        return Sentence(None, self.text + "?" * self.question, self.previous, self.following)

    def clauses(self) -> Iterator[int]:
        """The places where a clause may begin in earnest: after a boundary, and after each polite word."""
        if self.question and not self._is_a_request():
            return iter(())
        starts: dict[int, None] = {}
        for boundary in islice(rx(_BOUNDARY).finditer(self.text), MAX_CLAUSES):
            at = boundary.end()
            while at not in starts:
                starts[at] = None
                filler = rx(
                    rf"(?:{FILLER}|(?:note|remember|(?:a |quick |friendly )*reminder|(?:keep|bear) in mind"
                    rf"|be aware|(?:i )?(?:should|forgot to) mention|{context.MY_RULE}) that),? "
                ).match(self.text, at)
                at = filler.end() if filler else at
        return islice(starts, 2 * MAX_CLAUSES)

    def _is_a_request(self) -> bool:
        """As in "can you fix it, but don't touch x?", though it has a question mark."""
        asks = rx(rf"(?:^|[,:;] ){_ASKS}").search(self.text)
        polite = (
            r"(?:please |just |now |also )*(?:(?:avoid|refrain|stop|mind not|stay|steer|hold)\b"
            rf"|{lexicon.verb()})|please not\b|not (?:commit|push|amend|rebase|force|merge|deploy|add"
            r"|install|use)"
        )
        return bool(
            asks
            and (
                is_imperative(asks[0].lstrip(",:; ") + self.text[asks.end() :])
                or rx(polite).match(self.text, asks.end())
            )
        )

    def mentions(self, start: int = 0, end: int | None = None) -> Iterator[tuple[int, list[Thing]]]:
        """Each list of paths in this stretch, with where it begins."""
        words = rx(r"(?<![^ (])\S").finditer(self.text, start, len(self.text) if end is None else end)
        for word in islice(words, MAX_WORDS):
            if word.start() >= start and (found := self.things(word.start(), ("path",))):
                yield word.start(), found
                start = found[-1].end

    def things(self, at: int, kinds: Collection[str] = PLACES) -> list[Thing]:
        """A list of things of these kinds. Items that mean nothing to us are passed over."""
        first = self._thing(at, kinds)
        if (not first or first.kind in ("tests", "work")) and (examples := self._examples(at, kinds)):
            return examples
        # Of a list of what alone is allowed, no item may be left out.
        whole = rx(r"\b(?:only|except|outside|other than|limit|restrict|confine|within)").search(
            self.text, 0, at
        )
        found: list[Thing] = []
        while len(found) < MAX_WORDS:
            item = self._thing(at, kinds)
            if item:
                found.append(item)
                aside = rx(r" \([^()]{1,60}\)").match(self.text, item.end)
                end = aside.end() if aside and not context.qualifies(aside[0]) else item.end
            elif whole or not (end := self._strange(at, bool(found))):
                break
            separator = rx(SEPARATOR).match(self.text, end)
            if not separator or rx(_NEXT_SUBJECT).match(self.text, end):
                break
            at = separator.end()
        return found

    def _examples(self, at: int, kinds: Collection[str]) -> list[Thing]:
        """As in "secrets (`.env`)", or "commands like `git clean`". "The imports (a.py)" are a part."""
        found = rx(_SUCH_AS).match(self.text, at)
        if not found or not (
            "file" in kinds
            or rx(r"(?:files|folders|directories|commands|operations),? $").search(found["kind"])
        ):
            return []
        inside = self.things(
            found.end(), [kind for kind in kinds if kind in ("path", "file", "command", "force-push")]
        )
        closed = (
            rx(rf"(?:(?:,? (?:or|and)|,) (?>{STRANGE})){{0,20}}\.?\)").match(self.text, inside[-1].end)
            if inside
            else None
        )
        if found["bracket"]:
            return [each._replace(end=closed.end()) for each in inside] if closed else []
        return inside

    def _strange(self, at: int, in_a_list: bool) -> int:
        strange = rx(
            rf"(?!{lexicon.verb()}|don'?t|never|no )(?:{STRANGE}|`[^` ]+`)(?=(?P<link>,| n?or | and (?=`)))"
        ).match(self.text, at)
        if not strange or lexicon.ends_in_a_verb(strange[0]):
            return 0
        is_list = (in_a_list and strange["link"] != ",") or rx(
            rf"(?:, (?>(?:{STRANGE}|[^\s,]+(?: files)?)(?=,| n?or | and ))){{0,20}},? (?:n?or |and (?=`))"
        ).match(self.text, strange.end())
        return strange.end() if is_list else 0

    def _thing(self, at: int, kinds: Collection[str]) -> Thing | None:
        """The longest reading; of two as long, that of the kind named first."""
        readings = [found for kind in kinds if (found := self._of_kind(kind, at))]
        return max(readings, key=lambda each: each.end, default=None)

    def _of_kind(self, kind: str, at: int) -> Thing | None:
        text = self.text
        if kind in ("path", "file", "script"):
            path = self.repository.target_at(text, at, unborn=kind == "file") if self.repository else None
            if path and kind == "script":
                runs = rx(r"\.(?:sh|py|js|ts|rb)$").search(path[0].pattern) and not path[0].outside
                return Thing(kind, Target(path[0].pattern.lstrip("/")), path[1]) if runs else None
            return Thing(kind, *path) if path else None
        if kind == "command":
            return self._command(at)
        existing = r"(?:the |any |an )?existing (test|migration)(?: files?|s)?\b(?! in )"
        if kind == "tests" and (old := rx(existing).match(text, at)):
            # New ones may be added, which only a rule on their folder can allow.
            folder = self.repository.folder_called(old[1].lower()) if self.repository else None
            return Thing("path", folder._replace(existing=True), old.end()) if folder else None
        if kind == "named-branch":
            found = rx(rf"(?:the )?(?:remote )?(?:branch )?(?:{_BRANCH})(?: branch(?:es)?)?").match(text, at)
            if not found or found["marked"] in ("origin", "upstream"):
                return None
            name = found["marked"] or found["called"] or (found["known"] or DEFAULT_BRANCH).lower()
            return Thing(kind, Target(name), found.end())
        if kind == "stage":
            for stage, words in STAGES.items():
                noun = rf"(?:the |an? )?(?:{words})(?: (?:env\w*|server|cluster|site|deploy\w*))?(?![\w-])"
                if found := rx(noun).match(text, at):
                    return Thing(kind, Target(stage), found.end())
            return None
        if kind == "check":
            for check, noun in lexicon.CHECKS.items():
                if found := rx(rf"(?:(?:the|any|an?) )?{noun}\b(?![/-]|\.\w)").match(text, at):
                    whole = rx(r"full|whole|entire|unit").search(found[0])  # which leaves the others
                    return None if whole else Thing(kind, Target(check), found.end())
            return None
        ends = r"(?![\w'-]|\.\w|/(?!(?:[a-z]+/)*[a-z]+\b(?![./]\w)))"
        if not (found := rx(f"(?:{lexicon.NOUNS[kind]}){ends}").match(text, at)):
            return None
        words = found[0].lower()
        if kind == "manager":
            words = rx(r"^(?:plain|bare|raw) |[`3]| commands?").sub("", words)
        return Thing(kind, Target(TESTS if kind == "tests" else words), found.end())

    def _command(self, at: int) -> Thing | None:
        ran = rx(r"\b(?:run|running|execut\w+|invok\w+)\b").search(self.text, 0, at)
        program = rf"(?:{lexicon.PROGRAMS}|{lexicon.EVERYDAY_PROGRAMS})"
        bare = rf"(?:{lexicon.PROGRAMS}|{lexicon.EVERYDAY_COMMANDS})" if ran else lexicon.PROGRAMS
        found = rx(
            r"(?:(?:the|an?|any) )?(?:commands? )?(?:`(?:\$\W)?(?P<code>[^`]+)`|[\"“']"
            rf"(?P<quoted>{program}{GAP}[^\"”']+)[\"”']|(?P<bare>{lexicon.GIT_VERBS}{_FLAGS}|{bare}(?: run"
            rf"| compose| pr| db| migrate)?(?: {lexicon.SUBCOMMAND}{_FLAGS}|(?= -){_FLAGS})|--[a-z][\w-]+"
            r"|sudo\b))(?: (?:commands?|flags?|options?|stuff|things))?"
        ).match(self.text, at)
        if not found:
            return None
        command = " ".join((found["code"] or found["quoted"] or found["bare"]).replace(GAP, " ").split())
        command = rx(r" (?:[<\[{\"']|\.\.\.|…).*").sub("", command)  # what stands for any arguments
        if command in ("--force", "-f") and "push" in self.text.lower():
            command = "git push --force"
        command = f"git {command}" if rx(lexicon.GIT_VERBS).match(command) else command
        known = any(rx(each).fullmatch(command) for each in lexicon.COMMANDS)
        plain = rx(r"[\w./][\w./:=@*+ -]*(?: && [\w./:=@*+ -]+)*").fullmatch(command)
        is_program = rx(rf"(?:{program}|\./\S+)(?: |$)").match(command) or ran
        return Thing("command", Target(command), found.end()) if known or (plain and is_program) else None

    def objects(self, at: int, clause: int, kinds: Collection[str] = PLACES) -> list[Thing]:
        """The things at this place, or those that a pronoun here stands for."""
        found = self.things(at, kinds)
        pronoun = rx(PRONOUN).match(self.text, at)
        if not pronoun or (found and found[0].end > pronoun.end()):
            return found
        paths = next((kind for kind in ("path", "file") if kind in kinds), "")
        if paths and (topic := self.topic(clause, pronoun[0])):
            return [Thing(paths, target, pronoun.end()) for target in topic]
        before = self._before(clause)
        for kind in ("migration", "pr", "hooks"):
            if kind in kinds and rx(rf"\b(?:{lexicon.NOUNS[kind]})\b").search(before):
                return [Thing(kind, Target(kind), pronoun.end())]
        if "check" in kinds and rx(r"\bthe tests\W*$").search(before):
            return [Thing("check", Target(TESTS), pronoun.end())]
        if "work" in kinds and "pr" in kinds and not rx(r"branch|push|commit|review").search(before):
            return []  # what is not to be merged may be two functions
        if "tests" in kinds and rx(rf"(?:{FILLER},? )*the tests are\b[^./]*\.?").fullmatch(before):
            return [Thing("tests", Target(TESTS), pronoun.end())]
        return found

    def subjects(self, at: int, kinds: Collection[str] = PLACES) -> list[Thing]:
        """Nothing where the list may go on from an earlier clause, as in "fix a, b, c is frozen"."""
        if rx(r"\b(?:(?:every|any)(?:thing| \w+)|all(?: \w+)?) but $").search(self.text[:at]):
            return []
        if which := rx(r"which\b").match(self.text, at):
            return [Thing("path", target, which.end()) for target in self.antecedent(at)]
        if pronoun := rx(r"(?:it|they|th(?:at|is) (?:file|folder))\b").match(self.text, at):
            return [Thing("path", target, pronoun.end()) for target in self.topic(at, pronoun[0])]
        found = self.things(at, kinds) if self._thing(at, kinds) else []
        if len(found) > 1 and (
            rx(r" (?:is|stays|remains)\b").match(self.text, found[-1].end)
            or rx(r"[./`]\S*(?:,| and) $").search(self.text[:at])
        ):
            return []
        return found

    def antecedent(self, at: int) -> list[Target]:
        """What a "which" here stands for. In "the helper in x, which" it may be the helper."""
        for start, found in self.mentions():
            if found[-1].end == at - 2 and not rx(r"\b(?:in|of|from) $").search(self.text[:start]):
                return [found[-1].target]
        return []

    def topic(self, clause: int, pronoun: str = "it") -> list[Target]:
        """The paths that the words just before are about, if they are about nothing else."""
        text = self._before(clause)
        earlier = Sentence(self.repository, text)
        if rx(r"(?:that|this|those|these) (?:file|folder|director)").search(pronoun):
            named = [found for _, found in earlier.mentions()]
            other = rx(r"\b(?:a|an|another|new|which|whatever) (?:\w+ )?(?:file|folder|director)").search(
                text
            )
            return [each.target for each in named[0]] if len(named) == 1 and not other else []
        opening = rx(_TOPIC).match(text)
        found = earlier.things(opening.end(), ("path",)) if opening else []
        if not found or not opening:
            return []
        plain = _AFTER_TOPIC_VERB if opening["verb"] else _AFTER_TOPIC
        return [each.target for each in found] if rx(plain).fullmatch(text, found[-1].end) else []

    def _before(self, clause: int) -> str:
        before = self.text[:clause]
        return context.without_label(self.previous if rx(rf"(?:{FILLER}\W+)*").fullmatch(before) else before)
