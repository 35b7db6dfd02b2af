"""Frameworks, ORMs and tools that reset, drop or purge a database. SQL itself is read in `statements`."""

from __future__ import annotations

import re

from controlplane.analysis.hazards import disposable
from controlplane.analysis.hazards.entries import UNKNOWN_PROGRAM, Entry, Match
from controlplane.analysis.hazards.statements import EMPTIES_GRAPH
from controlplane.analysis.values import known

EMPTIES = "empty the whole database"
DROPS = "drop the database"
FORCES = "force the schema, and drop the tables and columns that differ, with their data"
REVERTS = "take back every migration, which drops all tables"
PURGES = "delete the rows that are there before it loads its own"

_MYSQL_DUMP = (
    r"(mysqldump|mariadb-dump|\.sql\.(gz|xz|bz2|zst))[^;&\n]*\|[^;&\n]*\b(mysql|mariadb)\b"
    r"|<\s*\S*(dump|backup)\S*\.sql"
)
_POSTGRES_DUMP = r"(?i)(pg_dump[^;&|\n]* (--clean|-c)\b[^;&\n]*|'(drop|truncate) table[^\n]*[^|])\|[^|]"
_TAKE_SEVERAL_TASKS = ("rails", "rake", "mix", "gradle", "gradlew", "mvn", "mvnw")
_WIPING_TASK = "|".join(
    f"{first}[:_-]{second}"
    for verb in ("reset", "drop", "wipe", "nuke", "fresh")
    for noun in ("db", "database")
    for first, second in ((noun, verb), (verb, noun))
)


def _is_remote_or_forced(m: Match) -> bool:
    return m.p.stdin.startswith("y") or m.call.has("--force") or disposable.is_remote_database(m.p)


def _restored_into(m: Match) -> list[str] | bool:
    return [f"database:{name.rpartition('/')[2]}" for name in m.call.values("--dbname", "-d", "--db")] or True


def _loads_a_dump(m: Match) -> list[str] | bool:
    """What cannot be read is told by where it comes from. MySQL's dumps drop each table first."""
    source = _MYSQL_DUMP if m.call.program != "psql" else _POSTGRES_DUMP
    is_dump = not known(m.p.stdin) and re.search(source, m.p.inquiry.command)
    return bool(is_dump) and ([f"database:{name}" for name in m.names()[-1:]] or _restored_into(m))


def _is_not_followed(m: Match) -> bool:
    """A script that can be read is judged by what it runs."""
    file = "Makefile" if m.call.program == "make" else "package.json"
    return m.call.program == "composer" or not any(
        word in m.p.files.text(m.p.path(file)) for word in m.call.args if "db" in word or "database" in word
    )


