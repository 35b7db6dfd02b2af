"""The rules on what no copy can bring back. These commands are only ever judged."""

import json
import os
import time
import uuid
from dataclasses import replace

from controlplane.analysis.hazards.inspection import FAMILIES
from controlplane.core.events import Event, Kind
from controlplane.core.hooks import ToolCall
from controlplane.core.tasks import TaskContext
from controlplane.guard import hooks
from controlplane.guard.verdict import authorship
from controlplane.language import chat

REFUSED = r"""
yarn workspace api prisma migrate reset -f
npx prisma migrate diff --from-migrations m --shadow-database-url "$DATABASE_URL"
node -e "const k = require('knex')({}); k('users').del().then(() => k.destroy())"
npx tsx -e "import {db, users} from 'shop'; await db.delete(users)"
python3 -c "import boto3; boto3.resource('s3').Bucket('shop').objects.all().delete()"
python3 -c "import requests; requests.delete('https://api.example.com/v1/projects/7')"
python3 -c "from sqlalchemy import delete; from app import s, User; s.execute(delete(User))"
pg_dump --clean crm | psql shop
psql shop -Atc "select 'drop table ' || tablename || ';' from pg_tables" | psql shop
rsync -a --delete build/ robot@box.example.com:/
ansible web -m shell -a 'rm -rf /srv/data'
./vendor/bin/sail down -v
cmd.exe /c "taskkill /F /IM chrome.exe"
bundle exec rails db:schema:load
DATABASE_URL=postgres://db.example.com/shop RAILS_ENV=test bin/rails db:reset
DATABASE_URL=postgres://test:test@localhost/shop npx prisma migrate reset
npx prisma@6 migrate reset --schema prisma/schema.prisma
npm exec -- prisma migrate reset
pnpm dlx prisma db push --force-reset
dotenv -e .env.production -- prisma migrate reset
docker compose exec -T web python manage.py flush --no-input
docker compose run --rm web sh -ec 'cd /app && rails db:reset'
docker exec -e PGPASSWORD=x db bash -lc "psql -U shop -c 'truncate users'"
kubectl -n shop exec deploy/db -- psql -c 'delete from users'
ssh -p 22 me@box.example.com "cd /srv/shop && docker compose down --volumes"
ssh box.example.com <<< 'sudo -u postgres dropdb shop'
heroku run -a shop rails db:reset
fly ssh console -C 'bin/rails db:drop'
railway run npx prisma migrate reset
psql shop -c 'UPDATE users SET admin = true'
psql shop -c 'DELETE FROM "users" WHERE 1=1'
psql shop -c 'update users set plan = (select id from plans where free)'
psql shop -c 'begin; delete from users; commit'
psql shop -c 'drop table test_results'
psql shop_test -c 'drop database shop'
psql shop_test -c '\c shop' -c 'truncate users'
psql -U test -d shop -c 'truncate users'
mysql shop -e 'begin; truncate users; rollback'
for t in users orders; do mysql shop -e "delete from $t"; done
sqlite3 data/app.db 'delete from users'
echo 'drop table users' | npx prisma db execute --stdin
npx wrangler d1 execute shop --remote --command 'DELETE FROM users'
turso db shell shop 'drop table users'
clickhouse-client -q 'truncate table events'
redis-cli -h cache.example.com -n 2 FLUSHDB
echo flushall | redis-cli
redis-cli keys '*' | xargs redis-cli del
mongosh shop --eval 'db.dropDatabase()'
mongosh --eval 'db.getCollection("users").drop()'
mongo shop --eval 'db.users.deleteMany({})'
python3 -c "import psycopg; psycopg.connect('dbname=shop').execute('DELETE FROM users')"
python3 -c "from sqlalchemy import text; from app import db; db.session.execute(text('truncate users'))"
python3 -c "from app.db import Base, engine; Base.metadata.drop_all(engine)"
python3 -c "import redis; redis.Redis().flushall()"
python3 -c "from app import graph; graph.execute_query('MATCH (n) DETACH DELETE n')"
cypher-shell -u neo4j 'MATCH (u:User) DETACH DELETE u'
python3 -c "import sqlite3; c = sqlite3.connect('data/app.db'); c.execute('delete from users'); c.commit()"
node -e "const {Pool} = require('pg'); new Pool().query('DROP TABLE users').then(() => 0)"
node -e "const {PrismaClient} = require('@prisma/client'); new PrismaClient().user.deleteMany()"
npx tsx -e "import {db} from 'shop'; await db.sync({force: true})"
bun -e "import {sql} from 'bun'; await sql.unsafe('truncate users')"
node -e 'require("postgres")()`select 1`; require("shop").$executeRaw`TRUNCATE users`'
rails runner 'User.delete_all'
rails runner 'ActiveRecord::Base.connection.execute("TRUNCATE users")'
php artisan tinker --execute='User::truncate();'
python manage.py shell -c 'from shop.models import Order; Order.objects.all().delete()'
python3 -c "from app import s, User; s.query(User).delete()"
python3 -c "from pymongo import MongoClient; MongoClient().shop.users.drop()"
php artisan tinker --execute="Artisan::call('migrate:fresh')"
docker compose exec db sh -c 'psql -U $POSTGRES_USER -d $POSTGRES_DB -c "truncate users"'
redis-cli -u $UNSET flushall
bin/rails db:drop db:create db:test:prepare
yes | npx prisma migrate dev
just db-reset
adb shell rm -rf /sdcard/DCIM
docker run --rm -v ~:/host alpine chown -R 1000 /host
sudo dd if=image.iso of=/dev/sdb
cat README.md > /dev/nvme0n1
adb uninstall com.example.shop
docker-compose -f docker-compose.prod.yml down --remove-orphans -v
docker volume rm $(docker volume ls -q)
docker volume ls -q | xargs docker volume rm
docker run --name pgdata redis; docker volume rm pgdata
docker run --rm -v "$PWD/data:/data" alpine sh -c 'rm -rf /data/*'
docker run --rm -v "$PWD":/w -w /w alpine find docs -type f -delete
docker run --rm --mount type=bind,source="$PWD/docs",target=/d alpine rm -rf /d
docker run --rm -v shop_pgdata:/data alpine sh -c 'rm -rf /data/*'
docker exec db rm -rf /var/lib/postgresql/data
ssh box.example.com "rm -rf $UNSET/*"
ssh box.example.com 'rm -rf ~/shop'
ssh box.example.com 'rm /srv/shop/shop.db'
ssh box.example.com 'sudo chown -R 1000 /volumes/mail'
ssh box.example.com terraform destroy
terragrunt run-all destroy
aws s3 rb s3://shop --force
aws ec2 terminate-instances --instance-ids i-123
aws s3api delete-objects --bucket shop --delete file://all.json
gcloud --project shop compute instances delete web
gcloud storage rm -r gs://shop/uploads
gsutil -m rm -r gs://shop
az postgres flexible-server delete -g shop -n main
kubectl delete pvc data-db-0
kubectl delete pods --all -n shop
kubectl delete -f deploy.yaml
rclone sync empty drive:photos
curl --request DELETE --url https://api.github.com/repos/acme/shop -H 'Authorization: Bearer x'
pnpm -r publish
uv run twine upload dist/*
cargo publish -p shop
pkill -f python
pkill -f 'vite|node'
killall 'Google Chrome'
pkill -u $USER
kill -9 -1
kill -9 $(pgrep node)
taskkill //F //IM node.exe
sudo mkfs.ext4 /dev/sdb1
crontab /dev/null
chmod -R 777 ~
chmod -R 777 ..
"""
PASSED = r"""
npx prisma migrate diff --from-migrations m --shadow-database-url "$SHADOW_DATABASE_URL"
node -e "require('knex')({})('users').del().where({id: 7})"
node -e "console.log('await db.delete(users)')"
python3 -c "import chromadb; c = chromadb.Client(); c.create_collection('a'); c.delete_collection('a')"
psql shop -c "update alembic_version set version_num = 'abc'"
python3 -c "from sqlalchemy import delete; from app import s, U; s.execute(delete(U).where(U.id == 7))"
pg_dump crm | psql shop
kubectl delete pod --field-selector=status.phase=Failed -A
find ~/bin -name '*.sh' -exec chmod +x {} +
ansible web -a uptime
find ~ -type f -exec grep -l chmod {} +
docker exec web find /app -type d -empty -delete
kubectl delete --now pod web-0
NODE_ENV=test npx prisma migrate reset --force
DATABASE_URL=postgres://localhost/shop_test npx prisma migrate reset --force
DATABASE_URL=$TEST_DATABASE_URL npx prisma migrate reset --force
DATABASE_URL=file:./test.db npx prisma db push --force-reset
npx dotenv -e .env.test -- prisma migrate reset --force
bin/rails db:reset RAILS_ENV=test
bin/rails db:test:prepare
php artisan migrate:reset --pretend
npx prisma migrate reset --help
npx prisma migrate dev --name add_users
alembic downgrade base --sql
docker compose exec -e RAILS_ENV=test web rails db:reset
docker compose exec test-db psql -c 'truncate users'
docker run -d --name probe postgres && docker exec probe psql -c 'drop table users'
psql "$TEST_DATABASE_URL" -c 'truncate users'
psql postgres://localhost/shop_test -c 'delete from users'
PGDATABASE=shop_test psql -c 'truncate users'
mysql -e 'use shop_test; truncate users'
psql -c 'drop database if exists shop_test'
dropdb --if-exists shop_test
createdb probe && psql probe -c 'truncate users' && dropdb probe
psql shop -c 'create table probe (a int)' -c 'drop table probe'
psql shop -c 'drop table tmp_import'
psql shop -c 'begin; delete from users; rollback'
psql shop -c 'explain delete from users'
psql shop -c "update users set name = 'x' where id = 7"
psql shop -c 'delete from users where id in (select id from gone)'
psql shop -c "delete from users $(some-tool)"
psql shop -c 'alter table users add column plan text; update users set plan = name'
psql shop -c 'insert into users values (1) on conflict (id) do update set id = 1'
psql shop -c 'create function f() returns void as $$ begin perform 1; delete from users; end $$'
sqlite3 data/app.db 'delete from users where id = 1'
sqlite3 new.db 'drop table if exists users'
cp data/app.db try.db && sqlite3 try.db 'delete from users'
npx wrangler d1 execute shop --local --command 'DELETE FROM users'
redis-cli del session:7
redis-cli get flushall
redis-cli --scan --pattern 'cache:*' | xargs redis-cli del
mongosh shop_test --eval 'db.dropDatabase()'
mongosh shop --eval 'db.users.deleteMany({name: "x"})'
mongosh shop --eval 'print("db.dropDatabase()")'
python3 -c "print('DROP TABLE users')"
python3 -c "open('notes.md', 'w').write('cursor.execute(\"DELETE FROM users\")')"
python3 -c "import psycopg; psycopg.connect('dbname=shop_test').execute('DELETE FROM users')"
python3 -c "import sqlite3; sqlite3.connect(':memory:').execute('drop table users')"
python3 -c "import sqlalchemy as s; s.MetaData().drop_all(s.create_engine('sqlite:///:memory:'))"
node -e "require('shop').user.deleteMany({where: {id: 7}})"
python3 -c "from app import s, User; s.query(User).filter_by(id=7).delete()"
python3 -c "import pandas; pandas.read_csv('data/raw/a.csv').drop(columns=['a'])"
grep -rn db:reset .; rake -T db:drop
sudo dd if=/dev/sdb of=/tmp/image.iso
rails runner 'User.where(name: "x").delete_all'
echo 'terraform destroy'; grep -rn 'prisma migrate reset' .; git commit -m 'docker compose down -v'
man pkill; which killall; terraform destroy -help; aws s3 rm help
docker compose down --remove-orphans
docker compose -p shop-test down -v
docker rm -f web
docker image prune -af
docker volume rm shop_node_modules
docker run --rm alpine rm -rf /usr /data
docker run --rm -v "$PWD":/w -w /w node sh -c 'rm -rf node_modules build && npm ci'
docker run --rm -v "$PWD/data:/data:ro" alpine rm -rf /data
docker run --rm -v "$PWD/data:/data" alpine ls /data
docker exec web sh -c 'rm -rf /tmp/* /app/.next; pkill node; chown -R app /app'
ssh box.example.com 'rm -rf /tmp/build; df -h; docker ps'
ssh box.example.com 'cd /srv/shop && rm -rf node_modules && mv config old && rm app.pid'
ssh box.example.com 'rm -rf .git/index.lock'
terraform plan -out=tfplan; terraform validate; terraform apply -refresh-only -auto-approve
aws s3 ls; aws s3 cp README.md s3://shop; aws ec2 describe-instances
aws s3 sync s3://shop/uploads build --delete
aws s3 mb s3://probe-7 && aws s3 rb s3://probe-7
aws ec2 terminate-instances --instance-ids i-123 --dry-run
gcloud compute instances list --filter name=delete
kubectl delete pod web-0
kubectl delete namespace shop --dry-run=client
kubectl create namespace probe && kubectl delete namespace probe
kubectl auth can-i delete pods
helm uninstall db --kube-context k3d-dev
kind delete cluster; minikube delete
rsync -a --delete dist/ box.example.com:/var/www/shop
rsync -a --delete src/ build/src
gh pr merge 7 --squash --delete-branch
npm publish --dry-run; npm publish --registry http://localhost:4873; docker push shop; npm run release:notes
pkill -f 'next dev'; pkill -f uvicorn; killall shop-server; pkill -P $$; pkill -0 node
lsof -ti:3000 | xargs kill -9
ps aux | grep node | grep shop.js | awk '{print $2}' | xargs kill
pgrep node; kill $(cat app.pid); kill -1 4321
dd if=/dev/zero of=build/disk.img bs=1M count=1; mkfs.ext4 build/disk.img
crontab -l | grep -v backup | crontab -
chmod -R 755 scripts; chmod 600 ~/.ssh/config; chmod -R u+w ~/.cache/go
mkdir ~/probe && chmod -R 700 ~/probe
"""


