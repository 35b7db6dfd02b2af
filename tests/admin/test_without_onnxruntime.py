"""Where onnxruntime has no wheel, the package installs without it and search is lexical."""

import sys
import tomllib

import pytest
from packaging.requirements import Requirement

from controlplane.admin import doctor
from controlplane.memory import embedding
from tests.support.packages import CHECKOUT


@pytest.mark.parametrize(
    ("python", "system", "processor", "embeds"),
    [
        ("3.11", "linux", "x86_64", True),
        ("3.14", "linux", "aarch64", True),
        ("3.14", "darwin", "arm64", True),
        ("3.15", "linux", "x86_64", False),
        ("3.15", "darwin", "arm64", False),
        ("3.12", "darwin", "x86_64", False),
        ("3.12", "linux", "ppc64le", False),
        ("3.12", "freebsd14", "arm64", False),
    ],
)
def test_markers(python, system, processor, embeds):
    listed = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["dependencies"]
    where = {"python_version": python, "sys_platform": system, "platform_machine": processor}
    needed = {
        each.name for each in map(Requirement, listed) if not each.marker or each.marker.evaluate(where)
    }
    assert ("fastembed" in needed) == embeds


def test_doctor_says_that_search_is_lexical(scope, monkeypatch):
    monkeypatch.setitem(sys.modules, "fastembed", None)
    assert embedding.load(scope, embedding.wanted(scope)) is None
    (found,) = (each for each in doctor.examine(scope.home, scope.root) if each.check == "search")
    assert found.ok
    assert found.detail.startswith("lexical: fastembed is not installed")
