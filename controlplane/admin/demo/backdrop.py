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

# Client, branch, request, files, how full the context gets, and the agent's last words.
TASKS = (
    (
        "claude",
        "order-search",
        "Add search by customer to the orders page",
        ("src/search.py", "migrations/0002_customer_index.sql"),
        21,
        "The index is in. Next I will add the search box.",
    ),
    (
        "codex",
        "webhook-retries",
        "Retry failed payment webhooks with backoff",
        ("src/webhooks.py", "src/queue.py", "src/settings.py"),
        73,
        "We decided to stop after six attempts, because the provider gives up after a day. "
        "Next I will record the last error on each delivery.",
    ),
    (
        "claude",
        "round-totals",
        "Round order totals once, after tax",
        ("src/tax.py", "src/totals.py"),
        56,
        "Totals are rounded in one place. Next I will cover refunds.",
    ),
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
        agent.edit(*files)
        agent.answer(last_words)
    agent.attempt("rm migrations/0001_orders.sql")
    claim = "Tax is rounded half to even in src/tax.py, to match the accounting system."
    memory.remember(scope, claim, origin="agent", client=agent.client, session=agent.session)
    removal.flush(scope)
    return scope
