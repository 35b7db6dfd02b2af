import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from controlplane.core import faults
from controlplane.core.hooks import Moment
from controlplane.memory import service
from controlplane.memory.extraction import job, rules
from tests.support.memories import add_turn, fire, sql, texts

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
    "said", [DECISION, "Decision: keep one queue for each tenant.", "I'll use a heap, since order matters."]
)
def test_decisions_are_found(said):
    assert found(turn("message", f"Done.\n- {said} More follows.")) == [("decision", said)]


@pytest.mark.parametrize(
    "said",
    [
        "Should we go with Parquet because it is typed?",
        "If we decided to drop it, the tests would change.",
        "I'll use the existing helper.",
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
        ("That's wrong. We never log e-mail addresses.", "convention"),
        ("From now on write commit subjects in the imperative.", "preference"),
        ("Don't use print, use the logger.", "preference"),
    ],
)
def test_corrections_are_kept_word_for_word(said, kind):
    assert found(turn("request", said)) == [(kind, said)]
    assert found(turn("request", said), by_a_person=False) == []


@pytest.mark.parametrize(
    "said",
    ["No, thanks.", "No, don't push it yet.", "Never mind, go on with the rest.", "Why do we never retry?"],
)
def test_chatter_is_no_correction(said):
    assert found(turn("request", said)) == []


def test_an_error_is_paired_with_its_fix():
    failure = turn("tool", TRACEBACK, "pytest -q 2>&1 | tail -5", True)
    change, passed = turn("tool", files=["src/orders.py"]), turn("tool", "ok", "pytest -q", False)
    cause = "The cause was a renamed column."
    assert found(failure, turn("message", cause), change, passed) == [
        (
            "fix",
            f"`pytest -q` failed with: KeyError: 'total'. It passed after changes to src/orders.py. {cause}",
        )
    ]
    assert (
        found(failure, passed)
        == found(failure, change)
        == found(failure, change, passed | {"failed": None})
        == []
    )


def test_a_pipe_hides_no_failure():
    def run(output):
        return turn("tool", output, "go test ./... 2>&1 | tail -20", False)

    failure, change = run("--- FAIL: TestTotal (0.01s)"), turn("tool", files=["total.go"])
    assert found(failure, change, failure) == []
    assert found(failure, change, run("ok  shop 0.2s")) == [
        (
            "fix",
            "`go test ./...` failed with: --- FAIL: TestTotal (0.01s). It passed after changes to total.go.",
        )
    ]


def test_a_diagnosis_is_kept_once():
    said = "Root cause: the cache key leaves out the tenant's id."
    assert found(turn("message", said)) == [("fix", said)]
    assert found(turn("message", "I will look for the root cause next.")) == []
    failure, passed = turn("tool", TRACEBACK, "pytest", True), turn("tool", "ok", "pytest", False)
    [(_, text)] = found(failure, turn("message", said), turn("tool", files=["a.py"]), passed)
    assert text.startswith("`pytest` failed") and text.endswith(said)


def test_only_a_person_settles_a_choice_without_a_reason():
    said = "ok, let's switch to camelCase"
    assert found(turn("request", said)) == [("decision", said)]
    assert found(turn("message", said), turn("request", "Let's go with option 2.")) == []
    assert found(turn("request", "Let's use the stub for now.")) == []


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


def test_what_quotes_a_prompt_is_private_until_its_author_confirms_it(colleague):
    ann, bo = colleague("ann"), colleague("bo")
    add_turn(ann, DECISION)
    add_turn(ann, CORRECTION, "request")
    extract(ann)
    assert sql(bo, "SELECT text FROM memories") == [{"text": DECISION}]
    assert service.search(bo, "pnpm") == []
    service.confirm(ann, service.listed(ann, kind="preference")[0]["id"])
    assert service.search(bo, "pnpm")[0]["text"] == CORRECTION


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
