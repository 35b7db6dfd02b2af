"""From a tool call to what it would do."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from dataclasses import fields

from controlplane.analysis import tools
from controlplane.analysis.effects import Analysis, Circumstances, OutOfTimeError, TooLargeError
from controlplane.analysis.inquiry import MAX_COMMAND_BYTES, MAX_DEPTH, TOO_DEEP, Inquiry
from controlplane.analysis.overlay import Overlay
from controlplane.analysis.process import Process, Runners
from controlplane.core.hooks import ToolCall

FRAMES_A_LEVEL = 40


def analyse(call: ToolCall, circumstances: Circumstances) -> Analysis:
    """Raises TooLargeError past the limits. Whatever else goes wrong is among the result's gaps."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), MAX_DEPTH * FRAMES_A_LEVEL))
    inquiry = Inquiry(circumstances)
    first = _pass(call, inquiry)
    if not (inquiry.skipped and inquiry.doubtful) or _is_cut_short(first):
        return first
    inquiry.begin(thorough=True)
    second = _pass(call, inquiry)
    if _is_cut_short(second):  # it may not have got as far as the first
        for name in (each.name for each in fields(Analysis) if each.default_factory is list):
            setattr(second, name, list(dict.fromkeys([*getattr(second, name), *getattr(first, name)])))
    return second


def _pass(call: ToolCall, inquiry: Inquiry) -> Analysis:
    try:
        _follow(call, inquiry)
    except TooLargeError:
        raise
    except RecursionError:
        raise TooLargeError(TOO_DEEP) from None
    except Exception as error:
        inquiry.note_gap(error, call.text(), inquiry.circumstances.cwd)
    return inquiry.result()


def _is_cut_short(analysis: Analysis) -> bool:
    return any(isinstance(gap.error, OutOfTimeError) for gap in analysis.gaps)


def first_process(inquiry: Inquiry, name: str) -> Process:
    """The process that all others of an analysis descend from."""
    given = inquiry.circumstances
    return Process(
        inquiry, Runners(_launch, _run_script), Overlay(inquiry.disk), given.cwd, given.env, [name]
    )


def _follow(call: ToolCall, inquiry: Inquiry) -> None:
    client = first_process(inquiry, call.tool or "tool")
    if call.files and "pattern" in call.arguments and inquiry.circumstances.reads_matter:
        from controlplane.analysis.programs.search_tool import search

        search(client, call.files[0].path, call.arguments)
    else:
        tools.use_files(client, call.files)
    if call.mcp:
        tools.use_mcp(client, *call.mcp, call.arguments)
    if call.command:
        _run(client, call.command)
    inquiry.outlived = client.files.outlived()
    if inquiry.circumstances.acts:
        from controlplane.analysis.deeds import noticing

        noticing.of_files(client, call.files)
        if call.mcp:
            noticing.of_mcp(client, call.mcp[1], call.arguments)


def _run(client: Process, command: str) -> None:
    if len(command.encode(errors="replace")) > MAX_COMMAND_BYTES:
        raise TooLargeError(f"The command is over {MAX_COMMAND_BYTES // 1_000_000} MB.")
    client.inquiry.command = command
    shell = "zsh" if os.path.basename(client.env.get("SHELL", "")) == "zsh" else "bash"
    child = client.child([shell])
    _run_script(child, command.replace("\0", ""), [shell])
    client.inquiry.status = child.status


# A file tool's verdict needs neither of these, and without a worker it would pay for their import.


def _launch(process: Process) -> None:
    from controlplane.analysis.programs.registry import launch

    launch(process)


def _run_script(process: Process, script: str, options: Sequence[str]) -> None:
    from controlplane.analysis.shell.evaluator import run_script

    run_script(process, script, options)
