"""Today's commands, in the test's own process."""

from typer.testing import CliRunner

from controlplane.cli.main import application


def run(*args):
    return CliRunner().invoke(application(), args, catch_exceptions=False).stdout
