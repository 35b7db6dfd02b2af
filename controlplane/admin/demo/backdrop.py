"""More work around the tour's task, so that each page of the dashboard has something to show."""

from __future__ import annotations

from pathlib import Path

from controlplane.admin import removal
from controlplane.admin.demo import stage
from controlplane.admin.demo.actor import Actor
from controlplane.continuity import sources
from controlplane.core.home import Home
from controlplane.core.tasks import Mode
from controlplane.guard.policy import rules
from controlplane.memory import service as memory
from controlplane.store.scope import Scope

# Client, branch, request, what is added to which file, how full the context gets, and the agent's last words.
TASKS = (
    (
        "claude",
        "order-search",
        "Add search by customer to the orders page",
        {
            "src/search.py": "def by_customer(orders, name): ...\n",
            "migrations/0002_customer_index.sql": "CREATE INDEX ON orders (customer);\n",
        },
        21,
        "The index is in. Next I will add the search box.",
    ),
    (
        "codex",
        "webhook-retries",
        "Retry failed payment webhooks with backoff",
        {
            "src/webhooks.py": "def retry(delivery): ...\n",
            "src/queue.py": "def delay(attempt):\n    return 60 * 4**attempt\n",
            "src/settings.py": "MAX_ATTEMPTS = 6\n",
        },
        73,
        "We decided to stop after six attempts, because the provider gives up after a day. "
        "Next I will record the last error on each delivery.",
    ),
    (
        "claude",
        "round-totals",
        "Round order totals once, after tax",
        {"src/tax.py": "def with_tax(cents, rate): ...\n", "src/totals.py": "\n\ndef rounded(total): ...\n"},
        56,
        "Totals are rounded in one place. Next I will cover refunds.",
    ),
)
CLAIMS = (
    "Tax is rounded half to even in src/tax.py, to match the accounting system.",
    "A refund is a negative order, and has no table of its own.",
    "The payment provider sends each webhook at least twice.",
)


def fill(repo: Path) -> Scope:
    scope = Scope.of(Home.find(), str(repo))
    rules.protect(scope, "migrations/", "applied in production; add a new one", Mode.ADD_ONLY)
    rules.forbid(scope, "terraform apply", "only the release pipeline deploys")
    sources.add(scope, "docs/payments.md", "webhooks, retries and refunds")
    memory.remember(scope, "Amounts are integer cents everywhere, also in src/totals.py.", kind="convention")
    memory.remember(scope, "The payment sandbox is reset every Monday, so its ids do not last.")
    for client, branch, request, files, percent, last_words in TASKS:
        agent = Actor(client, stage.worktree(repo, branch))
        agent.start()
        agent.hear(request)
        agent.think(percent)
        for path, added in files.items():
            agent.edit(path, added)
        agent.answer(last_words)
    agent.hear("Now cover refunds. Don't push until I say so.")
    agent.edit("src/refunds.py", "def refund(order):\n    return -rounded(order.total)\n")
    agent.attempt("rm migrations/0001_orders.sql")
    for claim in CLAIMS:
        memory.remember(scope, claim, origin="agent", client=agent.client, session=agent.session)
    removal.flush(scope)
    return scope
