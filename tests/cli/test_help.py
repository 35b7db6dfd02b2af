import typer.main
from typer.testing import CliRunner

from controlplane.cli.help import Topic, summary
from controlplane.cli.main import application


def test_every_command_is_listed_under_a_topic_with_its_whole_first_sentence():
    app = application()
    commands = typer.main.get_command(app).commands
    groups = {(): commands} | {
        (name,): each.commands for name, each in commands.items() if hasattr(each, "commands")
    }
    for path, listed in groups.items():
        printed = CliRunner().invoke(app, [*path, "--help"]).output
        for name, command in listed.items():
            if not command.hidden:
                assert f"{name} {summary(command.help)}".replace(" ", "") in "".join(printed.split())
                assert summary(command.help).endswith(".")
                assert path or command.rich_help_panel in tuple(Topic), f"the module of `{name}` has no TOPIC"
                assert path or f"{command.rich_help_panel}:" in printed
