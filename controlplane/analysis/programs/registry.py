"""Every program that needs a function of its own. Those that a line of data describes are in `catalogue`."""

from __future__ import annotations

import re
import time
from collections.abc import Callable
from importlib import import_module

from controlplane.analysis.effects import Invocation, UnreadableError
from controlplane.analysis.process import Process
from controlplane.analysis.programs import manifests, places
from controlplane.analysis.values import UNKNOWN, known

# "module.function": the names of its programs. A module is imported when one of them first runs.
HANDLERS = {
    "programs.files.rm": "rm",
    "programs.files.rmdir": "rmdir",
    "programs.files.discard": "unlink rimraf trash trash-put del-cli srm",
    "programs.files.shred": "shred",
    "programs.files.mkdir": "mkdir",
    "programs.files.touch": "touch",
    "programs.files.truncate": "truncate",
    "programs.files.mktemp": "mktemp",
    "programs.files.tee": "tee sponge",
    "programs.files.dd": "dd",
    "programs.files.split": "split csplit",
    "programs.files.rename": "rename prename",
    "programs.files.quiet": "chmod chown chgrp sleep sync",
    "programs.copying.cp": "cp",
    "programs.copying.mv": "mv",
    "programs.copying.ln": "ln link",
    "programs.copying.install": "install",
    "programs.copying.ditto": "ditto",
    "programs.macos.sips": "sips",
    "programs.macos.plutil": "plutil",
    "programs.macos.plist_buddy": "PlistBuddy",
    "programs.macos.defaults": "defaults",
    "programs.macos.textutil": "textutil",
    "programs.rsync.rsync": "rsync",
    "programs.rsync.scp": "scp",
    "programs.printing.echo": "echo print",
    "programs.printing.printf": "printf",
    "programs.printing.ls": "ls",
    "programs.printing.du": "du",
    "programs.printing.stat": "stat",
    "programs.printing.dirname": "dirname",
    "programs.printing.basename": "basename",
    "programs.printing.realpath": "realpath readlink",
    "programs.printing.date": "date",
    "programs.printing.seq": "seq",
    "programs.printing.printenv": "printenv",
    "programs.printing.which": "which",
    "programs.printing.yes": "yes",
    "programs.printing.identity": "whoami hostname uname id nproc uuidgen",
    "programs.filters.cat": "cat tac",
    "programs.filters.head": "head tail",
    "programs.filters.sort": "sort",
    "programs.filters.uniq": "uniq",
    "programs.filters.cut": "cut",
    "programs.filters.tr": "tr",
    "programs.filters.wc": "wc",
    "programs.filters.checksum": "md5sum sha1sum sha256sum sha512sum shasum",
    "programs.filters.compare": "diff cmp",
    "programs.filters.comm": "comm",
    "programs.filters.paste": "paste",
    "programs.filters.rev": "rev",
    "programs.filters.shuf": "shuf",
    "programs.filters.base64": "base64",
    "programs.filters.jq": "jq",
    "programs.grep.grep": "grep egrep fgrep rg",
    "programs.sed.sed": "sed",
    "programs.awk.awk": "awk gawk mawk nawk",
    "programs.editors.ed": "ed ex vi vim nvim",
    "programs.editors.sd": "sd",
    "programs.find.find": "find",
    "programs.find.fd": "fd fdfind",
    "programs.archives.tar": "tar bsdtar",
    "programs.archives.unzip": "unzip",
    "programs.archives.zip_": "zip",
    "programs.archives.seven_zip": "7z 7za 7zz",
    "programs.compressors.compress": "gzip gunzip pigz bzip2 bunzip2 xz unxz lzma zstd unzstd lz4 brotli "
    "zcat gzcat bzcat xzcat zstdcat",
    "programs.patching.patch": "patch",
    "programs.patching.apply_patch": "apply_patch applypatch",
    "programs.downloads.curl": "curl",
    "programs.downloads.wget": "wget",
    "programs.databases.sqlite": "sqlite3 sqlite duckdb",
    "programs.databases.server_client": "psql mysql mariadb",
    "programs.databases.administer": "createdb dropdb mysqladmin mariadb-admin",
    "programs.databases.redis": "redis-cli valkey-cli keydb-cli",
    "programs.databases.mongo": "mongosh mongo",
    "programs.databases.php": "php",
    "programs.git.dispatch.git": "git",
    "programs.shells.shell": "sh bash zsh dash ksh ash mksh",
    "programs.wrappers.wrapper": "sudo doas nice nohup timeout time stdbuf ionice setsid chronic caffeinate "
    "busybox taskset chrt unbuffer xvfb-run strace shx dotenv env-cmd sshpass rtk corepack arch xcrun "
    "sandbox-exec taskpolicy lockf",
    "programs.wrappers.after_dashes": "op doppler infisical aws-vault dotenvx",
    "programs.wrappers.env": "env cross-env",
    "programs.wrappers.command_option": "flock su script",
    "programs.wrappers.watch": "watch",
    "programs.wrappers.tmux": "tmux",
    "programs.wrappers.runner": "uv uvx poetry pipenv pipx pdm hatch rye pixi conda mamba micromamba bundle "
    "mise direnv",
    "programs.remote.docker": "docker podman nerdctl docker-compose podman-compose",
    "programs.remote.kubectl": "kubectl oc",
    "programs.remote.ssh": "ssh",
    "programs.remote.hosted": "heroku fly flyctl gcloud railway adb ansible",
    "programs.xargs.xargs": "xargs",
    "programs.xargs.parallel": "parallel",
    "programs.make.make": "make",
    "programs.packages.package_manager": "npm pnpm yarn bun",
    "programs.packages.npx": "npx bunx pnpx",
    "programs.packages.run_all": "npm-run-all run-s run-p concurrently",
    "shell.conditions.test": "test [",
    "code.python.launcher.python": "python pypy",
    "code.node.launcher.node": "node nodejs tsx ts-node",
    "code.oneliners.perl": "perl",
    "code.oneliners.ruby": "ruby",
}

