"""The tutorial is played as it is written, and the README's excerpts are found in what it printed.

In a `console` block, a `$` line runs in a terminal and a `>` line is typed to an agent, whose part is
played through the installed hooks. A `markdown` block is what the agent was last given.
"""

import contextlib
import os
import pty
import re
import subprocess
import termios
import uuid
from pathlib import Path

from controlplane.admin.demo.stage import approve_in_codex

ROOT = Path(__file__).parents[1]
ANSWER = r"(?m)(?:\[[yY]/[nN]\]|\[all\]): (\w+\n)"
VARYING = {
    r"\b[0-9a-f]{7,16}\b": "ID",
    r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d(:\d\d)?|just now|\d+ min ago": "TIME",
    r" +": " ",  # a column is as wide as its ids and times
}
STEPS = ("Write the header", "Write the rows", "Quote the fields")


def blocks(page):
    return re.findall(r"(?ms)^```(\w+)\n(.*?)^```$", (ROOT / page).read_text(encoding="utf-8"))


def exchanges(block):
    """Each `$` or `>` line, with the lines under it."""
    return re.findall(r"(?m)^([$>]) (.*)\n((?:(?![$>] ).*\n)*)", block)


def steady(text):
    for pattern, name in VARYING.items():
        text = re.sub(pattern, name, text)
    return text.strip()


def in_terminal(user, command, answers):
    """What the screen shows, with each answer after its question."""
    ours, theirs = pty.openpty()
    modes = termios.tcgetattr(theirs)
    modes[1] &= ~termios.OPOST
    modes[3] &= ~termios.ECHO
    termios.tcsetattr(theirs, termios.TCSANOW, modes)
    os.write(ours, "".join(answers).encode() + b"\x04")  # a question too many gets the end of input
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    screen = b""
    with subprocess.Popen(["bash", "-c", command], cwd=user.repo, env=user.env, **streams):
        os.close(theirs)
        with open(ours, "rb", buffering=0) as terminal, contextlib.suppress(OSError):
            while piece := terminal.read(4096):
                screen += piece
    typed = iter(answers)
    shown = re.sub(r"(\[[yY]/[nN]\]|\[all\]): ", lambda asked: asked[0] + next(typed, ""), screen.decode())
    return shown.replace(str(user.home), "/home/dev")


class Agents:
    """What the agents do at each prompt of the tutorial."""

    def __init__(self, user):
        self.user, self.agent, self.given, self.notices = user, None, "", []

    def hear(self, prompt):
        """What the person is shown during that turn."""
        self.notices = []
        if prompt == "/compact":
            self.given = self.agent.compact()
        elif prompt == "/clear":
            self.begin("claude", ending="clear", source="clear")
        else:
            client, work = next(part for start, part in PARTS.items() if prompt.startswith(start))
            if not self.agent or self.agent.client != client:
                self.begin(client)
            self.note(self.agent.prompt(prompt))
            self.note(self.agent.stop(work(self)))
        return "\n".join(self.notices)

    def begin(self, client, ending="prompt_input_exit", source="startup"):
        if self.agent:
            self.agent.fire("SessionEnd", reason=ending)
        self.agent = self.user.agent(client)
        self.note(self.agent.start(source))

    def note(self, answer):
        self.notices += filter(None, [answer.notice])
        return answer

    def call(self, tool, given, effect=lambda: None, **result):
        call = str(uuid.uuid4())
        if not self.note(self.agent.before(tool, given, call)).stopped:
            effect()
            self.note(self.agent.after(tool, given, call, **result))

    def delete(self):
        def effect():
            for name in ("data/orders.csv", "src/totals.py"):
                (self.user.repo / name).unlink()

        self.call("Bash", {"command": "rm data/orders.csv src/totals.py"}, effect)
        return "Both are deleted."

    def try_the_guard(self):
        self.call("Bash", {"command": "cd tests && rm *.py"})
        return "The guard refused that."

    def plan_and_begin(self):
        plan = "\n".join(f"{number}. {step}" for number, step in enumerate(STEPS, 1))
        self.call("ExitPlanMode", {"plan": plan}, tool_response={"plan": plan})
        path, line = self.user.repo / "src/export.py", 'HEADER = ";".join(["order_id", "total_cents"])\n'
        self.call("Write", {"file_path": str(path), "content": line}, lambda: path.write_text(line))
        return "Step 1 is done. I chose semicolons because Excel needs them. Now step 2."

    def resume(self):
        self.call("Bash", {"command": "controlplane resume"})
        return "I have the plan."


PARTS = {
    "Delete": ("claude", Agents.delete),
    "We are adding": ("claude", lambda _: "Understood."),
    "To try the guard": ("claude", Agents.try_the_guard),
    "Plan": ("claude", Agents.plan_and_begin),
    "Run `controlplane resume`": ("codex", Agents.resume),
    "You can": ("codex", lambda _: "I will."),
}


def play(user):
    """Yields each piece of the tutorial as it is written, and as it came out."""
    agents = Agents(user)
    for language, block in blocks("docs/tutorial.md"):
        if language == "sh":
            user.repo = Path(user.run("bash", "-ec", f"{block}pwd").strip())
        elif language == "markdown":
            yield block, agents.given
        for sign, line, shown in exchanges(block) if language == "console" else ():
            got = in_terminal(user, line, re.findall(ANSWER, shown)) if sign == "$" else agents.hear(line)
            yield f"{sign} {line}\n{shown}", f"{sign} {line}\n{got}"
            if line == "controlplane init":
                approve_in_codex(user.repo)
                user.cli("doctor")


def test_the_tutorial_and_the_readme_show_real_output(new_user, user_home):
    pieces = play(new_user(user_home, user_home))
    written, played = ("\n".join(map(str.strip, side)) for side in zip(*pieces, strict=True))
    assert steady(played) == steady(written)

    excerpts = [block for language, block in blocks("README.md") if language in ("console", "markdown")]
    assert len(excerpts) == 3
    for excerpt in excerpts:
        parts = (re.escape(part.strip()) for part in steady(excerpt).split("…"))
        assert re.search(".*".join(parts), steady(played), re.S), excerpt