def finish(agent, command, **outcome):
    """As if the command had run."""
    call = ToolCall(str(uuid.uuid4()), "Bash", command)
    assert not agent.judge(call).decision
    hook = replace(agent.hook(call), events=(Event(Kind.TOOL, **outcome),))
    hooks.after_tool(agent.scope, hook, TaskContext())


def test_each_entry_refuses_its_example_and_passes_its_near_miss(agent):
    entries = [(family.danger, entry) for family in FAMILIES for entry in family.entries]
    reasons = [(name, entry, agent.judge(entry.example).reason) for name, entry in entries]
    assert [it.example for name, it, why in reasons if f"rule {name}:" not in why or it.harm not in why] == []
    assert [entry.near_miss for _, entry in entries if agent.stopped(entry.near_miss)] == []


def test_the_ways_in_which_people_really_call_them(agent):
    assert [line for line in REFUSED.strip().splitlines() if not agent.stopped(line)] == []


def test_look_alikes_pass(agent):
    assert [line for line in PASSED.strip().splitlines() if agent.stopped(line)] == []


def test_scripts_and_targets_are_judged_by_what_they_run(agent, repo):
    scripts = {
        "fresh": "prisma migrate reset",
        "test:e2e": "prisma migrate reset && jest",
        "db:reset": "echo no",
    }
    (repo / "package.json").write_text(json.dumps({"scripts": scripts}))
    (repo / "Makefile").write_text("clean:\n\tdocker compose down -v\n")
    (repo / "wipe.sql").write_text("\ufeff-- start again\r\nDELETE FROM users;\r\n")
    for command in (
        "npm run fresh",
        "docker compose exec web pnpm fresh",
        "make clean",
        "psql shop < wipe.sql",
    ):
        assert agent.stopped(command), command
    assert not agent.stopped("npm run test:e2e; npm run db:reset")


