"""Built-in rules that came with an upgrade are announced once on each machine."""

from __future__ import annotations

from contextlib import suppress

from controlplane.core.files import write_atomic
from controlplane.core.home import Home
from controlplane.guard.policy.model import BUILTINS, NEWER_BUILTINS


def take_news(home: Home) -> str:
    """Empty if there is none. A first `init` takes it too, since nothing is new to a new user."""
    path, told = home.path / "announced-rules", []
    with suppress(OSError):
        told = path.read_text(errors="replace").split()
    names = [name for name in NEWER_BUILTINS if name not in told]
    if not names:
        return ""
    with suppress(OSError):
        write_atomic(path, "\n".join([*told, *names]) + "\n")
    return "\n".join(
        [
            "This version has new built-in rules. They refuse what no copy can bring back:",
            *(f"  {name}: {BUILTINS[name]}" for name in names),
            "`controlplane policy builtin NAME off` switches one off. In CI they only warn, unless locked.",
        ]
    )
