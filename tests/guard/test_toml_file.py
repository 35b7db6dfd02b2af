"""`policy export` and `policy apply`."""

import pytest

from controlplane.core.errors import ControlplaneError

GOOD = (
    '[[path]]\npattern = "data/**"\nmode = "no-delete"\nreason = "naïve"\n\n[builtin]\ndrop-table = "off"\n'
)


def test_what_is_exported_applies_as_no_change(cli, tmp_path):
    cli("protect", "/.env", "--lock", "--reason", 'say "no"')
    cli("protect", "!data/tmp/")
    cli("protect", "--command", "terraform destroy", "--warn")
    (tmp_path / "rules.toml").write_text(cli("policy", "export"))
    assert "already" in cli("policy", "apply", tmp_path / "rules.toml")


def test_the_difference_is_shown_and_needs_a_yes(cli, agent, tmp_path):
    cli("protect", "/.env")
    file = tmp_path / "rules.toml"
    file.write_text(GOOD)
    assert sorted(line[0] for line in cli("policy", "apply", file, "--dry-run").splitlines()) == [
        "+",
        "-",
        "~",
    ]
    with pytest.raises(ControlplaneError, match="--yes"):
        cli("policy", "apply", file)
    assert agent.stopped("rm .env")
    cli("policy", "apply", file, "--yes")
    assert (agent.stopped("rm .env"), agent.stopped("rm data/app.db")) == (False, True)


def test_a_file_as_people_save_it_means_the_same(cli, tmp_path):
    file = tmp_path / "rules.toml"
    file.write_text(GOOD)
    cli("policy", "apply", file, "--yes")
    shouted = GOOD.replace("path", "Path").replace("mode", "MODE").replace("no-delete", "No-Delete")
    for text in (
        "\ufeff" + GOOD,
        GOOD.replace("\n", "\r\n"),
        GOOD.replace("\n", "  \n\n"),
        GOOD.strip(),
        shouted,
    ):
        file.write_bytes(text.encode())
        assert "already" in cli("policy", "apply", file), text


def test_a_bad_file_changes_nothing_and_names_its_line(cli, tmp_path):
    cli("protect", "/.env")
    before, file = cli("policy", "export"), tmp_path / "rules.toml"
    for content, line in [
        (GOOD.replace("no-delete", "nodelete").encode(), 3),
        (GOOD.replace("reason", "raeson").encode(), 4),
        (GOOD.replace('**"', "**").encode(), 2),
        (GOOD.replace("drop-table", "drop").encode(), 7),
        (GOOD.replace("data/", "../").encode(), 2),
        (f'{GOOD}[[path]]\npattern = "data/**"\n'.encode(), 8),
        (f'{GOOD}[[path]]\npattern = "x"\nwarn = "yes"\n'.encode(), 10),
        (GOOD.encode("latin-1"), 4),
        (GOOD.encode("utf-16"), 1),
        (b"", 1),
    ]:
        file.write_bytes(content)
        with pytest.raises(ControlplaneError, match=f"line {line}: .*Nothing was changed"):
            cli("policy", "apply", file, "--yes")
    assert cli("policy", "export") == before