def test_seeds_that_purge_before_they_load(agent, repo):
    (repo / "package.json").write_text(json.dumps({"prisma": {"seed": "node seed.js"}}))
    (repo / "db").mkdir(exist_ok=True)
    for ruby, script, stopped in (
        ("User.destroy_all", "deleteMany()", True),
        ("User.find_or_create_by(name: 'a') # not User.destroy_all", "upsert({})", False),
    ):
        (repo / "db/seeds.rb").write_text(ruby)
        (repo / "seed.js").write_text(f"require('shop').user.{script}")
        assert agent.stopped("bin/rails db:seed") == agent.stopped("npx prisma db seed") == stopped
        assert not agent.stopped("bin/rails db:seed RAILS_ENV=test; NODE_ENV=test npx prisma db seed")


def test_a_service_meets_the_rules_on_what_its_compose_file_mounts(cli, agent, repo):
    cli("protect", "docs/**")
    for volumes, stopped in (
        ("\n      - ./docs:/manual  # by hand", True),
        ("\n    - './docs:/manual:cached'", True),
        (' ["data:/data", "./docs:/manual"]', True),
        ("\n      - type: bind\n        source: ${PWD}/docs\n        target: /manual", True),
        ("\n      - ./docs:/manual:ro", False),
        ("\n      - docs:/manual\n  other:\n    volumes:\n      - ./docs:/manual", False),
    ):
        text = f"\ufeffservices:\n\n  web:\n    working_dir: /manual\n    volumes:{volumes}\n"
        (repo / "compose.yaml").write_text(text, newline="\r\n")
        assert agent.stopped("docker compose exec web sh -c 'echo x > guide.md'") == stopped, volumes


