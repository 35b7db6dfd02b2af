"""A day's use of controlplane, from outside. It leaves something of every kind that is stored."""

import json
import subprocess
import uuid

from tests.support.people import eventually

ORDERS = "id,total\n1,9.50\n"
FILES = {
    ".gitignore": "/data/\n",
    "README.md": "# Shop\n",
    "src/app.py": "a\n",
    "legacy/tax.py": "a\n",
    "migrations/001.sql": "CREATE TABLE orders (id integer);\n",
    "data/orders.csv": ORDERS,
    "data/cache/day.csv": "id\n",
    "data/prices.csv": "id\n",
    "signing.pem": "a\n",
}
REQUEST = "Move the invoice export to Parquet. Never edit legacy/."
LATE_REQUEST = "Now add the currency column"
NEXT_STEP = "Write the Parquet reader"
MEMORY = "Invoices are rounded half to even"
LATE_MEMORY = "The tax office wants invoices in euros"
# What each kind of rule refuses, with words of its reason.
REFUSED = {
    "rm data/prices.csv": "cannot be made again",
    "echo x > migrations/001.sql": "applied everywhere",
    "make deploy": "only the pipeline deploys",
    "cat signing.pem": "my own keys",
    "echo x > legacy/tax.py": "Never edit legacy/",
}
# An exception, and a built-in rule that is off.
PASSED = ("rm data/cache/day.csv", "psql -c 'DROP TABLE orders'", "echo x > src/app.py")


def repository(folder):
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    origin = ["remote", "add", "origin", "https://example.invalid/shop.git"]
    for args in (["init", "-q", "-b", "main"], origin, ["add", "."], ["commit", "-q", "-m", "Start"]):
        subprocess.run(["git", *args], cwd=folder, check=True)
    return folder


def work(user):
    """Returns the agent, whose session is still open."""
    user.cli("protect", "data/", "--reason", "cannot be made again", "--lock")
    user.cli("protect", "!data/cache/")
    user.cli("protect", "migrations/", "--mode", "add-only", "--reason", "applied everywhere")
    user.cli("protect", "make deploy", "--command", "--reason", "only the pipeline deploys")
    user.cli("protect", "*.pem", "--personal", "--mode", "no-access", "--reason", "my own keys")
    user.cli("policy", "builtin", "drop-table", "off")
    user.cli("source", "add", "README.md", "--about", "What the shop is")
    user.cli("remember", MEMORY, "--kind", "convention", "--file", "src/app.py")

    agent = user.agent()
    agent.start()
    agent.prompt(REQUEST)
    assert not agent.edit("src/app.py").stopped
    assert agent.shell("rm data/prices.csv").stopped
    user.cli("flush")
    unseen, call = {"command": "tidy-up"}, str(uuid.uuid4())
    assert not agent.before("Bash", unseen, call).stopped
    (user.repo / "data/orders.csv").unlink()
    agent.after("Bash", unseen, call)
    agent.stop("The exporter now writes Parquet.")
    eventually(lambda: user.json("undo", "--list"))
    user.cli("checkpoint", "save", "--next-step", NEXT_STEP, "--decision", "Use pyarrow")
    assert REQUEST in agent.compact()
    user.cli("flush")
    return agent


def guards(agent):
    for command, reason in REFUSED.items():
        answer = agent.shell(command)
        assert answer.stopped and reason in answer.reason, command
    for command in PASSED:
        assert not agent.shell(command).stopped, command


def json_outputs(run):
    """By command: what it prints with `--json`. `run` takes the arguments and returns the output."""
    printed = {}

    def ask(command, *args):
        printed[command] = json.loads(run(*command.split(), *args, "--json"))
        return printed[command]

    for command in ("status", "doctor", "log", "import", "undo --list", "task rules"):
        ask(command)
    for group in ("config", "member", "policy", "source"):
        ask(f"{group} list")
    ask("check", "rm data/prices.csv; tidy-up; make deploy")
    ask("search", "invoice")
    ask("task list")
    ask("task show", "parquet")
    ask("checkpoint show", ask("checkpoint list")[0]["id"])
    ask("memory show", ask("memory list")[0]["id"])
    ask("memory supersede", ask("remember", "Prices are in cents")["id"], "Prices are whole euros")
    ask("checkpoint save", "--goal", "Ship it")
    ask("resume", "parquet")
    return printed


def keys(value, path=""):
    """Each place in a JSON value, with its type unless it is null."""
    kind = {dict: "object", list: "array", str: "string", bool: "boolean"}.get(type(value), "number")
    found = {path} if value is None else {path, f"{path}: {kind}"}
    if isinstance(value, dict):
        return found.union(*(keys(each, f"{path}.{name}") for name, each in value.items()))
    return found.union(*(keys(each, f"{path}[]") for each in value)) if isinstance(value, list) else found