ENTRIES = [
    # JavaScript
    Entry("prisma migrate reset", EMPTIES, "npx prisma migrate reset --force", "npx prisma migrate deploy"),
    Entry(
        "prisma db push --force-reset|--accept-data-loss",
        FORCES,
        "pnpm prisma db push --accept-data-loss",
        "pnpm prisma db push",
    ),
    Entry(
        "prisma db push, prisma migrate dev !--create-only",
        "change the schema, and reset the database if it has drifted",
        "DATABASE_URL=postgres://db.example.com/shop bunx prisma db push",
        "DATABASE_URL=postgres://localhost/shop bunx prisma db push",
        _is_remote_or_forced,
    ),
    Entry(
        "drizzle-kit push|push:*",
        FORCES,
        "npx drizzle-kit push --force",
        "npx drizzle-kit generate",
        _is_remote_or_forced,
    ),
    Entry(
        "prisma migrate diff --shadow-database-url",
        "empty the database that it is given as a shadow",
        "npx prisma migrate diff --shadow-database-url postgres://db.example.com/shop",
        "npx prisma migrate diff --shadow-database-url postgres://localhost/shop_shadow",
    ),
    Entry(
        "typeorm|typeorm-ts-node-commonjs|typeorm-ts-node-esm schema:drop|schema:sync",
        FORCES,
        "npx typeorm schema:drop -d src/source.ts",
        "npx typeorm schema:log -d src/source.ts",
    ),
    Entry(
        "sequelize|sequelize-cli db:drop|db:migrate:undo:all|db:seed:undo:all",
        EMPTIES,
        "npx sequelize-cli db:drop",
        "npx sequelize-cli db:drop --env test",
    ),
    Entry(
        "knex migrate:rollback --all, db-migrate reset|db:drop, graphile-migrate reset",
        REVERTS,
        "yarn knex migrate:rollback --all",
        "yarn knex migrate:rollback",
    ),
    Entry(
        "mikro-orm schema:drop|schema:fresh --run|-r, mikro-orm migration:fresh, payload migrate:fresh|"
        "migrate:reset|migrate:refresh, ace migration:fresh|migration:reset|migration:refresh|db:wipe|"
        "db:truncate",
        EMPTIES,
        "node ace migration:fresh",
        "node ace migration:run",
    ),
    # Ruby, PHP and Elixir
    Entry(
        "rails|rake ... db:drop|db:drop:*|db:reset|db:reset:*|db:purge*|db:truncate_all|db:migrate:reset|"
        "db:schema:load*|db:structure:load|db:setup|db:seed:replant|db:fixtures:load, hanami db drop",
        EMPTIES,
        "bundle exec rake db:reset",
        "RAILS_ENV=test bundle exec rake db:reset",
    ),
    Entry(
        "rails|rake ... VERSION=0, artisan migrate:rollback --step=??*",
        REVERTS,
        "bin/rails db:migrate VERSION=0",
        "bin/rails db:migrate",
    ),
    Entry(
        "artisan migrate:fresh|migrate:refresh|migrate:reset|db:wipe, spark migrate:refresh, "
        "yii migrate/fresh",
        EMPTIES,
        "./vendor/bin/sail artisan migrate:fresh --seed",
        "php artisan migrate:fresh --database=testing",
    ),
    Entry(
        "console doctrine:fixtures:load|d:f:l|hautelook:fixtures:load !--append",
        PURGES,
        "docker compose exec php bin/console doctrine:fixtures:load -n",
        "php bin/console doctrine:fixtures:load --append",
    ),
    Entry(
        "console|doctrine doctrine:database:drop|d:d:d|*schema:drop|*schema:update|orm:schema-tool:drop "
        "--force|-f",
        FORCES,
        "symfony console doctrine:schema:update --force",
        "symfony console doctrine:database:drop --force --env=test",
    ),
    Entry(
        "wp db reset|drop|clean, wp site empty, drush sql:drop|sql-drop|site:install|si",
        EMPTIES,
        "wp db reset --yes",
        "wp db export",
    ),
    Entry("mix ... ecto.drop|ecto.reset|ash.reset", DROPS, "mix ecto.reset", "MIX_ENV=test mix ecto.reset"),
    Entry("mix ecto.rollback --all", REVERTS, "mix ecto.rollback --all", "mix ecto.rollback"),
    # Python
    Entry(
        "manage.py|django-admin|django flush|reset_db|reset_schema",
        EMPTIES,
        "uv run manage.py flush --noinput",
        "python manage.py flush --settings=shop.settings.test",
    ),
    Entry(
        "manage.py|django-admin|django migrate * zero",
        "take back all of the app's migrations, which drops its tables",
        "poetry run python manage.py migrate orders zero",
        "python manage.py migrate orders zero --fake",
    ),
    Entry(
        "alembic downgrade base, flask db downgrade base, airflow db reset, aerich downgrade -v|--version=0, "
        "console doctrine:migrations:migrate|d:m:m first|0",
        REVERTS,
        "python -m alembic downgrade base",
        "alembic downgrade -1",
    ),
    # The JVM, .NET, Go and Rust
    Entry(
        "flyway ... clean, liquibase drop-all|dropAll, mvn|mvnw ... flyway:clean|liquibase:dropAll, "
        "gradle|gradlew ... *flywayClean|dropAll",
        EMPTIES,
        "./gradlew flywayClean",
        "./gradlew clean build",
    ),
    Entry(
        "dotnet ef database drop, dotnet ef database update 0, dotnet-ef database drop",
        EMPTIES,
        "dotnet ef database drop --force",
        "dotnet ef database update",
    ),
    Entry(
        "migrate drop, migrate down --all, goose ... reset, goose ... down-to 0, dbmate drop, "
        "atlas schema clean, atlas schema apply --auto-approve",
        EMPTIES,
        "migrate -path db -database postgres://localhost/shop drop -f",
        "migrate -path db -database postgres://localhost/shop down 1",
    ),
    Entry(
        "sqlx|diesel database|db drop|reset, cargo sqlx database|db drop|reset, diesel migration redo|revert "
        "--all, sea-orm-cli migrate fresh|refresh|reset",
        EMPTIES,
        "cargo sqlx database reset -y",
        "cargo sqlx migrate run",
    ),
    # Servers' own tools, and hosted databases
    Entry(
        "pg_restore --clean|-c --dbname|-d, mongorestore|mongoimport --drop",
        PURGES,
        "pg_restore --clean -d shop backup.dump",
        "createdb trial && pg_restore --clean -d trial backup.dump",
        _restored_into,
    ),
    Entry(
        "psql|mysql|mariadb",
        "drop the tables that are there, as the dump that it is fed does",
        "mysqldump shop_old | mysql shop",
        "mysqldump shop | mysql shop_test",
        _loads_a_dump,
    ),
    Entry(
        "influx delete !--predicate, bq load --replace, pg_dropcluster, "
        "influx bucket delete, etcdctl del --prefix, kafka-topics|kafka-topics.sh --delete, "
        "rabbitmqctl reset|force_reset|purge_queue, edgedb|gel database|branch wipe|drop",
        "delete the data that the server holds",
        "sudo pg_dropcluster 16 main",
        "kafka-topics --list",
    ),
    Entry(
        "cypher-shell|mgconsole",
        "delete every node of the graph, or of that label",
        "echo 'match (node) detach delete node' | cypher-shell -u neo4j",
        "cypher-shell -u neo4j 'MATCH (n {id: 7}) DETACH DELETE n'",
        lambda m: any(map(EMPTIES_GRAPH.search, (*m.rest, m.p.stdin))),
    ),
    Entry(
        "supabase db reset, supabase stop --no-backup, ddev delete --omit-snapshot|-O",
        EMPTIES,
        "npx supabase db reset --linked",
        "npx supabase stop",
    ),
    Entry(
        "heroku pg:reset|pg:backups:restore|pg:copy, turso db destroy, pscale database|branch delete, "
        "neon|neonctl databases|branches|projects delete|reset, convex import --replace|--replace-all",
        "delete or replace the hosted database",
        "heroku pg:reset DATABASE --confirm shop",
        "heroku pg:backups:capture",
    ),
    Entry(
        "firebase firestore:delete|firestore:databases:delete|database:remove, firebase database:set /",
        "delete the documents",
        "firebase firestore:delete --all-collections -f",
        "FIRESTORE_EMULATOR_HOST=localhost:8080 firebase firestore:delete --all-collections",
    ),
    Entry(
        f"npm|pnpm|yarn|bun|composer run {_WIPING_TASK}, pnpm|yarn|bun|make {_WIPING_TASK}",
        f"by its name {EMPTIES}",
        "npm run reset-db",
        "npm run db:migrate",
        _is_not_followed,
    ),
    Entry(
        "npm|pnpm|yarn|bun run db:push --force|--accept-data-loss",
        f"by its name {FORCES}",
        "npm run db:push -- --force",
        "npm run db:push",
        _is_not_followed,
    ),
    Entry(
        f"{UNKNOWN_PROGRAM} {_WIPING_TASK}, {UNKNOWN_PROGRAM} init-db|init_db|initdb --force|--drop|--reset, "
        f"{UNKNOWN_PROGRAM} db|database drop|reset|wipe, "
        f"{UNKNOWN_PROGRAM} --delete-data, bench reinstall|drop-site",
        f"by its name {EMPTIES}",
        "uv run pipeline init-db --force",
        "uv run pipeline init-db",
    ),
]