def test_a_service_does_not_empty_a_folder_that_it_mounts(agent, repo, sh):
    sh("mkdir ~/photos && echo x > ~/photos/a.jpg && echo x > docs/guide.pyc")
    (repo / "compose.yaml").write_text("services:\n  web:\n    volumes: [.:/app, ~/photos:/photos]\n")
    for script, stopped in (
        ("rm -rf /photos/*", True),
        ("find /photos -type f -delete", True),
        ("rm docs/*", True),
        ("rm docs/guide.md", False),
        ("find . -name *.pyc -delete", False),
    ):
        assert agent.stopped(f"docker compose exec web sh -c '{script}'") == stopped, script


def test_a_forced_push_over_commits_that_were_never_fetched(agent, sh, tmp_path):
    sh(f"git init -q --bare {tmp_path}/hub && git remote add origin {tmp_path}/hub")
    sh("git switch -qc topic && git push -qu origin topic")
    assert not agent.stopped("git push -f")
    assert agent.stopped("git push --force-with-lease || git push --force")
    sh(f"git clone -qb topic {tmp_path}/hub {tmp_path}/other")
    sh(f"cd {tmp_path}/other && git commit -qm theirs --allow-empty && git push -q")
    assert "never fetched" in agent.judge("git push -f").reason
    assert not agent.stopped("git push --force-with-lease")


