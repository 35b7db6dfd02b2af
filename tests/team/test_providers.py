"""The set-ups of managed services, as their documents describe them, made on a local server."""

import re
import shutil
import socket
import ssl
import struct
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

import psycopg
import pytest

from controlplane.core.errors import ControlplaneError
from controlplane.memory import jobs
from controlplane.store.postgres import connection, passwords, schema
from tests.support.postgres import TeamServer
from tests.support.teams import Person, join_url, unique

PAGE = (Path(__file__).parents[2] / "docs/team.md").read_text()
NEON = """
    -- A password that the server hashed itself shows by its count of rounds.
    ALTER FUNCTION add_member SET scram_iterations = 4100;
    ALTER FUNCTION renew_password SET scram_iterations = 4100;
    CREATE FUNCTION control_plane() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS $$ BEGIN
        IF (SELECT rolpassword !~ '4100:' FROM pg_authid WHERE rolname = NEW.login) THEN
            RAISE internal_error USING MESSAGE = 'Neon only supports being given plaintext passwords';
        END IF;
        RETURN NULL;
    END $$;
    CREATE CONSTRAINT TRIGGER at_commit AFTER INSERT OR UPDATE ON logins INITIALLY DEFERRED
        FOR EACH ROW EXECUTE FUNCTION control_plane();
"""
SUPABASE = """
    DROP EXTENSION vector;
    CREATE SCHEMA extensions AUTHORIZATION keeper;
    CREATE EXTENSION vector SCHEMA extensions;
    CREATE ROLE anon;
    ALTER DEFAULT PRIVILEGES FOR ROLE keeper IN SCHEMA public GRANT ALL ON TABLES TO anon;
    ALTER DEFAULT PRIVILEGES FOR ROLE keeper IN SCHEMA public GRANT ALL ON FUNCTIONS TO anon;
    SET ROLE keeper;
    CREATE TABLE their_own ();
"""


@pytest.fixture
def person(tmp_path, repo_template, programs):
    return lambda name: Person.make(name, tmp_path.resolve(), repo_template, programs)


def found(owner, url):
    schema.upgrade(owner.state, passwords.keep(owner.state, url))
    return owner.join(url)


def is_guarded(owner, newcomer):
    owner.cli("protect", "data/")
    newcomer.join(join_url(owner.cli("member", "add", unique(newcomer.name)))).sync()
    return newcomer.agent().shell("rm -r data").stopped


def database_of(url):
    return psycopg.conninfo.conninfo_to_dict(url)["dbname"]


def test_the_documented_sql_works_for_an_admin_who_is_no_superuser(programs, person):
    server = TeamServer(programs)
    # RDS and Cloud SQL let their admin, and nobody else, enable pgvector.
    control = next(programs.parent.glob("share/**/extension/vector.control"))
    (server.folder / "extension").mkdir()
    for script in control.parent.glob("vector--*"):
        shutil.copy(script, server.folder / "extension")
    text = re.sub("(?m)^trusted.*", "", control.read_text())
    (server.folder / "extension/vector.control").write_text(f"{text}\ntrusted = true\n")
    with (server.folder / "data/postgresql.conf").open("a") as file:
        file.write(f"extension_control_path = '{server.folder}:$system'\n")
    server.start()
    try:
        server.execute("CREATE ROLE admin LOGIN CREATEROLE CREATEDB PASSWORD 'admin'")
        script = re.search(r"```sql\n(.*?)```", PAGE, re.S)[1].replace("'...'", "'chosen'")
        place = f"127.0.0.1:{server.port}"
        psql = [programs / "psql", "-v", "ON_ERROR_STOP=1", f"postgresql://admin:admin@{place}/postgres"]
        done = subprocess.run(psql, input=script, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        owner = found(person("owner"), f"postgresql://controlplane:chosen@{place}/controlplane")
        assert is_guarded(owner, person("ann"))
    finally:
        connection.close_all()
        server.remove()


def test_the_systems_certificates_are_found_or_the_file_is_named(new_url, team_server, person, monkeypatch):
    url = new_url().replace("sslmode=disable", "sslrootcert=system")
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    with pytest.raises(ControlplaneError, match=r"global-bundle.pem.*sslrootcert=THAT_FILE"):
        person("early").join(url)
    # Python's OpenSSL knows the system's store. The one in psycopg's wheel does not.
    paths = ssl.get_default_verify_paths()._replace(cafile=str(team_server.certificate))
    monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: paths)
    owner = person("owner").join(url)
    assert "sslrootcert=system" in owner.cli("member", "add", unique("ann"))
    with pytest.raises(ControlplaneError, match="weak sslmode"):
        person("weak").join(f"{url}&sslmode=require")


@pytest.mark.parametrize("route", ["tls"])
def test_a_server_that_refuses_hashes_gets_the_password_over_tls_alone(new_url, team_server, person):
    url = new_url()
    team_server.execute(NEON, database_of(url))
    owner, ann = person("owner").join(url), person("ann")
    assert is_guarded(owner, ann)
    ann.cli("member", "password")
    connection.close_all()
    assert ann.json("member", "list")
    bare = person("bare").join(url.partition("?")[0] + "?sslmode=disable")
    assert "not encrypted" in bare.refused("member", "add", "eve")
    assert not owner.sql("SELECT 1 FROM pg_roles WHERE rolname = 'eve'")


class TenantPooler:
    """Admits only `LOGIN.tenant`, and passes the connection on as LOGIN."""

    def __init__(self, port):
        self.target, self.listener = port, socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self.listener.accept()
                startup = client.recv(65536)[4:]
                if b".tenant\0" not in startup:
                    client.close()
                    continue
                startup = startup.replace(b".tenant\0", b"\0")
                server = socket.create_connection(("127.0.0.1", self.target))
                server.sendall(struct.pack("!I", len(startup) + 4) + startup)
                for ends in ((client, server), (server, client)):
                    threading.Thread(target=self._copy, args=ends, daemon=True).start()

    def _copy(self, source, sink):
        with suppress(OSError), source:
            source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(65536):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_RDWR)


def test_a_pooler_with_tenants_pgvector_elsewhere_and_roles_for_an_api(new_url, team_server, person):
    url = new_url("blank")
    team_server.execute(SUPABASE, database_of(url))
    pooler = TenantPooler(team_server.port)
    url = url.replace(f":{team_server.port}/", f":{pooler.port}/").replace("keeper:", "keeper.tenant:")
    with pooler.listener:
        owner, ann = found(person("owner"), f"{url}&gssencmode=disable"), person("ann")
        assert is_guarded(owner, ann)
        ann.cli("remember", "Prices are kept as integer cents.")
        ann.state.settings.write_text("embeddings = true\n")
        while jobs.embed(ann.scope):
            pass
        assert ann.found("How is money represented?") == ["Prices are kept as integer cents."]
        connection.close_all()
    with psycopg.connect(team_server.url(database_of(url))) as db:
        db.execute("SET ROLE anon")
        assert db.execute("SELECT * FROM alembic_version").fetchall() == []
        granted = db.execute(
            """SELECT relname FROM pg_class, aclexplode(relacl) WHERE grantee = 'anon'::regrole
               UNION SELECT proname FROM pg_proc, aclexplode(proacl) WHERE grantee = 'anon'::regrole"""
        )
        assert granted.fetchall() == [("their_own",)]
