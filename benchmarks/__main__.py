"""Every benchmark, each in a process of its own: python -m benchmarks [--rival PATH] [--locomo FILE]"""

import argparse
import subprocess
import sys

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--rival", help="the cc-safety-net program, from npm")
parser.add_argument("--locomo", help="a LoCoMo file; without one, recall is not measured")
args = parser.parse_args()

runs = [
    ["hooks", *(["--rival", args.rival] if args.rival else [])],
    ["conduct"],
    ["trees"],
    ["snapshots"],
    ["restore"],
    ["redaction"],
    ["vault", "--files", "100000"],
    ["search"],
    ["team"],
    ["backlog"],
]
if args.locomo:
    runs.append(["locomo", args.locomo])
failed = []
for name, *options in runs:
    print(f"\n== {name}", flush=True)
    if subprocess.call([sys.executable, "-m", f"benchmarks.{name}", *options]):
        failed.append(name)
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
