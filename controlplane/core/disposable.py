"""Telling from a path's names that it holds what a program can make again."""

from __future__ import annotations

import re

_REBUILT_FOLDERS = r"""
    node_modules bower_components jspm_packages \.pnpm-store \.npm \.yarn/(cache|unplugged) site-packages
    \.?venv[\d.]* \.tox \.nox \.eggs [^/]+\.egg-info __pycache__ __pypackages__ \.hypothesis \.pixi/envs
    \.[^/]*[-_]cache \.cache Library/Caches DerivedData \.gradle \.m2/repository \.cargo/(registry|git)
    go/pkg/mod \.next \.nuxt \.svelte-kit \.turbo \.angular \.docusaurus \.dart_tool \.stack-work \.direnv
    \.terraform/(providers|modules) \.DS_Store \.[^/]+\.sw[op] \.vite var/cache apt/lists pnpm/store
    \.nuget/packages \.bun/install/cache \.rustup/toolchains \.nvm/versions \.bundle/cache elm-stuff
    dist-newstyle cdk\.out \.expo \.serverless
"""
# The usual names of output, which `scratch` goes by too.
OUTPUT_FOLDERS = r"""
    \.?build _build dist target out obj coverage htmlcov \.nyc_output test-results playwright-report
    \.?te?mp caches? logs
"""
_BUILT_FOLDERS = rf"""{OUTPUT_FOLDERS}
    build-[^/]+ cmake-build-[^/]+ \.output bin vendor deps Pods Carthage _site storybook-static zig-out log
"""
_BUILT_ENDINGS = r"py[co] o a so dylib dll exe class rlib wasm tsbuildinfo map pid log(\.\d+)?"

_REBUILT = re.compile(f"(^|/)({'|'.join(_REBUILT_FOLDERS.split())})(/|$)")
_BUILT = re.compile(
    rf"(^|/)({'|'.join(_BUILT_FOLDERS.split())})(/|$)|\.({'|'.join(_BUILT_ENDINGS.split())})$"
)


def is_rebuilt(path: str) -> bool:
    """Dependencies and caches, whose names mean nothing else."""
    return bool(_REBUILT.search(path))


def looks_built(path: str) -> bool:
    """Build output and logs. People name their work so too, so it counts only if git ignores it."""
    return bool(_BUILT.search(path))
