"""Telling files apart by their names: what is made again at will, and what is a test."""

from __future__ import annotations

import re

from controlplane.core.disposable import OUTPUT_FOLDERS, is_rebuilt

_FOLDERS = re.compile(
    "|".join([*OUTPUT_FOLDERS.split(), r"\.terraform", "(.*[._-])?(tmp|temp|scratch|scratchpad|cache)"]),
    re.I,
)
_FILES = re.compile(
    r".+\.(log|tmp|temp|bak|orig|rej|swp|pyc|pyo|o|class|pid|prof|out|tsbuildinfo)|.+~"
    r"|\.coverage.*|coverage\.(xml|json|txt)|lcov\.info|junit.*\.xml|\.\w*cache|(scratch|tmp|temp)([._-].*)?",
    re.I,
)
# As in .gitignore.
TEST_PATTERNS = (
    *("test/", "tests/", "__tests__/", "spec/", "e2e/", "testdata/", "__snapshots__/", "__mocks__/"),
    *("Tests/", "*.Tests/", "androidTest/", "cypress/", "conftest.py", "tests.py", "tests.rs"),
    *("test_*.*", "*_test.*", "*_spec.*", "*.test.*", "*.spec.[cmjt]*", "*Test.java", "*Test.kt"),
    *("*Tests.java", "*Test.php", "*Tests.cs", "*Tests.swift"),
)


def scratch_part(name: str) -> str:
    """The start of a path from the repository's root that names scratch files, a cache or build output.

    Empty if there is none. A project may keep its source in `build/`, which only git can tell.
    """
    parts = name.split("/")
    made = (depth for depth, part in enumerate(parts, 1) if _FOLDERS.fullmatch(part) or is_rebuilt(part))
    depth = next(made, 0)
    return "/".join(parts[:depth]) if depth else name if _FILES.fullmatch(parts[-1]) else ""
