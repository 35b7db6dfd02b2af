import fcntl
import os
import shutil
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import psycopg
import pytest

from controlplane.core.errors import UnreachableError
from controlplane.core.home import Home
from controlplane.core.settings import Settings
from controlplane.store.embedded import programs as embedded_programs
from controlplane.store.embedded import server
from controlplane.store.embedded.layout import Layout
from tests.support.people import eventually

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


@pytest.fixture
def fresh(user_home, programs):
    """A home with the programs, and no cluster yet."""
    home = Home(user_home / "my state")
    given = Settings(postgres_bin=programs, shfmt=programs / "shfmt")
    embedded_programs.ensure(home, given, postgres=True, progress=print)
    yield home
    server.remove(home)


@pytest.fixture
def started(fresh):
    server.start(fresh)
    return fresh


def ask(home, query):
    with psycopg.connect(server.url(home), autocommit=True) as db:
        cursor = db.execute(query)
        return cursor.fetchone()[0] if cursor.description else None


def postmaster(home):
    return psutil.Process(int((Layout.of(home).data / "postmaster.pid").read_text().split()[0]))


def test_it_is_private_durable_and_has_pgvector(started):
    ask(started, "CREATE EXTENSION vector")
    assert ask(started, "SELECT '[0,3]'::vector <-> '[4,0]'") == 5
    assert ask(started, "SHOW fsync") == "on"
    assert ask(started, "SELECT lower('ÉCOLE')") == "école"
    assert postmaster(started).net_connections("inet") == []
    for folder in (Layout.of(started).sockets, Layout.of(started).data):
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700


def test_racing_first_starts_make_one_server(fresh):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(server.start, [fresh] * 4))
    first = postmaster(fresh)
    server.start(fresh)
    assert postmaster(fresh) == first
    assert Layout.of(fresh).log.read_text().count("starting PostgreSQL") == 1


def test_it_comes_back_after_kill_with_a_busy_backend_and_a_reused_pid(started):
    ask(started, "CREATE TABLE kept AS SELECT 7 AS n")
    with closing(psycopg.connect(server.url(started))) as busy:
        busy.pgconn.send_query(b"DO $$ BEGIN WHILE clock_timestamp() < now() + '1s' LOOP END LOOP; END $$")
        postmaster(started).send_signal(signal.SIGKILL)
        eventually(lambda: not server.running(started))
        assert not server.was_stopped(started)
        pid_file = Layout.of(started).data / "postmaster.pid"
        pid_file.write_text("\n".join([str(os.getpid()), *pid_file.read_text().splitlines()[1:]]))
        server.start(started)
    assert ask(started, "SELECT n FROM kept") == 7


def test_it_comes_back_when_its_socket_was_cleared_away(started):
    shutil.rmtree(Layout.of(started).sockets)
    server.start(started)
    assert server.running(started)


def test_it_stops_only_when_unused(started):
    processes = [postmaster(started), *postmaster(started).children()]
    with psycopg.connect(server.url(started)):
        assert not server.stop_if_unused(started)
        assert server.running(started)
    assert server.stop_if_unused(started)
    eventually(lambda: all(not each.is_running() or each.status() == "zombie" for each in processes))
    assert server.exists(started) and server.was_stopped(started)
    assert not server.stop(started)


def test_a_purged_home_is_not_brought_back(started):
    place = Layout.of(started)
    server.remove(started)
    shutil.rmtree(started.path)
    with pytest.raises(UnreachableError, match="controlplane init"):
        server.start(started)
    assert not (server.stop(started) or server.stop_if_unused(started) or server.exists(started))
    assert not any(path.exists() for path in (started.path, place.folder, place.sockets))


def test_it_keeps_nothing_of_its_starter(fresh, tmp_path):
    code = (
        "import fcntl, os, pathlib, sys\n"
        "from controlplane.core.home import Home\n"
        "from controlplane.store.embedded import server\n"
        "lock = os.open('lock', os.O_CREAT); os.set_inheritable(lock, True)\n"
        "fcntl.flock(lock, fcntl.LOCK_EX)\n"
        "server.start(Home(pathlib.Path(sys.argv[1])))"
    )
    # This would never return if the server held the pipes.
    subprocess.run([sys.executable, "-c", code, fresh.path], cwd=tmp_path, capture_output=True, timeout=120)
    assert server.running(fresh)
    assert os.getsid(postmaster(fresh).pid) != os.getsid(0)
    with (tmp_path / "lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)


def test_a_server_that_cannot_start_says_why(started):
    server.stop(started)
    (Layout.of(started).data / "PG_VERSION").write_text("9.6\n")
    with pytest.raises(UnreachableError, match="incompatible"):
        server.start(started)


@as_root
def test_under_root_not_even_nobody_reaches_the_data(started, programs):
    place = Layout.of(started)
    assert postmaster(started).username() == "nobody"
    for argv in (["ls", place.data], [programs / "psql", "-c", "SELECT 1", server.url(started)]):
        other = {"user": "nobody", "group": 65534, "extra_groups": [], "cwd": "/"}
        done = subprocess.run(argv, capture_output=True, text=True, **other)
        assert "Permission denied" in done.stderr
    assert stat.S_IMODE(started.path.stat().st_mode) == 0o700


def test_backup_and_restore_as_the_docs_give_them(started, tmp_path):
    ask(started, "CREATE EXTENSION vector; CREATE TABLE kept AS SELECT '[1,2]'::vector AS v")
    tools, url, dump = started.path / "postgres/bin", server.url(started), tmp_path / "backup.dump"
    subprocess.run([tools / "pg_dump", "--format=custom", "--file", dump, url], check=True)
    ask(started, "DELETE FROM kept")
    options = ["--clean", "--if-exists", "--single-transaction"]
    subprocess.run([tools / "pg_restore", *options, "--dbname", url, dump], check=True)
    assert ask(started, "SELECT v::text FROM kept") == "[1,2]"
