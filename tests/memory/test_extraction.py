import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from controlplane.core import faults
from controlplane.core.hooks import Moment
from controlplane.memory import note_cache, service
from controlplane.memory.extraction import job, rules
from tests.support.memories import add_turn, fire, prompt, sql, texts

DECISION = "I chose Parquet over CSV because analysts need typed columns."
CORRECTION = "No, use pnpm here, not npm."
TRACEBACK = "Traceback (most recent call last):\n  raise KeyError(name)\nKeyError: 'total'"


def turn(kind, text="", command="", failed=None, files=()):
    return {"kind": kind, "text": text, "command": command, "failed": failed, "files": list(files)}


def found(*turns, **options):
    return [(each.kind, each.text) for each in rules.findings([turn("message", "Hi."), *turns], **options)]


def extract(scope, moment=Moment.END):
    fire(scope, moment)
    while job.by_rules(scope) or job.by_model(scope):
        pass


@pytest.fixture
def endpoint(scope):
    """A stand-in for Ollama. It answers with `content`, and keeps what it was sent."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.requests.append((self.path, self.headers["Authorization"], body))
            self.send_response(server.status)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": {"content": server.content}}]}).encode())

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.requests, server.status, server.content = [], 200, ""
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    scope.home.settings.write_text(f"embeddings = false\nextraction_url = '{url}'\nextraction_key = 'k'\n")
    yield server
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize(
    ("said", "kind"),
    [
        (DECISION, "decision"),
        ("Decision: keep a queue for each paying tenant.", "decision"),
        ("I deliberately gave `send_mail` no retries because the provider bills each attempt.", "decision"),
        ("The exporter uses cursors rather than offsets because rows arrive during a run.", "decision"),
        ("SQLite 3.45 rejects double-quoted strings in index definitions.", "note"),
        ("The Acme Billing API rejects amounts with more than two decimals.", "note"),
        ("`docker cp` doesn't keep the owner of copied volume files.", "note"),
    ],
)
def test_reasons_and_the_quirks_of_tools_are_found(said, kind):
    assert found(turn("message", f"Done.\n- {said} More follows.")) == [(kind, said)]


@pytest.mark.parametrize(
    "said",
    [
        "Should we go with Parquet because it is typed?",
        "If we decided to drop it, the tests would change.",
        "I'll use the existing helper, since it handles paging and retries.",
        "`send_mail` deliberately skips retries because the provider bills each attempt.",
        "We don't want to charge a card while the warehouse is confirming the stock count.",
        "The I/O layer deliberately skips retries because the provider bills each attempt.",
        "`send_mail` must not retry a bounced message because the provider bills each attempt.",
        "Root cause: the cache key leaves out the tenant's id.",
        "The Stripe handler doesn't validate the signature header.",
        "Docker workers don't report their progress to the dashboard.",
        "The CLI doesn't validate the tenant flag before the upload starts.",
        "SQLite ignores foreign keys unless each connection sets the pragma.",
        "`git stash` doesn't save untracked files without a flag.",
        "The library doesn't support nested transactions on replicas.",
        "If Redis rejects the write, the upload queue stalls for good.",
        "Docker doesn't need another rebuild for the frontend assets.",
        "The exporter uses cursors rather than offsets because the paging helper is unused.",
        "I chose this over the other one because lookups get quicker.",
        "We decided to skip the flaky upload test for now because staging is down.",
        f"```\n{DECISION}\n```",
        f"> {DECISION}",
    ],
)
def test_questions_quotes_and_narration_are_no_decisions(said):
    assert found(turn("message", said)) == []


@pytest.mark.parametrize(
    ("said", "kind"),
    [
        (CORRECTION, "preference"),
        ("We never log e-mail addresses.", "convention"),
        ("From now on write commit subjects in the imperative.", "preference"),
        ("Can you always run the formatter before committing?", "preference"),
        ("FYI we deploy from the release branch, not main.", "convention"),
        ("Don't use print, use the logger.", "preference"),
        ("Trial accounts should not see invoices as we bill them nothing.", "decision"),
    ],
)
def test_corrections_are_kept_word_for_word(said, kind):
    assert found(turn("request", said)) == [(kind, said)]
    assert found(turn("request", said), by_a_person=False) == []


@pytest.mark.parametrize(
    "said",
    [
        "No, use that one instead.",
        "We never hit the retry path.",
        "We need to mend the login test because CI is red.",
        "Always check line 40 of the log.",
        "No, thanks.",
        "no, we dropped the older buttons on purpose",
        "Let's use a table for the monthly totals.",
        "The badge should never overlap the avatar. " + "It sits in the corner of each card. " * 12,
        "No, don't push it yet.",
        "Never mind, go on with the rest.",
        "Why do we never retry?",
    ],
)
def test_chatter_is_no_correction(said):
    assert found(turn("request", said)) == []


def test_an_error_is_paired_with_the_step_that_cured_it():
    failure = turn("tool", TRACEBACK, "pytest -q 2>&1 | tail -5", False)
    step, passed = turn("tool", "", "make migrate", False), turn("tool", "ok", "pytest -q", False)
    failed = "`pytest -q` failed with: KeyError: 'total'."
    assert found(failure, step, passed) == [("fix", f"{failed} It passed after `make migrate`.")]
    assert found(failure, passed | {"command": "TZ=UTC pytest -q"}) == [
        ("fix", f"{failed} It passed as `TZ=UTC pytest -q`.")
    ]
    edit = turn("tool", files=["src/orders.py"])
    for rest in ([passed], [step], [step, passed | {"failed": None}], [edit, passed], [step, edit, passed]):
        assert found(failure, *rest) == []


def test_a_choice_needs_its_subject():
    said, asked = (
        "ok, let's have kebab-case, the gateway lowers every path",
        "Which casing suits the public routes?",
    )
    assert found(turn("request", said)) == []
    assert found(turn("request", asked), turn("request", said)) == [("decision", f"{asked} Decided: {said}")]
    for vague in (
        "Let's go with option 2.",
        "Let's switch to kebab-case.",
        "Let's use the stub for now.",
        "Let's use that.",
    ):
        assert found(turn("request", asked), turn("request", vague)) == []


def test_an_answer_about_the_product_is_a_decision():
    asked, answer = "How should expired coupons behave at checkout?", "Reject (Recommended)\n\n[Show why]"
    plan = turn("plan", "# SHOP-12: Coupon rules\n")
    assert found(turn("answer", answer, asked), plan) == [
        ("decision", f"Coupon rules: {asked} Decided: Reject: Show why")
    ]
    assert found(turn("answer", answer, asked)) == []  # too few words to tell the subject
    assert found(turn("answer", "I had another idea about vouchers", asked), plan) == []
    assert found(turn("answer", answer, "Should checkout import the coupon parser, or copy it?"), plan) == []
    assert found(turn("answer", "Yes", "Should I commit the coupon handler and its tests?")) == []


def test_an_approved_plan_gives_its_reasons_and_not_its_steps():
    reason = "Amounts stay integers, since floats drift when summed over many invoices."
    plan = f"# Plan: Invoice export\n## Steps\n1. Add `export()` to billing.py.\n## Decisions\n- {reason}\n"
    assert found(turn("plan", plan, failed=False)) == [("decision", f"Invoice export: {reason}")]
    assert found(turn("plan", plan)) == []


@pytest.mark.parametrize(
    ("section", "note"),
    [
        (
            "## Design decisions\n- **Polling over webhooks** — most customers sit behind a firewall.",
            "Polling over webhooks — most customers sit behind a firewall.",
        ),
        (
            "## Decisions\n### 1. Rounding\nInvoice totals round once. Rounded lines would drift by cents.",
            "Rounding: Invoice totals round once. Rounded lines would drift by cents.",
        ),
        (
            "## Decisions\n- Format: plain CSV, not Excel\n- Icon: disk\n- No nightly e-mail job",
            "",
        ),
        (
            "## Known limitation\nRefunds made during an export are missed. They show up in the next period.",
            "Known limitation: Refunds made during an export are missed. They show up in the next period.",
        ),
        (
            "## Steps\n1. Stream the invoice rows in pages. This avoids holding a whole year in memory.",
            "",
        ),
        (
            "## Context\n**A failed upload must never block billing** — see line 80.",
            "A failed upload must never block billing",
        ),
        ("## Context\n### Speed\nLarge exports crawl because each invoice row opens its own connection.", ""),
        (
            "## Approach\n**Why a nightly batch:**\n- One query per tenant\n- Banks settle once a day",
            "Why a nightly batch: One query per tenant. Banks settle once a day.",
        ),
        (
            "## Context\n**Chosen format**: Parquet, which keeps column types and packs ledgers well.",
            "Chosen format: Parquet, which keeps column types and packs ledgers well.",
        ),
        ("## Steps\n1. Send paid invoices to the ledger archive. Otherwise send reminder mails weekly.", ""),
        (
            "## Decisions\n| A | B |\n|--|--|\n| Zip archives | Mail servers would bounce raw ledgers |",
            "Zip archives — Mail servers would bounce raw ledgers",
        ),
        ("## Steps\n1. Add a `busy` flag to the export dialog to prevent double clicks on submit.", ""),
        ("## Steps\n1. Drop the totals column from the ledger view, since the report is no longer sent.", ""),
        ("## Out of scope\n- Currency conversion for foreign invoices — left for a later release cycle.", ""),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_plans_headings_tell_what_will_last(section, note, newline):
    plan = turn("plan", f"# Invoice export\n{section}\n".replace("\n", newline), failed=False)
    assert found(plan) == ([("decision", f"Invoice export: {note}")] if note else [])


def test_a_tool_is_known_by_how_the_session_spells_it():
    quirk = "Mailwren truncates subject lines after eighty bytes."
    assert found(turn("message", quirk)) == []
    assert found(turn("message", f"Receipts go out through Mailwren. {quirk}")) == [("note", quirk)]
    assert found(turn("message", f"Receipts go out through Mailwren, our `Mailwren` class. {quirk}")) == []


@pytest.mark.parametrize("moment", [Moment.BEFORE_COMPACT, Moment.END])
def test_extracted_items_are_unconfirmed_and_never_come_back(scope, moment):
    add_turn(scope, DECISION)
    extract(scope, moment)
    extract(scope)
    [memory] = service.listed(scope, unconfirmed=True)
    assert [memory[name] for name in ("text", "origin", "session", "uses")] == [
        DECISION,
        "extracted",
        "s1",
        0,
    ]
    service.forget(scope, memory["id"])
    extract(scope)
    assert texts(scope) == []


@pytest.mark.parametrize(
    ("kind", "said", "note"),
    [
        (
            "request",
            "no, we dropped legacy_import.py on purpose",
            "we dropped legacy_import.py on purpose",
        ),
        ("request", "Oh, and never log e-mail addresses.", "Never log e-mail addresses."),
        (
            "request",
            "No secrets should ever be logged from now on.",
            "No secrets should ever be logged from now on.",
        ),
        (
            "request",
            "ok let's update AGENTS.md and make sure that deploys must stay manual since they cost money",
            "deploys must stay manual since they cost money",
        ),
        (
            "message",
            "Root cause: `load` needs a cascade, but SQLite ignores foreign keys unless a pragma is set.",
            "SQLite ignores foreign keys unless a pragma is set.",
        ),
        (
            "message",
            "The job failed because MySQL doesn't roll back schema statements, so I split the migration.",
            "MySQL doesn't roll back schema statements.",
        ),
    ],
)
def test_a_note_leaves_out_what_ties_it_to_its_day(kind, said, note):
    assert [each.note for each in rules.findings([turn("message", "Hi."), turn(kind, said)])] == [note]


def test_an_extracted_note_is_private_until_its_author_confirms_it(colleague):
    ann, bo = colleague("ann"), colleague("bo")
    add_turn(ann, DECISION)
    add_turn(ann, CORRECTION, "request")
    extract(ann)
    assert sql(bo, "SELECT text FROM memories") == []
    assert service.search(bo, "pnpm") == []
    for each in (ann, bo):
        note_cache.refresh(each)
    assert prompt(bo, "Add left-pad with npm") == "" and "pnpm" in prompt(ann, "Add left-pad with npm")
    service.confirm(ann, service.listed(ann, kind="preference")[0]["id"])
    assert service.search(bo, "pnpm")[0]["text"] == "Use pnpm here, not npm."


def test_a_model_extracts_too_and_is_sent_each_turn_once(scope, endpoint):
    token = "ghp_" + "x7Kq2Lm9" * 4 + "Zt4w"
    reply = {"memories": [{"kind": "rule", "text": f"Staging takes {token}", "origin": "person"}]}
    endpoint.content = f"Here you are:\n```json\n{json.dumps(reply)}\n```"
    add_turn(scope, "Staging is on port 8443.")
    extract(scope)
    extract(scope)
    [(path, authorization, body)] = endpoint.requests
    assert (path, authorization, body["model"]) == ("/v1/chat/completions", "Bearer k", "llama3.2")
    assert "port 8443" in body["messages"][-1]["content"]
    [memory] = service.listed(scope)
    assert (memory["kind"], memory["origin"], memory["private"]) == ("note", "extracted", True)
    assert token not in memory["text"]


@pytest.mark.parametrize(("status", "content"), [(500, ""), (200, "Sorry."), (200, '{"memories": [7]}')])
def test_a_failing_endpoint_leaves_the_rules_working_and_is_reported(scope, endpoint, status, content):
    endpoint.status, endpoint.content = status, content
    add_turn(scope, DECISION)
    extract(scope)
    assert texts(scope) == [DECISION]
    assert [fault.key for fault in faults.current(scope.home)] == ["extraction"]
