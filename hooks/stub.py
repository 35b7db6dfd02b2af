"""Passes one hook call to the worker: python -I -S stub.py SOCKET HOME PYTHON CLIENT EVENT [--strict]

This file is compiled at every tool call, and importing `json` or `os` would double a hook's time: keep it
short, and on built-in modules alone.
"""

import _socket
import marshal
import posix
import sys

event = sys.argv[5]
request = marshal.dumps(
    ("hook", sys.argv, posix.urandom(12).hex(), posix.environ, sys.stdin.buffer.read()), 4
)
answer, hung = b"", False
try:
    if posix.stat(sys.argv[1]).st_uid == posix.geteuid():
        worker = _socket.socket(_socket.AF_UNIX)
        # A compaction may wait five seconds for the transcript; a client soon cancels SessionEnd.
        worker.settimeout(
            8 if event in ("PreCompact", "SessionStart") else 0.8 if event == "SessionEnd" else 3
        )
        worker.connect(sys.argv[1])
        worker.sendall(request)
        worker.shutdown(_socket.SHUT_WR)
        while not answer.endswith(b"\0") and (part := worker.recv(65536)):
            answer += part
except OSError as error:
    hung = isinstance(error, TimeoutError)

if answer.endswith(b"\0"):
    posix.write(1, answer[:-1])
    posix._exit(0)

folder, name, _ = sys.argv[0].rsplit("/", 2)
sys.path.append(folder if name == "hooks" else folder.rsplit("/", 1)[0])
try:
    import gc

    gc.set_threshold(100_000)  # imports are most of this process's life, and leave no garbage
    from controlplane.worker import standalone

    standalone.main(request, hung=hung)
except Exception as error:
    if "--strict" not in sys.argv:
        raise
    print(f"controlplane could not check this call, and --strict is on: {error!r}", file=sys.stderr)
    sys.exit(2)
