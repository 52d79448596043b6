"""Partners' databases: a throwaway PostgreSQL on a private socket, and SQLite files."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest

from app.mappers.relational.database import Database
from app.records.following import Follow
from app.services.follows import script
from tests.support import eventually

PASSWORD = "quince-4471"
TABLE = "CREATE TABLE staff (id integer PRIMARY KEY, first_name text, last_name text, city text)"


def _programs():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    initdb = shutil.which("initdb") or (debian and debian[-1])
    if not initdb:
        pytest.skip("PostgreSQL is not installed: `apt-get install postgresql` gives it")
    return Path(initdb).resolve().parent


class Postgresql:
    """`owner` is a superuser. `reader` has a password, and only the rights that the DDL grants."""

    def __init__(self):
        self._programs = _programs()
        # Not pytest's folder, which another user cannot enter, and whose path is too long for a socket.
        self.folder = Path(tempfile.mkdtemp(prefix="pg-"))
        self._user = "nobody" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(self.folder, self._user)
        self.data = self.folder / "data"
        self._spawn("initdb", "--no-sync", "--username=owner", "--encoding=UTF8", "--no-locale").wait()
        (self.data / "pg_hba.conf").write_text("local all owner trust\nlocal all all scram-sha-256\n")
        self.start()
        with self.connect() as connection:
            connection.execute(f"CREATE ROLE reader LOGIN PASSWORD '{PASSWORD}'")

    def start(self):
        options = ["listen_addresses=", f"unix_socket_directories={self.folder}", "fsync=off", "shared_buffers=16MB"]
        self._server = self._spawn("postgres", *(f"--{option}" for option in options))
        eventually(self._answers, 30)

    def stop(self):
        self._spawn("pg_ctl", "stop", "--mode=fast", "--no-wait").wait()
        self._server.wait()

    def remove(self):
        self.stop()
        shutil.rmtree(self.folder)

    def connect(self):
        return psycopg.connect(host=str(self.folder), dbname="postgres", user="owner", autocommit=True)

    def _answers(self):
        assert self._server.poll() is None, (self.folder / "log").read_text()
        try:
            self.connect().close()
        except psycopg.OperationalError:
            return False
        return True

    def _spawn(self, program, *arguments):
        with (self.folder / "log").open("a") as log:
            command = [self._programs / program, "-D", self.data, *arguments]
            return subprocess.Popen(command, user=self._user, cwd=self.folder, stdout=log, stderr=log)


class Partner:
    """One database, as its owner uses it."""

    reader = None

    def __init__(self):
        self._connections = []

    def session(self):
        self._connections.append(self._connect())
        return self._connections[-1]

    def install(self, mode, table="staff", schema=None, key=()):
        with Database(self.url) as database:
            self.run(script(database, Follow(table, schema), mode, key, self.reader))

    def cities(self):
        return {str(key): city for key, city in self.query("SELECT id, city FROM staff")}

    def query(self, text):
        return self._own().execute(text).fetchall()

    def close(self):
        while self._connections:
            self._connections.pop().close()

    def _own(self):
        return self._connections[0] if self._connections else self.session()

    def add(self, *ids, city="Boston"):
        self.run("INSERT INTO staff VALUES " + ", ".join(f"({one}, 'Odile', 'Fenn', '{city}')" for one in ids))


class PostgresqlPartner(Partner):
    reader = "reader"

    def __init__(self, server):
        super().__init__()
        self._server = server
        self.url = f"postgresql://reader:{PASSWORD}@/postgres?host={server.folder}"
        # Far quicker than a new database.
        for (schema,) in self.query("SELECT nspname FROM pg_namespace WHERE nspname !~ '^(pg_|information_)'"):
            self.run(f'DROP SCHEMA "{schema}" CASCADE')
        self.run("CREATE SCHEMA public; GRANT USAGE ON SCHEMA public TO PUBLIC")

    def run(self, text):
        self._own().execute(text)

    def _connect(self):
        return self._server.connect()


class SqlitePartner(Partner):
    def __init__(self, file):
        super().__init__()
        self.file, self.url = file, f"sqlite:///{file}"

    def run(self, text):
        self._own().executescript(text)

    def _connect(self):
        connection = sqlite3.connect(self.file, isolation_level=None, check_same_thread=False)
        connection.execute("PRAGMA synchronous = OFF")
        return connection