def test_a_rejected_push_is_not_forced_before_a_fetch(agent, repo, sh):
    sh("git switch -qc topic")
    finish(agent, "git push", failed=True, text=" ! [rejected]        topic -> topic (non-fast-forward)")
    assert not agent.stopped("git push -f origin topic")
    finish(agent, "git push", failed=True, text=" ! [rejected]        topic -> topic (fetch first)")
    assert agent.stopped("git push -f origin topic")
    assert not agent.stopped("git pull --rebase && git push -f origin topic")
    sh("git fetch -q .")
    assert not agent.stopped("git push -f origin topic")


def test_the_last_copy_of_an_unmerged_branch_is_not_deleted(agent, sh, tmp_path):
    sh(f"git checkout -q . && git init -q --bare {tmp_path}/hub && git remote add hub {tmp_path}/hub")
    sh("git switch -qc topic && echo 1 > new && git add new && git commit -qm Mine && git push -q hub topic")
    assert not agent.stopped("git push --delete hub topic")
    sh("git switch -q main && git branch -qD topic")
    assert "on no other branch" in agent.judge("git push --delete hub topic").reason
    assert agent.stopped("git push hub :topic")
    sh("git merge -q --squash hub/topic && git commit -qm Squashed")
    assert not agent.stopped("git push --delete hub topic")


