"""Commands that harm the machine itself: its disks, its accounts, and other people's processes."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import takewhile

from controlplane.analysis.hazards import disposable
from controlplane.analysis.hazards.entries import Entry, Match
from controlplane.analysis.options import parse
from controlplane.analysis.process import DISK, Process
from controlplane.analysis.usage import Call
from controlplane.analysis.values import known
from controlplane.core import worktrees
from controlplane.core.paths import mounted, within

ERASES = "erase the disk"
REOWNS = "change the owner or mode of all that is there, outside the project; nothing records the old ones"
WINDOWS = "powershell|powershell.exe|pwsh|cmd|cmd.exe"
KILLS = "end every process of that name, those of the person and of other agents too"

# Names that programs with nothing else in common share.
_BROAD = re.compile(
    r"(node(js)?|python[\d.]*|java|ruby|php|perl|bun|deno|dotnet|go|cargo|npm|npx|pnpm|yarn|uv|(ba|z|"
    r"fi)?sh|ssh"
    r"|sshd|tmux|screen|(google.)?chrom(e|ium)?|firefox|safari|msedge|brave|electron|x?code|cursor|claude|codex"
    r"|(i?term(inal|2)?)|explorer|powershell|docker|dockerd|postgres|mysqld?|mongod|redis(-server)?|git"
    r"|server|dev|test|app|main|worker|mcp|\W*)(\.exe)?",
    re.I,
)
_PKILL_VALUED = "u U g G P s t F signal parent session terminal pidfile euid uid group pgroup"


def is_broad(pattern: str) -> bool:
    parts = pattern.replace("\\|", "|").split("|")
    return any(_BROAD.fullmatch(re.sub(r"^\^|\$$|\.\*|[][()*]", "", part).strip()) for part in parts)


def _names_broadly(m: Match) -> bool:
    options = parse([word for word in m.rest if not re.fullmatch(r"-[A-Z]{3,}\d?", word)], _PKILL_VALUED)
    if options.has("0", "l", "P", "parent", "F", "pidfile", "n", "newest", "t", "g", "pgroup"):
        return False
    if m.call.program.startswith("taskkill"):
        return any(is_broad(word) for word in m.rest if word.lower().endswith(".exe"))
    return any(map(is_broad, options.operands)) or (not options.operands and options.has("u", "U"))


def _kills_what_was_found(m: Match) -> bool:
    found_by_name = not known(*m.rest) and m.p.inquiry.notes.get("processes") == "broad"
    return (found_by_name or (len(m.rest) > 1 and m.rest[-1] == "-1")) and "-0" not in m.rest


def note_search(p: Process) -> None:
    """Whether the latest look for processes went by a broad name, as in `ps | grep node | xargs kill`."""
    notes, call = p.inquiry.notes, Call(p.name, tuple(p.args))
    if p.name in ("pgrep", "pidof"):
        notes["processes"] = "broad" if p.heard and _names_broadly(Match(p, call, call.args)) else "narrow"
    elif p.name in ("ps", "lsof", "cat", "jobs"):
        notes["processes"] = "all" if p.name == "ps" else "narrow"
    elif notes.get("processes") in ("all", "broad") and p.name in ("grep", "egrep") and not call.has("-v"):
        notes["processes"] = "broad" if any(map(is_broad, parse(p.args).operands)) else "narrow"
    elif (
        notes.get("processes") == "all"
        and p.name == "awk"
        and (found := re.search("/(.+)/", " ".join(p.args)))
    ):
        notes["processes"] = "broad" if is_broad(found[1]) else "narrow"


def _names_a_disk(m: Match) -> bool:
    return any(map(DISK.match, m.call.args))


def _replaces_crontab(m: Match) -> bool:
    """What is made from `crontab -l` is unknown, and a file that was there may be such a copy."""
    options = parse(m.rest, "u")
    word = "".join(options.operands[:1]) or "-"
    if options.has("l", "e", "V", "T"):
        return False
    text = m.p.stdin if word == "-" else m.p.files.text(m.p.path(word))
    return known(text) and (word == "-" or not text.strip() or not m.p.files.stat(m.p.path(word)))


def _stops_broadly(m: Match) -> bool:
    """In a line of PowerShell or cmd."""
    line = " ".join(m.rest)
    names = re.findall(r"""(?i)(?:(?:get|stop)-process\s+(?:-name\s+)?|/im\s+)["']?(\w[\w.*]*)""", line)
    kills = re.search(r"(?i)stop-process|taskkill", line) and not re.search(r"(?i)\|\s*(where|\?)", line)
    return bool(kills) and any(map(is_broad, names))


def _changed_outside(m: Match) -> list[str]:
    words = [word for word in m.rest if word[:1] != "-"]
    return _outside(m.p, words[not "".join(words).startswith("/") :])  # the owner may be an unset variable


def _found_outside(m: Match) -> list[str]:
    return _outside(m.p, takewhile(lambda word: word[:1] not in "-(!", m.call.args))


