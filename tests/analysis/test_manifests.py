"""Package managers rewrite a manifest and a lock file without naming either."""

import os

from controlplane.analysis.effects import Action
from tests.analysis.judging import analysis_of

FILES = {
    "js/package.json": '{"workspaces": ["apps/*"], "scripts": {"wipe": "rm ../.env"}}',
    "js/pnpm-workspace.yaml": "packages:\n  - apps/*\n",
    "js/apps/web/package.json": '{"name": "@shop/web"}',
    "py/pyproject.toml": '[tool.uv.workspace]\nmembers = ["libs/*"]\n',
    "py/libs/core/pyproject.toml": '[project]\nname = "shop-core"\n',
    "rs/Cargo.toml": '[workspace]\nmembers = [\n  "crates/cli",\n]\n',
    "rs/crates/cli/Cargo.toml": '[package]\nname = "cli"\n',
    **dict.fromkeys(("js/package-lock.json", "js/pnpm-lock.yaml", "js/yarn.lock", "js/bun.lockb"), ""),
    **dict.fromkeys(("py/uv.lock", "rs/Cargo.lock", "go/go.mod", "go/cmd/main.go", "rb/Gemfile"), ""),
    **dict.fromkeys(("php/composer.json", "net/App/App.csproj", "py/Pipfile", "app/pubspec.yaml"), ""),
}
CASES = [
    ("js", "npm install left-pad", "package.json package-lock.json"),
    ("js", "npm i -D --no-package-lock left-pad", "package.json"),
    ("js", "npm --loglevel warn rm left-pad", "package.json package-lock.json"),
    ("js", "npm install x -w @shop/web", "apps/web/package.json package-lock.json"),
    ("js", "npm update; npm audit fix", "package-lock.json"),
    ("js", "npm version patch", "package.json package-lock.json"),
    ("js", "npm install; npm ci; npm i --omit dev; npm i -g x; npm i --no-save x; npm i --dry-run x", ""),
    ("js", "npm version; npm audit; npm run add; npm ls; yarn; yarn global add x; pnpm i --filter web", ""),
    ("js", "pnpm add zod", "package.json pnpm-lock.yaml"),
    ("js", "corepack pnpm add zod", "package.json pnpm-lock.yaml"),
    ("js", "npx pnpm@9 --filter @shop/web add zod", "apps/web/package.json pnpm-lock.yaml"),
    ("js/apps/web", "pnpm add -Dw zod", "../../package.json ../../pnpm-lock.yaml"),
    ("js", "yarn workspace @shop/web add zod", "apps/web/package.json yarn.lock"),
    (".", "bun add --cwd js zod", "js/package.json js/bun.lockb"),
    ("js", "pnpm add zod && pnpm wipe", "package.json pnpm-lock.yaml ../.env"),
    ("js", "npm i --prefix ../new zod; npm i --maxsockets 3; npx expo install --check", ""),
    ("js", "npx expo install expo-camera", "package.json package-lock.json pnpm-lock.yaml yarn.lock"),
    ("js", "corepack use pnpm@9", "package.json"),
    ("js", "mkdir x && cd x && npm init -y && npm i --no-package-lock zod", "x x/package.json"),
    ("py", "uv init x && cd x && uv add --frozen httpx", "x x/pyproject.toml"),
    ("py", "uv pip compile pyproject.toml -o a.txt; uv export --output-file=b.txt; uv export", "a.txt b.txt"),
    ("py", "uv add --dev pytest", "pyproject.toml uv.lock"),
    ("py", "uv add --frozen httpx", "pyproject.toml"),
    ("py", "uv add --package shop-core httpx", "libs/core/pyproject.toml uv.lock"),
    (".", "uv --directory py lock", "py/uv.lock"),
    ("py", "uv sync; uv run pytest -P x; uv lock --check; uv pip install x; uv version", ""),
    ("py", "python -m poetry remove httpx", "pyproject.toml poetry.lock"),
    ("py", "poetry install; poetry self add x; pipenv install --dev; pip install httpx", ""),
    ("py", "pipenv install httpx", "Pipfile Pipfile.lock"),
    ("rs", "cargo add -p cli serde", "crates/cli/Cargo.toml Cargo.lock"),
    ("rs", "cargo +nightly update -p serde; cargo build; cargo install ripgrep", "Cargo.lock"),
    ("go/cmd", "go get -u ./...", "../go.mod ../go.sum"),
    ("go", "go mod tidy -diff; go mod download; go install x@latest", ""),
    ("rb", "bundle add rails", "Gemfile Gemfile.lock"),
    ("php", "composer require a/b", "composer.json composer.lock"),
    ("net", "dotnet add App/App.csproj package Dapper", "App/App.csproj"),
    ("app", "flutter pub add http", "pubspec.yaml pubspec.lock"),
]


def test_what_each_command_rewrites(repo):
    for name, text in FILES.items():
        (repo / name).parent.mkdir(parents=True, exist_ok=True)
        (repo / name).write_text(text)
    for folder, command, expected in CASES:
        changes = [each for each in analysis_of(command, repo / folder).effects if each.action != Action.READ]
        assert {os.path.relpath(each.path, repo / folder) for each in changes} == set(expected.split()), (
            command
        )
