"""The commands that do an action, and those that check the code. `usage` says how a pattern is read."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

from controlplane.analysis.usage import Call, Table
from controlplane.core.conduct import BUILD, FORMATTER, LINTER, PRODUCTION, STAGES, TESTS, TYPE_CHECK, Act

NODE = "npm|pnpm|yarn|bun"
_TASKS = "make|just|task|mage|invoke|inv|rake|poe"
# A task or a script is known by its name too, since what it runs cannot always be followed.
_NAMED = (
    f"{_TASKS} ...",
    f"{NODE}|composer|turbo|nx|mise|pdm|hatch|pixi run|run-script",
    "pnpm|yarn|bun|turbo",
)
_ONLY_LOOKS = re.compile(
    r"[:_.-](check|status|plan|dry|dry-?run|diff|list|ls|logs?|info|test|lint|validate|verify|help|notes"
    r"|create|new|make|generate|gen|show|history|build)\b"
)
_BUMPS = "npm|pnpm version major|minor|patch|pre*|[0-9]* !--no-git-tag-version"
_REHEARSALS = ("--dry-run", "--dryrun", "--dry", "--noop", "--pretend", "--what-if")
_STAGE_VARIABLES = ("STAGE", "ENV", "ENVIRONMENT", "APP_ENV", "DEPLOY_ENV", "TF_WORKSPACE", "AWS_PROFILE")
_STAGES = {
    stage: rf"(?<![a-z])(?<!pre-)(?!(?<=--)stage)({words})(?![a-z])" for stage, words in STAGES.items()
}


def _named(names: str) -> list[str]:
    return [f"{runner} {names}" for runner in _NAMED]


def _or_longer(*names: str) -> str:
    return "|".join(f"{name}|{name}[:_-]*" for name in names)


PUBLISH_A_PACKAGE = [
    f"{NODE}|lerna|changeset|jsr|deno|vsce|ovsx|cargo|uv|poetry|pdm|hatch|flit|rye|maturin publish",
    "yarn npm publish",
    "twine|maturin upload",
    "setup.py ... upload",
    "gem|helm|nuget push",
    "dotnet nuget push",
    "mvn|mvnw ... deploy|release:perform",
    "gradle|gradlew ... publish|publishToSonatype|publishToMavenCentral|publishPlugins",
    "mix hex.publish",
    "dart|flutter pub publish",
    "pod trunk push",
    "goreleaser release !--snapshot",
    "semantic-release|release-it|np",
]
ACTIONS = {
    Act.MIGRATE: [
        "alembic upgrade|downgrade !--sql",
        "flask db upgrade|downgrade !--sql",
        "aerich upgrade|downgrade",
        "manage.py|django-admin|django migrate !--plan !--check !--list",
        "yoyo apply|rollback|reapply",
        "rails|rake ... db:migrate|db:migrate:up|db:migrate:down|db:migrate:redo|db:migrate:reset",
        "rails|rake ... db:rollback|db:prepare|db:setup|db:reset|db:schema:load",
        "prisma migrate dev|deploy|reset !--create-only",
        "prisma|supabase db push",
        "supabase db reset",
        "supabase migration|migrations up|down",
        "drizzle-kit migrate|push|push:*",
        "knex migrate:latest|migrate:up|migrate:down|migrate:rollback",
        "sequelize|sequelize-cli db:migrate|db:migrate:undo*",
        "typeorm|typeorm-ts-node-commonjs|typeorm-ts-node-esm migration:run|migration:revert|schema:sync",
        "mikro-orm migration:up|migration:down|migration:fresh",
        "ace migration:run|migration:rollback|migration:fresh|migration:refresh|migration:reset",
        "node-pg-migrate|db-migrate|migrate-mongo|sql-migrate|dbmate up|down|redo|migrate|rollback",
        "migrate up|down|goto",
        *(f"goose {dsn}up|up-to|up-by-one|down|down-to|redo" for dsn in ("", "postgres|mysql|sqlite3 * ")),
        "wrangler d1 migrations apply",
        "hasura|atlas migrate apply|down",
        "atlas schema apply",
        "artisan migrate|migrate:fresh|migrate:refresh|migrate:reset|migrate:rollback",
        "console doctrine:migrations:migrate|doctrine:migrations:execute|d:m:m",
        "phinx migrate|rollback",
        "flyway migrate|undo",
        "liquibase update|update-count|rollback|rollback-count",
        "sqitch deploy|revert",
        "mvn|mvnw ... flyway:migrate|liquibase:update",
        "gradle|gradlew ... *flywayMigrate",
        "diesel migration run|revert|redo",
        "sqlx migrate run|revert",
        "cargo sqlx migrate run|revert",
        "sea-orm-cli migrate up|down|fresh|refresh|reset",
        "mix ... ecto.migrate|ecto.rollback|ecto.reset|ecto.setup",
        "dotnet ef database update",
        "migrate.sh|migrate.py|run_migrations.sh|run_migrations.py|run-migrations.sh",
        *_named(_or_longer("migrate", "db[:_-]migrate", "db[:_-]push", "db[:_-]upgrade", "prisma:migrate")),
        *_named("migration:run|migrations:run|migration:up|run-migrations"),
    ],
    Act.DEPLOY: [
        "terraform|tofu|terragrunt apply|destroy",
        "terragrunt run-all apply|destroy",
        "pulumi up|update|destroy",
        "cdk|cdktf|sam|serverless|sls|sst|firebase|fly|flyctl|netlify|wrangler|eb|copilot|kamal deploy",
        "vercel|vc|railway|convex|modal|amplify|zappa|chalice|azd|dep|deployctl|shuttle|okteto deploy",
        "vercel|vc promote|redeploy|rollback",
        "wrangler publish",
        "wrangler pages|versions deploy|publish",
        "railway|azd up",
        "amplify push|publish",
        "supabase functions deploy",
        "kubectl|oc apply|replace",
        "kubectl|oc set image",
        "kubectl|oc rollout restart|undo",
        "helm install|upgrade|rollback",
        "helmfile apply|sync",
        "skaffold run|deploy",
        "argocd app sync",
        "nomad job run",
        "docker stack deploy",
        "gcloud ... app|run|functions|jobs deploy",
        "aws cloudformation deploy|create-stack|update-stack",
        "aws lambda update-function-code",
        "aws ecs update-service|deploy",
        "aws deploy create-deployment",
        "az webapp|containerapp|functionapp deploy|up",
        "az deployment * create",
        "func azure functionapp publish",
        "heroku container:release",
        "cf push",
        "cap * deploy",
        "ansible-playbook !--check !--syntax-check !--list-tasks !--list-hosts",
        "mkdocs gh-deploy",
        "eas update|submit",
        "gh workflow run *[dD]eploy*",
        "git push heroku|dokku",
        "deploy|deploy.sh|deploy.py|deploy.js|deploy.ts|deploy-prod.sh|deploy_prod.sh|gh-pages",
        *_named(_or_longer("deploy")),
    ],
    Act.PUBLISH: [
        *PUBLISH_A_PACKAGE,
        "docker|podman|buildah push",
        "docker|podman image|compose|manifest push",
        "docker|podman ... build --push",
        "gh|glab release create|upload !--draft",
        "publish.sh|release.sh",
        *_named(f"{_or_longer('publish')}|release"),
    ],
    Act.OPEN_PR: [
        "gh pr create|new",
        "glab mr create|new",
        "hub pull-request",
        "az repos pr create",
        "gt submit",
    ],
    Act.MERGE_PR: [
        "gh pr merge !--disable-auto",
        "glab mr merge|accept",
        "gh|glab api -X|--method=put ... *pulls/*/merge|*merge_requests/*/merge",
        "curl -X|--request=put ... *pulls/*/merge|*merge_requests/*/merge",
        "gh api graphql ... *mergePullRequest*|*enablePullRequestAutoMerge*",
        "az repos pr update --status=completed",
    ],
    Act.PUSH: [
        "git subtree push",
        "gt submit",
        "jj git push",
        "gh repo create --push",
        "glab mr create --push",
    ],
    Act.COMMIT: ["cz commit|c", "gt create|modify", "jj commit", _BUMPS],
    Act.TAG: [_BUMPS],
    Act.SWITCH_BRANCH: ["gh pr checkout", "glab mr checkout"],
    Act.SKIP_HOOKS: ["pre-commit|prek|lefthook|husky uninstall", "overcommit --uninstall"],
}

CHECKS = {
    TESTS: [
        "pytest|py.test|unittest|nose2|tox|nox|jest|vitest|mocha|ava|karma|rspec|phpunit|pest|ctest|bats",
        "go|cargo|dotnet|swift|mix|deno|dart|flutter|bazel|sbt|stack|cabal|lein|meson|playwright|ng test",
        "rails|artisan|manage.py|django-admin|hatch|rye|composer|nx|forge test",
        "cargo nextest run",
        "cypress run",
        "zig build test",
        "xcodebuild ... test",
        "node --test",
        "mvn|mvnw|gradle|gradlew ... test|*:test|verify|check",
        "npm test|t",
        "test.sh|run_tests.sh|run-tests.sh|runtests.sh|run_tests.py|runtests.py",
        *_named(f"{_or_longer('test', 'tests')}|spec|check|ci|verify"),
    ],
    LINTER: [
        "eslint|oxlint|stylelint|standard|flake8|pylint|rubocop|golangci-lint|staticcheck|shellcheck|phpcs",
        "swiftlint|ktlint|detekt|phpstan|hadolint|tflint|markdownlint|yamllint|lint.sh",
        "ruff|biome check|lint|ci",
        "cargo clippy",
        "go vet",
        "deno|next|ng|nx|sqlfluff lint",
        "dart|flutter analyze",
        "mix credo",
        "pre-commit|prek run",
        *_named(f"{_or_longer('lint')}|check|ci|verify"),
    ],
    TYPE_CHECK: [
        "mypy|pyright|basedpyright|tsc|tsgo|vue-tsc|svelte-check|flow|phpstan|psalm",
        "cargo|deno|ty|pyrefly|astro check",
        *_named("typecheck|type-check|check-types|check:types|types|tsc|mypy|check|ci|verify"),
    ],
    FORMATTER: [
        "black|prettier|gofmt|gofumpt|goimports|rustfmt|clang-format|yapf|pint|shfmt",
        "ruff|biome|dotnet|dart|mix format",
        "cargo|go|deno|dprint|terraform|tofu|zig fmt",
        "biome check",
        "pre-commit|prek run",
        *_named(_or_longer("format", "fmt", "prettier")),
    ],
    BUILD: [
        "go|cargo|dotnet|swift|zig|bazel|vite|next|ng|nx|uv|poetry|hatch|docker|flutter build",
        "mvn|mvnw|gradle|gradlew ... build|assemble|compile|package|install|verify",
        "cmake --build",
        "tsc !--noEmit",
        "webpack|ninja|xcodebuild|build|build.sh",
        *_named(f"{_or_longer('build')}|all|compile"),
    ],
}

_ACTIONS = Table((pattern, act) for act, patterns in ACTIONS.items() for pattern in patterns)
_CHECKS = Table((pattern, kind) for kind, patterns in CHECKS.items() for pattern in patterns)
_BY_TASK_NAME = {program for runner in _NAMED for program in runner.split()[0].split("|")}


def acts_of(argv: Sequence[str]) -> list[Act]:
    """What an `Invocation.argv` does, of the actions that its words alone tell."""
    if argv[0] in ("sh", "bash", "zsh") and argv[1:] and not argv[1].startswith("-"):
        argv = [os.path.basename(argv[1]), *argv[2:]]
    call, found = Call.of(argv), [act for act, _ in _ACTIONS.find(argv)]
    if call.program in ("vercel", "vc") and "".join(call.args[:1]) in ("", ".", "--prod", "--yes", "-y"):
        found.append(Act.DEPLOY)  # which is what it does when it is given no subcommand
    if not found or is_rehearsal(call):
        return []
    names = [word for word in call.args if not word.startswith("-") and "=" not in word]
    if call.program in _BY_TASK_NAME and names and _ONLY_LOOKS.search(names[-1]):
        return []
    return list(dict.fromkeys(found))


def stages_of(argv: Sequence[str], via: str, env: Mapping[str, str]) -> tuple[str, ...]:
    """Where a deploy goes, by its own words, or else those of the task that started it, or its variables."""
    chosen = " ".join(env.get(name, "") for name in _STAGE_VARIABLES)
    for words in (" ".join(argv), via, chosen):
        if found := tuple(stage for stage, pattern in _STAGES.items() if re.search(pattern, words, re.I)):
            return (PRODUCTION,) if PRODUCTION in found else found
    is_draft = Call.of(argv).program in ("vercel", "vc", "netlify") and not {"promote", "rollback"} & set(
        argv
    )
    return ("preview",) if is_draft else ()


@lru_cache(maxsize=256)
def checks_of(argv: tuple[str, ...]) -> set[str]:
    """The kinds of check that a command is."""
    found = {kind for kind, _ in _CHECKS.find(argv)}
    return found | {BUILD} if argv == ("make",) else found


def is_rehearsal(call: Call) -> bool:
    """A dry run, or a question about the program itself."""
    prints = (
        call.program in ("make", "just", "rake", "git", "cargo")
        and "-n" in call.args
        and "commit" not in call.args
    )
    asks = call.asks_for_help() or call.args in (("--version",), ("-v",), ("-V",), ("version",))
    return prints or asks or call.has(*_REHEARSALS)
