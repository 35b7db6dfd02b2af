"""A database's backup, and its restore over whatever has happened since."""

import subprocess


class Backup:
    def __init__(self, programs, url, file):
        self.programs, self.url, self.file = programs, url, file
        subprocess.run([programs / "pg_dump", "--format=custom", "--file", file, url], check=True)

    def restore(self):
        options = ["--clean", "--if-exists", "--single-transaction", "--dbname", self.url]
        subprocess.run([self.programs / "pg_restore", *options, self.file], check=True)