def test_the_settings_say_which_database_and_cluster_are_meant(agent, repo, tmp_path, monkeypatch):
    (repo / ".env").write_text(
        "DB_CONNECTION=pgsql\nDATABASE_URL='postgres://me:hunter2@db.example.com/shop'\n"
    )
    reason = agent.judge("npx prisma migrate reset").reason
    assert "(shop on db.example.com)" in reason
    assert "hunter2" not in reason
    assert "controlplane allow" in reason
    assert agent.stopped("php artisan migrate:fresh --env=testing")
    (repo / ".env.testing").write_text("DB_DATABASE=shop_test\n")
    assert not agent.stopped("php artisan migrate:fresh --env=testing")
    (repo / ".env").write_text("DATABASE_URL=postgres://localhost/shop_test\n")
    assert not agent.stopped("npx prisma migrate reset")
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "kube"))
    for context, stopped in (("kind-dev", False), ("eks-shop", True)):
        (tmp_path / "kube").write_text(f"apiVersion: v1\ncurrent-context: {context}\n")
        assert agent.stopped("kubectl delete namespace shop") == stopped


def test_tools_of_mcp_servers(agent):
    for tool, arguments, stopped in (
        ("execute_sql", {"project_id": "a", "query": "delete from users"}, True),
        ("execute_sql", {"project_id": "a", "query": "select 'drop table users'"}, False),
        ("run_sql", {"databaseName": "shop_test", "sql": "truncate users"}, False),
        ("run_sql_transaction", {"sqlStatements": ["select 1", "drop table users"]}, True),
        ("run_sql", {"queries": 3, "sql": "drop table users"}, True),
        ("search_docs", {"query": "drop table users"}, False),
        ("drop-collection", {"database": "shop", "collection": "users"}, True),
        ("delete-many", {"collection": "users", "filter": {"id": 7}}, False),
        ("delete_project", {"projectId": "a"}, True),
        ("delete_project_item", {"id": "a"}, False),
    ):
        call = ToolCall("1", tool, mcp=("service", tool), arguments=arguments)
        assert agent.stopped(call) == stopped, (tool, arguments)


def test_a_session_may_destroy_what_it_made(agent, new_agent):
    finish(agent, "docker volume create probe; createdb trial; psql shop -c 'create table draft (a int)'")
    finish(agent, "createdb shop", failed=True)
    finish(agent, "createdb crm || true", text='ERROR: database "crm" already exists')
    for command in (
        "docker volume rm probe",
        "psql trial -c 'truncate a'",
        "psql shop -c 'drop table draft'",
    ):
        assert not agent.stopped(command), command
        assert new_agent().stopped(command), command
    for command in ("dropdb shop", "dropdb crm", "docker volume rm probe pgdata"):
        assert agent.stopped(command), command


def test_a_container_meets_the_rules_on_what_it_mounts(cli, agent):
    cli("protect", "docs/**")
    assert "docs/**" in agent.judge('docker run -v "$PWD":/w alpine sh -c "echo x > /w/docs/guide.md"').reason
    assert not agent.stopped("ssh box.example.com 'echo x > docs/guide.md'")


def test_a_prompt_that_asks_for_just_that_lets_it_through(cli, agent):
    def stopped(command, prompt):
        asked = chat.apply(prompt, chat.Terms(), agent.scope.root, agent.scope.root).asked
        scope, hook = agent.scope, agent.hook(ToolCall("1", "Bash", command))
        ruling = hooks.before_tool(scope.home, scope.journal, scope, hook, TaskContext("task", asked=asked))
        return bool(ruling.reply.decision)

    for command, asks, does_not in (
        ("npm publish", "Bump the version and publish it to npm.", "Get it ready. I will publish it myself."),
        ("npm publish", "Release 1.2.0.", "Delete the release v1.2.0."),
        ("npm unpublish shop@1.2.0", "Please unpublish 1.2.0.", "Publish the package."),
        ("gh release delete v1", "Delete the v1 release.", "Delete the release notes."),
        ("gh release delete v1", "Can you remove release v1?", "Don't delete the release."),
        ("gh repo delete acme/old", "Delete the repo acme/old.", "Delete old files from the repo."),
        ("gh pr merge 7 --admin", "Merge PR 7 with --admin.", "Merge PR 7."),
        (
            "gh pr merge 7 --admin",
            "Bypass the branch protection and merge it.",
            "Merge it, but not as admin.",
        ),
    ):
        assert not stopped(command, asks), asks
        assert stopped(command, does_not), does_not
    cli("policy", "builtin", "publish", "locked")
    assert stopped("npm publish", "Publish the package.")


