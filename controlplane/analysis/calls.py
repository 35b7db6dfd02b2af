"""From a tool call to what it would do."""

from __future__ import annotations

import os
import sys

from controlplane.analysis import tools
from controlplane.analysis.effects import Analysis, Circumstances, TooLargeError
from controlplane.analysis.inquiry import MAX_COMMAND_BYTES, MAX_DEPTH, TOO_DEEP, Inquiry
from controlplane.analysis.overlay import Overlay
from controlplane.analysis.process import Process
from controlplane.core.hooks import ToolCall

FRAMES_A_LEVEL = 40


def analyse(call: ToolCall, circumstances: Circumstances) -> Analysis:
    """Raises TooLargeError past the limits, and AnalysisError if the command cannot be read in time."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), MAX_DEPTH * FRAMES_A_LEVEL))
    inquiry = Inquiry(circumstances)
    try:
        _follow(call, inquiry)
        if inquiry.skipped and inquiry.doubtful:
            inquiry.begin(thorough=True)
            _follow(call, inquiry)
    except RecursionError:
        raise TooLargeError(TOO_DEEP) from None
    return inquiry.result()


def _follow(call: ToolCall, inquiry: Inquiry) -> None:
    given = inquiry.circumstances
    client = Process(inquiry, Overlay(inquiry.disk), given.cwd, given.env, [call.tool or "tool"])
    tools.use_files(client, call.files)
    if call.mcp:
        tools.use_mcp(client, call.mcp[1], call.arguments)
    if call.command:
        _run(client, call.command)


def _run(client: Process, command: str) -> None:
    from controlplane.analysis.shell.evaluator import run_script

    if len(command.encode(errors="replace")) > MAX_COMMAND_BYTES:
        raise TooLargeError(f"The command is over {MAX_COMMAND_BYTES // 1_000_000} MB.")
    shell = "zsh" if os.path.basename(client.env.get("SHELL", "")) == "zsh" else "bash"
    run_script(client.child([shell]), command.replace("\0", ""), [shell])
