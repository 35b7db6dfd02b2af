"""Commands that run on another machine or in a container, whose files are not this machine's."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from controlplane.analysis.disk import Disk, Node
from controlplane.analysis.effects import Action, Danger, Effect, Machine
from controlplane.analysis.hazards import disposable
from controlplane.analysis.hazards.entries import report
from controlplane.analysis.options import Options, parse
from controlplane.analysis.overlay import Overlay
from controlplane.analysis.process import Process
from controlplane.analysis.programs import compose
from controlplane.analysis.usage import Call, match
from controlplane.analysis.values import UNKNOWN, known
from controlplane.core.paths import mounted, within

HOME = "/home/remote"
PROJECT = "/app"  # where a service most likely has its copy of the project

_SSH_VALUED = "B b c D E e F I i J L l m O o p Q R S W w"
_DOCKER_VALUED = (
    "H c p context host config log-level file project-name project-directory profile env-file progress ansi"
)
_RUN_VALUED = (
    "e v w u p l h m a env env-file volume mount workdir user publish name network net entrypoint label "
    "platform hostname memory cpus gpus device add-host cap-add cap-drop security-opt tmpfs restart pull "
    "shm-size ulimit volumes-from link index pid ipc userns group-add log-driver expose dns runtime"
)
_DELETERS = re.compile(r"(^|: )(rm|find|shred|rimraf|rsync|truncate|python|node)[^:]*$")
_STORED = re.compile(r".*(\.(db|sqlite3?|sql|dump|rdb|env|pem|key)(\.gz)?|\*)")


class _Elsewhere(Disk):
    """Its files are presumed to exist, but for those in folders of this machine that it mounts."""

    def __init__(self, here: Overlay, mounts: Mapping[str, str]) -> None:
        super().__init__()
        self.here, self.mounts = here, mounts

    def node(self, path: str) -> Node | None:
        if source := mounted(self.mounts, path):
            kind = self.here.kind(self.here.resolve(source))
            return Node(kind, path) if kind else None
        return Node("file" if re.search(r"[^/]\.\w{1,7}$|/\.env$", path) else "folder", path)

    def names(self, folder: str) -> list[str]:
        return self.here.names(source) if (source := mounted(self.mounts, folder)) else []

    def spelling(self, path: str) -> str:
        return os.path.basename(path)

    def text(self, path: str) -> str:
        return self.here.text(source) if (source := mounted(self.mounts, path)) else UNKNOWN


def _run_on(
    p: Process,
    machine: Machine,
    command: str | Sequence[str],
    cwd: str = HOME,
    env: Mapping[str, str] | None = None,
    mounts: Mapping[str, str] | None = None,
) -> list[Effect]:
    """Returns the changes to its files."""
    inquiry, outer = p.inquiry, p.inquiry.machine
    files = Overlay(_Elsewhere(p.files, mounts or {}))
    there = Process(inquiry, p.runners, files, cwd, {"HOME": HOME, **(env or {})}, ["sh"])
    there.stdin, there.via = p.stdin, p.via
    if outer:
        machine.folder, machine.is_disposable = outer.folder, machine.is_disposable or outer.is_disposable
    inquiry.machine = machine
    try:
        with inquiry.stored_script():  # its shell may not be ours
            if isinstance(command, str):
                there.shell(command)
            else:
                there.spawn(command)
    finally:
        inquiry.machine = outer
    return [effect for effect in machine.effects if effect.action is not Action.READ]


def _report_deletions(
    p: Process, machine: Machine, effects: Sequence[Effect], is_kept: Callable[[str], bool] = bool
) -> None:
    """Of whole folders and of stored data. One file more or less is everyday work."""
    for effect in effects:
        if effect.by.endswith("find") and " -empty" in p.inquiry.command:  # any folder there seems empty
            continue
        is_large = effect.tree or _STORED.fullmatch(effect.path)
        if _deletes(effect) and is_large and is_kept(effect.path) and not disposable.is_remade(effect.path):
            if not machine.is_disposable:
                danger = Danger.DELETE_VOLUME if machine.is_container else Danger.DESTROY_INFRASTRUCTURE
                harm = f"delete {effect.path.replace(HOME, '~')} on {machine.name}, which has no copy"
                report(p, danger, harm, subject=effect.by.removeprefix(p.via), within=[machine.thing])
            return


def _deletes(effect: Effect) -> bool:
    return effect.action is Action.DELETE and bool(_DELETERS.search(effect.by))


def _on_host(p: Process, name: str, script: str) -> None:
    p.not_understood()
    machine = Machine(name.rpartition("@")[2], p.folder())
    _report_deletions(p, machine, _run_on(p, machine, script))


def ssh(p: Process) -> None:
    host, *rest = parse(p.args, _SSH_VALUED, stop=True).operands or [""]
    words = parse(rest, _SSH_VALUED, stop=True).operands
    _on_host(p, host, " ".join(words) or "sh")


def hosted(p: Process) -> None:
    """A hosting service's own way into its machines, and Android's into a device."""
    call = Call(p.name, tuple(p.args))
    p.not_understood()
    if (rest := match("heroku run|run:detached", call)) is not None:
        _on_host(p, "Heroku", " ".join(parse(rest, "a r s e app remote size env", stop=True).operands))
    elif match("fly|flyctl|gcloud ... ssh", call) is not None:
        _on_host(p, f"a machine of {p.name}", "".join(call.values("--command", "-C")[-1:]))
    elif (rest := match("adb shell", call)) is not None and not disposable.is_android_emulator(p, call):
        _on_host(p, "the device", " ".join(rest))
    elif match("ansible --args|-a !--check", call) is not None:
        _on_host(p, "Ansible's hosts", call.values("--args", "-a")[-1])
    elif (rest := match("railway run", call)) is not None:
        p.spawn(parse(rest, "s e service environment", stop=True).operands)


def kubectl(p: Process) -> None:
    call = Call(p.name, tuple(p.args))
    p.not_understood()
    _copy_out(p)
    if match("kubectl|oc exec|run", call) is not None and "--" in p.args:
        cut = p.args.index("--")
        is_local = disposable.is_local_cluster(p, Call(p.name, call.args[:cut]))
        machine = Machine("a pod", p.folder(), is_container=True, is_disposable=is_local)
        effects = _run_on(p, machine, p.args[cut + 1 :], PROJECT)
        _report_deletions(p, machine, effects if "exec" in p.args[:cut] else [])


def docker(p: Process) -> None:
    p.not_understood()
    _copy_out(p)
    args, project, files, is_compose = p.args, [], [], p.name.endswith("compose")
    while True:
        options = parse(args, f"{_DOCKER_VALUED} f", stop=True)
        project += options.all("f", "file", "p", "project-name")
        files += options.all("f", "file")
        verb, *args = options.operands or [""]
        is_compose |= verb == "compose"
        if verb not in ("compose", "container"):
            break
    if verb not in ("exec", "run"):
        return
    options = parse(args, _RUN_VALUED, stop=True)
    name, *command = options.operands or [""]
    command = [*options.all("entrypoint")[-1:], *command[command[:1] == ["--"] :]]
    is_fresh = verb == "run" and not is_compose
    machine = Machine(f"the container {name}", p.folder(), is_container=True)
    binds, volumes = _mounts(p, options)
    service = compose.service(p, files, name) if is_compose and known(p.cwd) else compose.Service({}, "")
    machine.binds = {**service.binds, **binds}
    if not is_fresh:
        machine.is_disposable = disposable.says_test([name, *project])
        machine.thing = "" if is_compose else f"{p.name}:{name}"
    elif options.has("name") and not binds and not volumes:
        p.inquiry.made.add(f"{p.name}:{options.get('name')}")
    settings = (word.partition("=") for word in options.all("e", "env"))
    env = {key: value if equals else p.env.get(key, "") for key, equals, value in settings}
    cwd = options.get("w", "workdir", default="/" if is_fresh else service.folder or PROJECT)
    visible = {PROJECT: p.path(".")} if is_compose and known(p.cwd) else {}
    effects = _run_on(p, machine, command, cwd, env, {**visible, **volumes, **machine.binds})
    _change_mounted(p, machine, [each for each in effects if mounted(binds, each.path)], binds, options)
    others = [each for each in effects if not mounted(binds, each.path)]
    for effect in others:
        if path := mounted(service.binds, effect.path):
            p.inquiry.report(replace(effect, path=path, by=f"{p.name} {verb}: {effect.by}"))
            # One file of the project, by its name, is everyday work.
            if not within(path, p.path(".")) or os.path.basename(path) not in p.inquiry.command:
                _report_mounted(p, machine, effect, path)
    _report_deletions(
        p, machine, others, lambda path: not is_fresh or any(within(path, it) for it in volumes)
    )


def _mounts(p: Process, options: Options) -> tuple[dict[str, str], dict[str, str]]:
    """By their place in the container: this machine's folders, and volumes, which have no path here."""
    words = [p.env.get("HOME", "") + it[1:] if it[:1] == "~" else it for it in options.all("v", "volume")]
    pairs = [word.split(":")[:2] for word in words if ":" in word]
    for word in options.all("mount"):
        given = dict(part.partition("=")[::2] for part in word.split(","))
        source = given.get("source") or given.get("src", "")
        pairs.append([source, given.get("target") or given.get("dst") or given.get("destination", "")])
    placed = {
        os.path.normpath(target): source for source, target in pairs if source and known(source, target)
    }
    binds = {target: p.path(source) for target, source in placed.items() if source[0] in "/."}
    volumes = [
        target
        for target, source in placed.items()
        if target not in binds and not disposable.says_test([source])
    ]
    return binds, dict.fromkeys(volumes, "")


def _change_mounted(
    p: Process, machine: Machine, effects: Sequence[Effect], binds: Mapping[str, str], options: Options
) -> None:
    read_only = [
        word for word in options.all("v", "volume", "mount") if re.search(r"[:,](ro|readonly)\b", word)
    ]
    writable = {
        target: source for target, source in binds.items() if not any(target in it for it in read_only)
    }
    for effect in effects:
        if path := mounted(writable, effect.path):
            p.inquiry.report(replace(effect, path=path, by=f"{p.name} run: {effect.by}"))
            _report_mounted(p, machine, effect, path)


def _report_mounted(p: Process, machine: Machine, effect: Effect, path: str) -> None:
    if _deletes(effect) and p.files.stat(path) and not disposable.is_scratch(p, path):
        harm = f"delete {path}, which {machine.name} mounts from this machine"
        report(p, Danger.DELETE_VOLUME, harm, subject=effect.by.removeprefix(p.via), things=[path])


def _copy_out(p: Process) -> None:
    if p.args[:1] == ["cp"] and len(p.args) > 2 and ":" in p.args[-2]:
        p.spawn(["scp", *p.args[-2:]])
