"""Programs that a line of data describes. To add one, add a line to `PROGRAMS`."""

from __future__ import annotations

from collections.abc import Sequence

from controlplane.analysis.process import Process
from controlplane.analysis.programs.description import Program, apply

_PYTHON = ".py .pyi"
_SCRIPT = ".js .jsx .mjs .cjs .ts .tsx .vue"
_WEB = f"{_SCRIPT} .json .css .scss .less .html .md .mdx .yaml .yml .graphql"
_CHECKS = "check diff"
_OUTPUT = Program("read...", outputs="o output")

# Names are separated by commas, and may end with a subcommand.
PROGRAMS = {
    # Readers
    "less, more, bat, batcat, nl, od, hexdump, strings, join, column, fold, fmt, expand, "
    "unexpand, pr, md5, b2sum, cksum, sum, base32, "
    "csvlook, csvcut, csvstat, xsv, zless, zgrep, look, open, xdg-open, code, nano, emacs": Program(
        "read..."
    ),
    "colordiff, sdiff, ag, ack": Program("tree...", valued="x X I U C exclude label"),
    "df, file, cal, ps, pgrep, kill, tput, clear, type, expr, bc, getconf, lsof, uptime": Program(),
    # Output named by an operand
    "fallocate": Program("write...", valued="l o length offset"),
    "mkfile": Program("skip write..."),
    "xxd": Program("read write", valued="c g l s o n cols len"),
    "dos2unix, unix2dos, mac2unix": Program("edit...", valued="c", unless="i info n newfile"),
    "recode": Program("skip edit..."),
    "strip, optipng, jpegoptim, oxipng": Program("edit...", outputs="o out", unless="o out"),
    "mogrify": Program("edit...", long_dash=True, valued="resize format quality path", unless="path format"),
    "convert, magick": Program("read... write", long_dash=True),
    "ffmpeg": Program("skip... write", long_dash=True, inputs="i", unless="n"),
    "pdftotext, pdfunite, qpdf": Program("read... write"),
    "ar": Program("skip write read..."),
    # Output named by an option
    "iconv": Program("read...", valued="f t from-code to-code", outputs="o output"),
    "pandoc, gpg, age, dot, nasm, as, ld, cc, gcc, g++, c++, clang, clang++, rustc, swiftc, xsltproc, tsort, "
    "uudecode, lzip, terser, uglifyjs, yt-dlp, gdown, http, https": _OUTPUT,
    "tree, go build": Program(outputs="o"),
    "xmllint": Program("read...", long_dash=True, outputs="o output"),
    "openssl": Program(long_dash=True, inputs="in inkey", outputs="out keyout"),
    "ssh-keygen": Program(valued="t b C N P", outputs="f", unless="l y F e B"),
    "pg_dump, pg_dumpall": Program(valued="d h p U F t n", outputs="f file"),
    "mysqldump": Program(outputs="r result-file"),
    "mongoexport": Program(outputs="o out"),
    "esbuild": Program("read...", outputs="outfile"),
    "pytest, py.test": Program(outputs="junitxml junit-xml log-file report-log", removes="basetemp"),
    "coverage xml, coverage json, pip-compile": Program(outputs="o output-file"),
    "aws s3 cp, gsutil cp, rclone copyto": Program("tree write", unless="dryrun dry-run"),
    # In place, with an option
    "yq": Program("skip edit...", when="i inplace in-place"),
    "mlr": Program("edit...", when="I"),
    "sops": Program("edit...", when="i in-place", outputs="output"),
    # Formatters and fixers
    "black, pyink": Program(
        "edit...",
        valued="l t c line-length target-version config exclude extend-exclude",
        unless=_CHECKS,
        endings=_PYTHON,
    ),
    "isort": Program(
        "edit...", valued="l profile skip", unless=f"{_CHECKS} c check-only d stdout", endings=_PYTHON
    ),
    "ruff format": Program(
        "edit...", valued="config exclude line-length", unless=_CHECKS, endings=_PYTHON, default="."
    ),
    "ruff check, ruff": Program(
        "edit...",
        valued="config exclude select ignore extend-select",
        outputs="o output-file",
        when="fix fix-only add-noqa",
        unless="diff no-fix",
        endings=_PYTHON,
        default=".",
    ),
    "autopep8, yapf, autoflake, docformatter": Program("edit...", when="i in-place", endings=_PYTHON),
    "pyupgrade": Program("edit..."),
    "prettier": Program("edit...", valued="config ignore-path parser", when="w write", endings=_WEB),
    "eslint": Program(
        "edit...",
        valued="c f config ext format",
        outputs="o output-file",
        when="fix",
        endings=_SCRIPT,
        default=".",
    ),
    "standard, oxlint": Program("edit...", when="fix", endings=_SCRIPT, default="."),
    "stylelint": Program("edit...", when="fix", endings=".css .scss .less"),
    "biome format, biome check, biome lint": Program(
        "edit...", when="write fix apply", endings=f"{_SCRIPT} .json .css", default="."
    ),
    "deno fmt, dprint fmt": Program("edit...", unless="check", endings=f"{_SCRIPT} .json .md", default="."),
    "markdownlint, markdownlint-cli2": Program("edit...", valued="c config", when="f fix", endings=".md"),
    "mdformat": Program("edit...", valued="wrap", unless="check", endings=".md"),
    "sqlfluff fix, sqlfluff format": Program(
        "edit...", valued="d dialect config", endings=".sql", default="."
    ),
    "sqlfmt": Program("edit...", unless=_CHECKS, endings=".sql"),
    "pg_format": Program("edit...", outputs="o output", when="i inplace"),
    "gofmt, goimports, gofumpt": Program("edit...", valued="r", when="w", endings=".go"),
    "go fmt": Program("edit...", unless="n", endings=".go", default="."),
    "rustfmt": Program("edit...", valued="edition config", unless="check"),
    "cargo fmt": Program("edit...", valued="p package", unless="check", endings=".rs", default="."),
    "cargo clippy": Program("edit...", valued="p package", when="fix", endings=".rs", default="."),
    "clang-format": Program("edit...", long_dash=True, when="i", unless="n dry-run"),
    "shfmt": Program("edit...", valued="i", when="w write", endings=".sh .bash"),
    "terraform fmt, tofu fmt": Program(
        "edit...", long_dash=True, unless="check", endings=".tf .tfvars", default="."
    ),
    "rubocop": Program("edit...", when="a A x autocorrect autocorrect-all", endings=".rb", default="."),
    "taplo fmt, taplo format": Program("edit...", unless=_CHECKS, endings=".toml", default="."),
    "yamlfmt": Program("edit...", long_dash=True, unless="lint dry", endings=".yaml .yml"),
    "codespell, typos": Program(
        "edit...", when="w write-changes", endings=f"{_WEB} {_PYTHON} .sql .txt", default="."
    ),
}

_BY_NAME = {name: program for names, program in PROGRAMS.items() for name in names.split(", ")}
NAMES = frozenset(name.split()[0] for name in _BY_NAME)


def find(argv: Sequence[str]) -> tuple[Program | None, int]:
    """A command's description, and how many of its words name the program."""
    named = ((_BY_NAME.get(" ".join(argv[:count])), count) for count in (3, 2, 1) if count <= len(argv))
    return next((pair for pair in named if pair[0]), (None, 0))


def described(p: Process) -> None:
    program, count = find([p.name, *p.args])
    if program:
        apply(p, program, p.args[count - 1 :])
    if not program or program.outputs:  # it may have made more than it was asked for by name
        p.not_understood()
