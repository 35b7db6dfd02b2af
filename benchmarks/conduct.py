"""Verdicts under 200 rules of conduct and under none, against `python -I -S -c pass`, interleaved in one run.

python -m benchmarks.conduct [--rounds N] [--rules N]
"""

import argparse
import time
from itertools import islice

from benchmarks.hooks import BARE, SACRED, Clock, report, shell_call
from benchmarks.stage import team
from controlplane.core.conduct import DEFAULT_BRANCH, TESTS, Act, ConductRule
from controlplane.guard.policy import toml_file
from controlplane.guard.policy.model import PathRule, Policy


def rules():
    """One of each kind, and then those of which a project may have many."""
    yield from map(ConductRule, (Act.AMEND, Act.SKIP_HOOKS, Act.ADD_DEPENDENCY, Act.MIGRATE, Act.DEPLOY))
    yield ConductRule(Act.PUSH, (DEFAULT_BRANCH,))
    yield ConductRule(Act.PUSH, requires=(TESTS, "make lint"))
    yield ConductRule(Act.USE_MANAGER, excepted=("pnpm", "uv"))
    yield ConductRule(Act.EDIT, targets=(TESTS,))
    for number in range(10_000):
        yield ConductRule(Act.RUN, targets=(f"{('make', 'git', 'npm run', 'rm')[number % 4]} step{number}",))
        yield ConductRule(Act.EDIT, targets=(f"/generated/part{number}" if number % 2 else f"*.gen{number}",))
        yield ConductRule(Act.COMMIT, targets=(f"local{number}.toml",))
        yield ConductRule(Act.PUSH, (f"release/{number}.*",))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=200)
    parser.add_argument("--rules", type=int, default=200)
    args = parser.parse_args()
    with team("") as (_, (user,)):
        file, agent, clocks = user.state.parent / "rules.toml", user.agent(), {}
        agent.start("startup")
        for block in range(8):
            count = args.rules if block % 2 else 0
            conduct = tuple(islice(rules(), count))
            file.write_text(toml_file.render(Policy(tuple(map(PathRule, SACRED)), conduct=conduct)))
            user.cli("policy", "apply", file, "--yes")
            user.cli("flush")
            time.sleep(2)
            clock = clocks.setdefault(count, Clock(user))
            for number in range(block * args.rounds, block * args.rounds + args.rounds // 4):
                tool, given = agent.edit_call(f"src/part{number % 20}.py")
                clock.process("bare", BARE)
                answers = (
                    clock.hook("shell verdict", agent, "PreToolUse", **shell_call(number)),
                    clock.hook("file verdict", agent, "PreToolUse", tool_name=tool, tool_input=given),
                )
                assert "deny" not in "".join(answers), answers
            assert agent.shell("git commit --amend").stopped == bool(count)
        for count, clock in clocks.items():
            print(f"{count} rules of conduct")
            report(clock)
        assert not user.json("status")["faults"], user.json("status")["faults"]


if __name__ == "__main__":
    main()