_HANDLER_OF = {name: handler for handler, names in HANDLERS.items() for name in names.split()}
# On this machine these are in no table of hazards, whose import a verdict without a worker would pay for.
_ONLY_FILES = tuple(
    f"programs.{name}"
    for name in ["printing", "filters", "grep", "sed", "find", "git", "copying", "files.rm", "files.mkdir"]
)
# Homebrew's GNU tools, and interpreters with a version in their name.
_SPELLING = re.compile(
    r"g(rm|mv|cp|ln|sed|tar|find|xargs|make|grep|timeout|shred|truncate|install|split|env|dd|tee|unlink)"
    r"|(python|pypy)[\d.]+"
)


def launch(p: Process) -> None:
    """A program whose handler fails is from there on an unknown one."""
    p.inquiry.seconds_left()
    began = time.monotonic()
    try:
        if p.inquiry.circumstances.acts:
            from controlplane.analysis.deeds import noticing

            noticing.launched(p, _launch)
        else:
            _launch(p)
    except Exception as error:
        code = error.code if isinstance(error, UnreadableError) else ""
        p.inquiry.get_past(error, f"{' '.join(p.argv)}\n{code}", p.cwd, began)
        p.output, p.status = None, None
        p.not_understood()


def _launch(p: Process) -> None:
    if p.name not in ("echo", "printf") and not known(*p.argv):
        p.inquiry.doubtful = True
    announce(p)
    only_files = _HANDLER_OF.get(p.name, "").startswith(_ONLY_FILES) and "-exec" not in p.args
    if p.inquiry.machine or p.inquiry.notes or not only_files:
        from controlplane.analysis.hazards import inspection

        inspection.inspect(p, is_known=_is_known(p.name))
    if p.inquiry.machine and p.name == "git":  # it could only ask this machine's repositories
        return
    if "/" in p.argv[0] and not p.argv[0].startswith(("/usr/bin/", "/bin/")) and _is_script(p):
        return
    if spelled := _SPELLING.fullmatch(p.name):
        p.name = spelled[1] or spelled[2]
    if p.args in (["--help"], ["--version"]) and p.name not in ("echo", "printf"):
        return
    _handler(_HANDLER_OF.get(p.name, "programs.catalogue.described"))(p)
    manifests.rewrite(p)
    if p.heard and p.printed() == UNKNOWN and (place := places.printed(" ".join([p.name, *p.args]))):
        p.output = [place]


def announce(p: Process) -> None:
    argv = tuple(word.replace(UNKNOWN, "\0") for word in (p.name, *p.args))
    p.inquiry.report(Invocation(argv, p.folder()))


def _is_script(p: Process) -> bool:
    # An installed program is known by its name, even where it happens to be a script.
    if re.search(r"(^/.*|venv|/)/?\.?s?bin/[^/]+$", p.argv[0]) and _is_known(p.name):
        return False
    return bool(_handler("programs.shells.script")(p))


def _is_known(name: str) -> bool:
    from controlplane.analysis.programs.catalogue import NAMES

    return name in _HANDLER_OF or name in NAMES or _SPELLING.fullmatch(name) is not None


def _handler(name: str) -> Callable[[Process], object]:
    module, _, function = name.rpartition(".")
    found: Callable[[Process], object] = getattr(import_module(f"controlplane.analysis.{module}"), function)
    return found
