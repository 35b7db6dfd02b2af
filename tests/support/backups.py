"""A database's backup, and its restore over whatever has happened since."""

import subprocess


class Backup:
    def __init__(self, programs, url, file):
        self.programs, self.url, self.file = programs, url, file
        subprocess.run([programs / "pg_dump", "--format=custom", "--file", file, url], check=True)

    def restore(self):
        options = ["--clean", "--if-exists", "--single-transaction", "--dbname", self.url]
        subprocess.run([self.programs / "pg_restore", *options, self.file], check=True)

    def restore_beside(self, server, database):
        """Into a new database, which then takes the place of the one that is in use."""
        fresh = server.new_database()
        subprocess.run([self.programs / "pg_restore", "--dbname", server.url(fresh), self.file], check=True)
        server.execute(f"DROP DATABASE {database} WITH (FORCE)")
        server.execute(f"ALTER DATABASE {fresh} RENAME TO {database}")