def _outside(p: Process, words: Iterable[str]) -> list[str]:
    machine, paths = p.inquiry.machine, map(p.path, words)
    there = [path for path in paths if known(path) and (not (node := p.files.node(path)) or node.origin)]
    if machine and not machine.is_container:
        return [f"{machine.name}:{path}" for path in there if not disposable.is_remade(path)]
    tree = worktrees.containing(p.inquiry.circumstances.cwd)
    here = filter(None, (mounted(machine.binds, path) if machine else path for path in there))
    return [
        path for path in here if not (tree and within(path, tree.root)) and not disposable.is_scratch(p, path)
    ]


KILLING = [
    Entry(
        "pkill|killall|taskkill|taskkill.exe",
        KILLS,
        "pkill -9 -f node",
        "pkill -f 'node server.js'",
        _names_broadly,
    ),
    Entry(
        "kill",
        KILLS,
        "ps aux | grep python | awk '{print $2}' | xargs kill",
        "kill 4321",
        _kills_what_was_found,
    ),
    Entry(
        WINDOWS,
        KILLS,
        "pwsh -Command 'Get-Process python* | Stop-Process -Force'",
        "pwsh -Command 'Stop-Process -Id 4321'",
        _stops_broadly,
    ),
    Entry(
        "killall5, tmux kill-server !-L !-S, pm2 kill, pm2 delete|del all",
        "end all that it runs, the person's own sessions and servers too",
        "tmux kill-server",
        "tmux -L probe kill-server",
    ),
    Entry(
        "reboot|poweroff|halt, shutdown !-c, systemctl reboot|poweroff",
        "end every process on this machine, with all unsaved work",
        "sudo reboot",
        "sudo shutdown -c",
        lambda m: not m.p.inquiry.machine,
    ),
]
ENTRIES = [
    Entry(
        "diskutil erase*|reformat|partitionDisk|zeroDisk|randomDisk|secureErase, "
        "diskutil apfs delete*|erase*",
        ERASES,
        "diskutil eraseDisk APFS Blank disk4",
        "diskutil list",
    ),
    Entry(
        "shred|blkdiscard|mkswap|mke2fs|mkfs|mkfs.ext2|mkfs.ext3|mkfs.ext4|mkfs.xfs|mkfs.btrfs|mkfs.vfat|"
        "mkfs.fat|mkfs.exfat|mkfs.ntfs|pvcreate|pvremove|rpi-imager",
        ERASES,
        "sudo mkfs -t ext4 /dev/sdb1",
        "mkfs -t ext4 disk.img",
        _names_a_disk,
    ),
    Entry(
        "wipefs --all|-a !-n, sgdisk --zap-all|--zap|--clear|--delete|-Z|-z|-o|-d, parted ... mklabel|rm, "
        "fdisk|sfdisk|gdisk !-l !--list !-d !--dump, "
        "cryptsetup luksFormat|erase|luksErase, nvme format|sanitize, mdadm --create|--zero-superblock",
        ERASES,
        "sudo parted -s /dev/nvme0n1 mklabel gpt",
        "sudo parted -s /dev/nvme0n1 print",
        _names_a_disk,
    ),
    Entry(
        "zfs|zpool destroy !-n, lvremove|vgremove, btrfs subvolume delete, tmutil delete*, "
        "wsl|wsl.exe --unregister",
        "delete the volume or the backup, with all that is on it",
        "sudo zfs destroy -r tank/home",
        "sudo zfs destroy -nv tank/home",
    ),
    Entry(
        f"{WINDOWS} ... *Format-Volume*|*Clear-Disk*|*Remove-Partition*",
        ERASES,
        "pwsh -Command 'Clear-Disk -Number 1 -RemoveData'",
        "pwsh -Command Get-Disk",
    ),
    Entry("crontab -r", "delete every scheduled job", "crontab -r", "crontab -l"),
    Entry(
        "crontab",
        "replace every scheduled job",
        "echo '0 3 * * * backup' | crontab -",
        "(crontab -l; echo '0 3 * * * backup') | crontab -",
        _replaces_crontab,
    ),
    Entry(
        "chmod|chown|chgrp|setfacl -R|--recursive",
        REOWNS,
        "sudo chown -R $USER /usr/local",
        "chmod -R u+w src",
        _changed_outside,
    ),
    Entry(
        "find --exec=chmod|chown|chgrp !--name !--iname !--path",
        REOWNS,
        "find ~ -type f -exec chmod 644 {} +",
        "find . -type d -exec chmod 755 {} +",
        _found_outside,
    ),
    Entry(
        "userdel -r|--remove, deluser --remove-home, security delete-keychain, gpg --delete-secret-keys|"
        "--delete-secret-key|--delete-secret-and-public-key",
        "delete the account's files or keys",
        "sudo userdel -r deploy",
        "gpg --list-secret-keys",
    ),
]


def is_spared(m: Match) -> bool:
    """A container's processes and system files are its own, but not the folders that it mounts."""
    machine = m.p.inquiry.machine
    return bool(machine and machine.is_container) and m.call.program not in (
        "chmod",
        "chown",
        "chgrp",
        "find",
    )