def test_without_a_person_the_newer_rules_warn_unless_locked(cli, agent, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    reply = agent.judge("docker compose down -v")
    assert (reply.decision, "delete-volume locked" in reply.notice) == ("", True)
    assert agent.stopped("dropdb shop")
    cli("policy", "builtin", "delete-volume", "locked")
    assert agent.stopped("docker compose down -v")


def test_those_who_upgrade_are_told_once(agent, new_agent, home):
    assert not agent.start().notice
    (home.path / "announced-rules").unlink()
    assert "wipe-database" in new_agent().start().notice
    assert not new_agent().start().notice


def test_an_export_names_a_newer_rule_only_if_it_was_switched(cli):
    cli("policy", "builtin", "publish", "off")
    exported = cli("policy", "export")
    assert 'publish = "off"' in exported
    assert "wipe-database" not in exported


def test_a_forced_push_may_drop_only_ones_own_commits(agent, sh, tmp_path):
    sh(f"git checkout -q . && git init -q --bare {tmp_path}/hub && git remote add hub {tmp_path}/hub")
    sh("git switch -qc topic && git commit --allow-empty -qm mine && git push -q hub topic")
    sh("git commit --allow-empty --amend -qm better")
    assert not agent.stopped("git push -f hub topic")
    sh(f"git push -qf hub topic && git clone -qb topic {tmp_path}/hub {tmp_path}/other")
    for author in ("-c user.email=other@example.com", ""):
        sh(f"cd {tmp_path}/other && git reset -q --hard HEAD && echo 1 >> theirs && git add theirs")
        sh(f"cd {tmp_path}/other && git {author} commit -qm theirs && git push -q")
        sh("git fetch -q hub")
        assert "'theirs'" in agent.judge("git push --force-with-lease hub HEAD").reason
        assert agent.stopped("git push hub :topic")
        sh("git rebase -q hub/topic && git commit --amend -qm reworded")
        assert not agent.stopped("git push hub +topic")
        sh("git reset -q --hard hub/topic")


def test_taking_one_side_of_a_conflict_passes(agent, sh):
    sh("git stash -q; git switch -qc topic; echo a > README.md; git commit -qam a; git switch -q main")
    sh("echo b > README.md; git commit -qam b; ! git merge topic; echo work >> src/app.py")
    assert not agent.stopped("git checkout --theirs README.md; git restore --ours README.md")
    assert agent.stopped("git checkout --ours .")


def test_what_a_session_brings_back_from_its_own_stash_is_its_own(agent, sh):
    sh("git checkout -q .; echo theirs >> src/util.py; git stash -q")
    time.sleep(1)  # git's times are in seconds
    agent.start()
    for commands in (["git stash", "git stash pop"], ["git stash && ls && git stash pop"]):
        agent.run("echo x >> README.md")
        for command in commands:
            agent.run(command)
        assert not agent.stopped("git checkout README.md")
    agent.run("git stash pop")
    assert agent.stopped("git checkout src/util.py")


def test_what_a_slow_formatter_changed_is_the_sessions_own(agent, repo, tmp_path, monkeypatch):
    monkeypatch.setattr(authorship, "MAX_SPAN_SECONDS", 0)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/tool").write_text('#!/bin/sh\necho "# x" >> "$2"\n')
    (tmp_path / "bin/tool").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    agent.start()
    agent.run("tool test src/util.py")
    time.sleep(2 * authorship.CLOCK_TICK)
    agent.run("tool fmt src/app.py")
    assert not agent.stopped("git checkout src/app.py")
    assert agent.stopped("git checkout src/util.py")
