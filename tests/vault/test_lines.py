"""Which lines of a file are recognised as a turn's. The first column has `+` for those of the agent."""

import subprocess

import pytest

from controlplane.vault.lines import content, matching, recording
from controlplane.vault.lines.other_files import OtherFiles
from controlplane.vault.lines.writing import compared

KEY = "key"
CHECK = """ import os
.
+function check(amount) {
+  if (amount < 0) {
+    throw new RangeError("an amount must not be negative");
+  }
+  return null;
+}
.
 function total(order) {
   return order.lines.reduce(add, 0);
 }"""
THROW = '   throw new RangeError("an amount must not be negative");'
BODY = "\n".join(CHECK.split("\n")[2:8])
OTHER = " class Ledger {\n   entries = new Map();\n   opened = Date.now();\n }"
SHORT = " x = 1\n+def f(a):\n+    b = a + 1\n+    return b"

CASES = {
    "a line is edited": (CHECK, {"a": CHECK.replace("+  if (amount < 0)", "   if (amount <= 0)")}),
    "one is put in": (CHECK, {"a": CHECK.replace("+  return null", "   log(amount);\n+  return null")}),
    "the same lines again": (CHECK, {"a": f"{CHECK}\n \n function f() {{\n{THROW}\n   return null;\n }}"}),
    "a function with the same end follows": (
        CHECK,
        {"a": CHECK.replace(" function total", " function g() {\n   return null;\n }\n \n function total")},
    ),
    "a common line outlives its function": (CHECK, {"a": f"{OTHER}\n function g() {{\n   return null;\n }}"}),
    "the same lines in another file": (CHECK, {"b": f"{OTHER}\n{THROW}\n   return null;\n }}", "a": CHECK}),
    "the same, and its own is renamed": (CHECK, {"b": f"{OTHER}\n{THROW}", "c": CHECK}),
    "moved to another file": (CHECK, {"b": f"{OTHER}\n{BODY}", "a": " import os"}),
    "copied to another file": (CHECK, {"b": f"{OTHER}\n{BODY}", "a": CHECK}),
    "a short function is edited": (SHORT, {"a": SHORT.replace("+    b = a + 1", "     b = a + 2")}),
    "a short file is renamed": (SHORT, {"b": SHORT}),
    "imports, though their file is gone": (
        "+import os\n+import sys\n+from collections import OrderedDict, defaultdict",
        {"b": f" import os\n import sys\n from collections import OrderedDict, defaultdict\n{OTHER}"},
    ),
    "other quotes and a trailing comma": (
        "+NAMES = [\n+    'first of them',\n+    'second'\n+]",
        {"a": '+NAMES = [\n+  "first of them",\n+  "second",\n+]'},
    ),
    "blank lines at the edges and within": (
        " first = 1\n+\n+def total(order):\n+\n+    return sum(order)\n+\n last = 2",
        {"a": " first = 1\n \n+def total(order):\n+\n+    return sum(order)\n \n last = 2"},
    ),
    "a blank line that has a twin": (
        "+first_total = compute(first)\n+\n second_total = compute(second)",
        {"a": "+first_total = compute(first)\n \n \n second_total = compute(second)"},
    ),
    "a brace after a person's line": (
        "+function lookup(name) {\n+  return table[name];\n+}",
        {"a": "+function lookup(name) {\n   if (name) {\n     return 1;\n   }\n }"},
    ),
}


def parsed(marked):
    lines = marked.split("\n")
    return [line[1:] for line in lines], {n for n, line in enumerate(lines) if line[0] == "+"}


@pytest.mark.parametrize("name", CASES)
def test_a_line_counts_only_among_its_neighbours(name, tmp_path):
    recorded, files = CASES[name]
    lines, written = recording.hashes(KEY, *parsed(recorded))
    writing = matching.Writing(content.hashed(KEY, "a"), lines, set(written))
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    for path, marked in files.items():
        (tmp_path / path).write_text("\n".join(parsed(marked)[0]))
    path, (now, wanted) = next(iter(files)), parsed(next(iter(files.values())))
    found = matching.authors(
        matching.Text(KEY, path, now), [writing], OtherFiles(str(tmp_path), KEY, path, now)
    )
    assert {number - 1 for number in found} == wanted


@pytest.mark.parametrize(
    "marked",
    [
        " f() {\n   one\n }\n \n+g() {\n+  two\n+}\n+\n h() {\n   three\n   four\n   five\n }",
        " a\n b\n c\n d\n \n+@fixture\n+def g():\n+  two\n+\n @fixture\n def h():",
        " f() {\n }\n+\n+g() {\n+}",
    ],
)
def test_an_insertion_does_not_take_its_neighbours_brace_or_decorator(marked):
    lines, wanted = parsed(marked)
    before = [line for n, line in enumerate(lines) if n not in wanted]
    assert compared("a", before, lines).written == wanted


def test_a_guess_at_a_secret_cannot_be_tested():
    one, other = (f'token = "ghp_{letters * 9}"' for letters in ("aB3x", "Zq7m"))
    assert recording.hashes(KEY, [one], {0}) == recording.hashes(KEY, [other], {0})
    assert recording.hashes(KEY, [one], {0}) != recording.hashes("other", [one], {0})