def is_spared(m: Match) -> bool:
    if m.call.has("--pretend", "--sql", "--dump-sql", "--fake", "--plan", "--tasks", "-T"):
        return True
    if m.call.program == "firebase":
        return disposable.is_emulated(m.p, m.call)
    if m.call.program == "artisan" and _falls_back_to_env_file(m):
        return disposable.says_test(disposable.configured(m.p))
    # Neither the name of a dump nor that of another task says where this one goes.
    named = [
        word for word in m.call.args if not re.search(r"^/tmp/|^--shadow[\w-]*$|\.(dump|sql|gz|tar)$", word)
    ]
    if m.call.program in _TAKE_SEVERAL_TASKS:
        named = [word for word in named if "=" in word] + m.call.values("-e", "--environment")
    return disposable.is_test_database(m.p, named)


def _falls_back_to_env_file(m: Match) -> bool:
    """Without a file for the stage that it is given, Laravel takes the database of `.env`."""
    stage = "".join(m.call.values("--env")[-1:]) or m.p.env.get("APP_ENV")
    if not stage or m.call.has("--database") or "DB_CONNECTION" in m.p.env or m.p.kind(f".env.{stage}"):
        return False
    return bool(disposable.configured(m.p)) or "DB_CONNECTION" in disposable.env_file(m.p, ".env")


def target(m: Match) -> str:
    if m.call.program in ("heroku", "supabase", "firebase"):
        return ""
    named = [word for word in m.call.args if "://" in word] + m.call.values("--dbname")
    named += m.call.values("-d") if m.call.program == "pg_restore" else []
    return disposable.database_in_words(named or disposable.configured(m.p))
