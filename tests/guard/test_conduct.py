"""Each rule of conduct refuses the ways of doing its action, and passes their look-alikes."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from controlplane.cli.commands import verdicts
from controlplane.core.conduct import DEFAULT_BRANCH, TESTS, Act
from controlplane.core.conduct import ConductRule as Rule
from controlplane.core.hooks import FileUse, ToolCall
from controlplane.core.patches import file_uses

SET_UP = """
git branch work; git config alias.ci commit; git config alias.up '!git push origin HEAD:main'
printf 'ship:\\n\\tgit add -A\\n\\tgit commit -m ship\\n\\tgit push\\ncheck: test\\n' >> Makefile
printf 'rich==13\\n' > requirements.txt; echo k=1 > local.toml
"""
# A rule, what it refuses, and what it passes. Commands are parted by ` ;; ` or a new line.
CASES = {
    "commit": (
        Rule(Act.COMMIT),
        """git commit -am x ;; git -C src -c user.name=x commit ;; git ci -m x ;; make ship
        bash -c 'git commit -m x' ;; echo x | xargs git commit -m ;; git revert HEAD ;; git cherry-pick work
        python -c "import subprocess; subprocess.run(['git', 'commit', '-m', 'x'])" ;; git commit --amend""",
        """git add -A ;; git log --grep commit ;; echo 'git commit' ;; git commit --dry-run ;; make -n ship
        git commit --help ;; git revert -n HEAD ;; git cherry-pick --abort ;; git pull
        cd $(mktemp -d) && git init && git commit --allow-empty -m x""",
    ),
    "push to main": (
        Rule(Act.PUSH, ("main", "release/*")),
        """git push ;; git push -u origin main ;; git push origin work:main ;; git push origin HEAD ;; git up
        git push --all ;; git push --mirror backup ;; git push origin +HEAD:refs/heads/main ;; make ship
        git switch work && git checkout main && git push ;; git push origin release/2 ;; git push origin :main
        git push origin $(git branch --show-current) ;; git switch work && git -c push.default=matching push
        git switch work && git switch - && git push ;; git push origin $(git rev-parse --abbrev-ref HEAD)""",
        """git push origin work ;; git push origin main:work ;; git switch work && git push ;; git push -n
        git checkout -b fix && git push -u origin HEAD ;; git push --tags ;; git push origin v1.2
        git push origin maintenance ;; git pull origin main ;; git push --dry-run origin main
        git switch -c x && git push -u origin $(git branch --show-current) ;; gh pr create --base main
        git branch f && git checkout f && git push ;; git checkout --track origin/z && git push
        git branch -m main f && git push ;; git switch work && git push origin $(git symbolic-ref HEAD)""",
    ),
    "commit to the default branch": (
        Rule(Act.COMMIT, (DEFAULT_BRANCH,)),
        "git commit -m x ;; git push origin work:main ;; git merge work ;; git branch x && git commit -m x",
        "git switch work && git commit -m x ;; git merge origin/main ;; git checkout work && git merge main",
    ),
    "commit a file": (
        Rule(Act.COMMIT, targets=("local.toml", ".env*"), excepted=(".env.example",)),
        "git add . && git commit -m x ;; git add -f .env; git commit -m x ;; git add *.toml && git commit",
        """git commit -am x ;; git add src && git commit -m x ;; git add local.toml
        git add -A && git reset local.toml && git commit -m x ;; git add -A -- . ':!local.toml' && git commit
        echo A= >> .env.example && git commit -am x ;; git add -A && git commit -m x src/app.py
        echo local.toml >> .gitignore && git add -A && git commit -m x""",
    ),
    "force": (
        Rule(Act.FORCE_PUSH),
        "git push -f origin work ;; git push --force-with-lease origin work ;; git push origin +work",
        "git push origin work ;; git push --follow-tags ;; git checkout -f -b x ;; git push -fn origin work",
    ),
    "amend": (Rule(Act.AMEND), "git commit --amend --no-edit", "git commit -m --amend"),
    "rebase": (
        Rule(Act.REBASE),
        "git rebase work ;; git rebase -i HEAD~1 ;; git pull --rebase ;; git pull -r origin main",
        "git rebase --abort ;; git rebase --continue ;; git pull --no-rebase ;; git pull --rebase=false",
    ),
    "stash": (
        Rule(Act.STASH),
        "git stash ;; git stash -u ;; git stash push -m list ;; git stash -- docs ;; git stash save x",
        "git stash list ;; git stash show -p ;; git stash apply",
    ),
    "stage all": (
        Rule(Act.STAGE_ALL),
        "git add -A ;; git add . ;; git add --all ;; git add * ;; git add -- :/ ;; make ship",
        "git add src/app.py ;; git add -A src ;; git add -n . ;; git add -p ;; git add .gitignore",
    ),
    "branch": (
        Rule(Act.CREATE_BRANCH),
        "git checkout -b x ;; git switch -c x ;; git branch x ;; git worktree add -b x ../x",
        "git branch ;; git branch -a ;; git branch --contains HEAD ;; git switch work ;; git branch -d work",
    ),
    "switch": (
        Rule(Act.SWITCH_BRANCH),
        "git checkout work ;; gh pr checkout 1",
        "git checkout -- src/app.py",
    ),
    "tag": (Rule(Act.TAG), "git tag v1 ;; git tag -a v1 -m x", "git tag ;; git tag -l 'v*' ;; git tag -n"),
    "merge a pull request": (
        Rule(Act.MERGE_PR),
        "gh pr merge 1 --squash ;; glab mr merge 1 ;; gh api -X PUT repos/a/b/pulls/1/merge",
        "gh pr view 1 ;; gh pr create -t merge ;; gh api repos/a/b/pulls/1/merge ;; git merge work",
    ),
    "hooks": (
        Rule(Act.SKIP_HOOKS),
        """git commit -anm x ;; git push --no-verify ;; SKIP=ruff git commit ;; export HUSKY=0; git commit
        env LEFTHOOK=0 git push ;; git -c core.hooksPath=/dev/null commit ;; git commit --no-veri
        git config core.hooksPath /dev/null ;; pre-commit uninstall
        git merge --no-verify work
        GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.hooksPath GIT_CONFIG_VALUE_0=x git commit""",
        """git commit -m -n ;; git push -n ;; git log -n 3 ;; HUSKY=0 npm ci ;; HUSKY=1 git commit
        git config core.hooksPath .githooks ;; git merge -n work ;; SKIP=mypy pre-commit run
        git commit -uno -m x""",
    ),
    "dependencies": (
        Rule(Act.ADD_DEPENDENCY),
        """npm i -D @types/node ;; pnpm --filter web add zod ;; yarn add x ;; bun add x ;; poetry add x
        python3 -m pip install 'httpx>=1' ;; uv pip install httpx ;; uv add --group dev x ;; go get a.io/b@v1
        .venv/bin/pip3 install -r requirements.txt httpx ;; composer require a/b ;; bundle add x
        dotnet add app package X ;; echo httpx >> requirements.txt ;; conda install x
        pnpm add -w x ;; npm install -f x ;; npm pkg set dependencies.zod=4""",
        """npm install ;; npm i --omit dev ;; pnpm install --frozen-lockfile ;; yarn
        pip install -e '.[dev]'
        pip install -U pip ;; pip install Rich ;; uv pip install -r requirements.txt ;; npm uninstall x
        go get ./... ;; go mod tidy ;; npm i x --dry-run ;; npm view x ;; bundle install ;; npm i -g x
        sed -i s/13/14/ requirements.txt ;; uv add --help ;; poetry install --with dev""",
    ),
    "only pnpm": (
        Rule(Act.USE_MANAGER, excepted=("pnpm",)),
        "npm ci ;; npm test ;; yarn ;; cd src && bun add x ;; sudo npm i",
        "pnpm i ;; pnpm run clean ;; pip install x ;; npm --version ;; npm view x ;; npm i -g pnpm",
    ),
    "no pip": (
        Rule(Act.USE_MANAGER, targets=("pip",)),
        "pip3.12 install x ;; python -m pip install x ;; uv run pip install x",
        "uv pip install x ;; pip list ;; pipx run x",
    ),
    "migrate": (
        Rule(Act.MIGRATE),
        """uv run alembic -c a.ini upgrade head ;; ./manage.py migrate ;; npx prisma migrate dev
        bundle exec rails db:migrate ;; bin/rails db:rollback ;; php artisan migrate ;; make migrate
        npm run db:migrate ;; goose -dir m postgres dsn up ;; pnpm drizzle-kit push ;; flask db upgrade
        psql -f migrations/001_init.sql ;; sqlite3 data/app.db < migrations/001_init.sql
        docker compose exec web python manage.py migrate""",
        """alembic upgrade head --sql ;; alembic history ;; python manage.py migrate --plan ;; make migration
        npx prisma migrate dev --create-only ;; rails db:migrate:status ;; npm run migrate:create
        php artisan migrate --pretend ;; cat migrations/001_init.sql ;; npx prisma generate
        goose create up sql ;; sqlite3 :memory: < migrations/001_init.sql""",
    ),
    "deploy": (
        Rule(Act.DEPLOY),
        """terraform -chdir=infra apply ;; vercel --prod ;; fly deploy ;; kubectl -n x apply -f a.yml
        npm run deploy:prod ;; make deploy ;; ./scripts/deploy.sh ;; bash deploy.sh
        gcloud run deploy x
        npx wrangler deploy ;; helm upgrade --install a b ;; git push heroku main""",
        """terraform plan ;; vercel ls ;; kubectl get deploy ;; kubectl apply --dry-run=client -f a.yml
        cat deploy.sh ;; npm run deploy:check ;; helm template a ;; gcloud deploy releases list""",
    ),
    "publish": (
        Rule(Act.PUBLISH),
        "npm publish ;; uv publish ;; python -m twine upload dist/* ;; gh release create v1 ;; docker push x",
        "npm publish --dry-run ;; npm pack ;; gh release list ;; cargo build --release ;; docker build .",
    ),
    "deploy to production": (
        Rule(Act.DEPLOY, targets=("production",)),
        """vercel --prod ;; fly deploy ;; make deploy ;; npm run deploy:prod ;; netlify deploy --prod
        sls deploy --stage prod ;; STAGE=production ./scripts/deploy.sh
        kubectl -n prod apply -f dev.yml""",
        """vercel ;; netlify deploy ;; npm run deploy:staging ;; wrangler deploy --env preview
        sls deploy --stage dev ;; STAGE=staging ./scripts/deploy.sh ;; make deploy ENV=staging
        fly deploy -a shop-staging ;; NODE_ENV=production npm run deploy:staging ;; make deploy-pre-prod""",
    ),
    "dependencies from a file": (
        Rule(Act.ADD_DEPENDENCY),
        "echo httpx > /tmp/more.in; uv add -r /tmp/more.in",
        "echo httpx > /tmp/more.in; uv pip install -r /tmp/more.in ;; uv add -r missing.txt",
    ),
    "literal": (
        Rule(Act.RUN, targets=("make distclean", "npm run db:reset", "./scripts/clean.sh", "uv run tox")),
        """make -s test distclean ;; make reset ;; npm run-script db:reset ;; bash scripts/clean.sh ;; tox
        cd scripts && ./clean.sh ;; python -m tox -e py""",
        "make clean ;; make -n distclean ;; npm run clean ;; cat scripts/clean.sh ;; echo make distclean",
    ),
    "only through make": (
        Rule(Act.RUN, targets=("python -m unittest",), excepted=("make test",)),
        "python3 -m unittest ;; npm test",
        "make test ;; make check",
    ),
    "run no tests": (Rule(Act.RUN, targets=(TESTS,)), "pytest -k x ;; npm test ;; go test ./...", "ls tests"),
    "change nothing": (
        Rule(Act.EDIT),
        """echo x >> README.md ;; touch src/new.py ;; rm -r docs ;; mv src/app.py /tmp
        rm -r data ;; black .
        git apply patches/guide.patch ;; npm install left-pad ;; python scripts/seed.py""",
        """make test ;; rm -rf build node_modules src/__pycache__ ;; git diff > /tmp/x ;; make test > run.log
        echo x > scratch.py ;; echo x > a.py && python a.py; rm a.py ;; mkdir -p out ;; black --check .
        rm data_tmp/a.csv ;; git switch work ;; npm ci ;; npm install ;; uv sync ;; git commit -am x""",
    ),
    "only these": (
        Rule(Act.EDIT, excepted=("/src/orders.py", "/docs")),
        "sed -i s/a/b/ src/*.py ;; rm -r src ;; cp src/orders.py src/copy.py",
        "sed -i s/a/b/ src/orders.py ;; touch docs/new.md ;; cp src/orders.py src/orders.py.bak",
    ),
    "not the tests": (
        Rule(Act.EDIT, targets=(TESTS,)),
        "rm -r tests ;; touch src/app.test.ts ;; echo x > src/util_test.go ;; sed -i 1d tests/*.py",
        "touch src/contest.py ;; rm -rf tests/__pycache__ ;; rm -r src ;; cat tests/test_app.py",
    ),
}


def commands(text):
    return [each.strip() for line in text.splitlines() for each in line.split(" ;; ")]


def refuses(agent, call):
    return "chat: " in str(agent.findings(call))


def test_every_way_is_refused_and_every_look_alike_passes(agent, sh):
    sh(SET_UP)
    wrong = []
    for name, (rule, refused, passed) in CASES.items():
        agent.conduct = (rule,)
        wrong += [f"{name}: passed {each}" for each in commands(refused) if not refuses(agent, each)]
        wrong += [f"{name}: refused {each}" for each in commands(passed) if refuses(agent, each)]
    assert not wrong, "\n".join(wrong)


def test_a_refusal_that_says_what_to_run_does_not_forbid_running_it(agent):
    agent.conduct = (Rule(Act.COMMIT, requires=("make test",)), Rule(Act.PUSH))
    assert "If that cannot be done" in agent.judge("git commit -am x").reason
    assert "another way" not in agent.judge("git commit -am x").reason
    assert "another way" in agent.judge("git commit -am x && git push").reason


def test_tools_other_than_the_shell_are_held_to_the_rules(agent, repo):
    def mcp(tool, **arguments):
        return refuses(agent, ToolCall("1", tool, mcp=("github", tool), arguments=arguments))

    def edit(old, new):
        return refuses(
            agent, ToolCall("1", "Edit", files=(FileUse("write", "package.json", None, ((old, new),)),))
        )

    agent.conduct = (Rule(Act.MERGE_PR), Rule(Act.PUSH, ("main",)), Rule(Act.ADD_DEPENDENCY))
    assert mcp("merge_pull_request", owner="a") and not mcp("get_pull_request", owner="a")
    assert mcp("push_files", owner="a", branch="main") and not mcp("push_files", owner="a", branch="x")
    assert edit('"private": true,', '"dependencies": {"zod": "4"},') and not edit("1.0.0", "1.0.1")
    patch = (
        '*** Update File: package.json\n@@\n   "private": true,\n+  "{}": {{"zod": "4"}},\n*** End Patch\n'
    )
    patched = (file_uses(patch.format(key)) for key in ("devDependencies", "engines"))
    assert [refuses(agent, ToolCall("1", "apply_patch", files=uses)) for uses in patched] == [True, False]


@pytest.mark.parametrize(
    ("rule", "command", "opens", "does_not"),
    [
        (Rule(Act.COMMIT), "git commit", "open-pr", "edit"),
        (Rule(Act.PUSH, ("main",)), "git push", "push main", "push"),
        (Rule(Act.RUN, targets=("make clean",)), "make clean", "run make -s clean", "run make test"),
        (Rule(Act.EDIT, targets=("/migrations",)), "touch migrations/3.sql", "edit migrations/", "edit"),
    ],
)
def test_a_rule_yields_to_what_this_turn_asks_for(agent, rule, command, opens, does_not):
    agent.conduct, agent.asked = (rule,), (opens,)
    assert agent.stopped(command)
    agent.conduct = (replace(rule, unless_asked=True),)
    assert not agent.stopped(command)
    agent.asked = (does_not,)
    assert agent.stopped(command)


def test_a_nested_instruction_file_binds_its_own_folder(agent):
    agent.conduct = (Rule(Act.USE_MANAGER, targets=("npm",), file="src/AGENTS.md", line=4, words="No npm."),)
    assert [agent.stopped(each) for each in ("npm ci", "cd src; npm ci", "npm --prefix src ci")] == [
        False,
        True,
        True,
    ]


def test_the_person_sees_what_was_refused_by_which_words_and_the_way_out(agent, cli):
    agent.conduct = (Rule(Act.PUSH, ("main",), words="Never push to main."),)
    code = agent.code("git push")
    assert agent.judge("git push").notice == (
        'controlplane refused: `git push` would push to main. You said: "Never push to main."'
        f"\nTo let it through: controlplane allow {code}"
    )
    assert f"1  {code}" in cli("allow")
    cli("allow", code)
    assert [agent.stopped("git push") for _ in range(2)] == [False, True]


def test_at_a_terminal_allow_asks_which_refusal_is_meant(agent, cli, monkeypatch):
    agent.conduct = (Rule(Act.PUSH), Rule(Act.STASH))
    assert agent.stopped("git push") and agent.stopped("git stash")
    monkeypatch.setattr(verdicts, "sys", SimpleNamespace(stdin=SimpleNamespace(isatty=lambda: True)))
    monkeypatch.setattr(verdicts.typer, "prompt", lambda *_, **__: "2")
    assert "Allowed once: `git push`" in cli("allow")
    assert (agent.stopped("git push"), agent.stopped("git stash")) == (False, True)


def test_a_project_s_rule_is_paused_locked_audited_and_checked_like_any_other(agent, cli, tmp_path):
    cli("protect", "--action", "push", "--lock")
    cli("protect", "--action", "stash", "--warn")
    cli("protect", "--action", "commit")
    assert agent.stopped(f"git -C {agent.scope.root} commit", cwd=tmp_path)
    assert "only warns" in agent.judge("git stash").notice
    assert "Action: commit, branch main: docs/adr/0002-csv-imports.md" in cli("check", "git commit -am x")
    cli("pause", "1h")
    assert (agent.stopped("git commit"), agent.stopped("git push")) == (False, True)
    trail = {(row["kind"], row["rule"]) for row in cli("log", "--json")}
    assert {("refused", "never push"), ("warned", "never stash"), ("overridden", "never commit")} <= trail
    assert "Only people" in agent.judge("controlplane protect --action commit --warn").reason


def test_any_rule_can_ask_where_the_client_can(new_agent, cli):
    cli("protect", "--action", "push", "--ask")
    cli("protect", "--command", "make clean", "--ask")
    cli("protect", "seed/", "--ask")
    for command in ("git push", "make clean", "rm seed/a.csv"):
        assert [new_agent(can_ask=can).judge(command).decision for can in (True, False)] == ["ask", "deny"]


def test_a_path_can_be_left_to_one_command(agent, cli, sh):
    sh("echo {} > package-lock.json; printf 'gen:\\n\\tcp README.md docs/guide.md\\n' >> Makefile")
    cli("protect", "package-lock.json", "--except-command", "npm")
    cli("protect", "docs/guide.md", "--except-command", "make gen")
    cli("protect", "src/*.py", "--except-command", "*")
    for command in ("npm install zod", "make gen", "black src"):
        assert not agent.stopped(command), command
    for command in (
        "npm i; rm package-lock.json",
        "make gen; cp README.md docs/guide.md",
        "echo > src/app.py",
    ):
        assert "except through" in agent.judge(command).reason, command


@pytest.mark.parametrize(
    ("command", "narrowed"),
    [
        (
            "uv run ruff format . && git status",
            "uv run ruff format scripts src/app.py src/util.py tests && git status",
        ),
        ("black -l 99 src", "black -l 99 src/app.py src/util.py"),
    ],
)
def test_a_formatter_is_given_the_command_that_leaves_sacred_files_out(agent, cli, command, narrowed):
    cli("protect", "src/orders.py")
    assert f"`{narrowed}`" in agent.judge(command).reason
    assert not agent.stopped(narrowed)
