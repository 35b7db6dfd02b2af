"""A dashboard in a thread of this process, and a plain HTTP client for it."""

import html
import http.client
import re
import threading
from dataclasses import dataclass
from urllib.parse import urlencode

from controlplane.web.server import Dashboard
from tests.support.people import eventually

# Chromium asks nothing of any host but the dashboard.
OFFLINE = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
MARKUP = "<img src=x onerror=alert(1)>\"'&amp;</textarea></pre>"


@dataclass
class Page:
    status: int
    headers: http.client.HTTPMessage
    html: str

    @property
    def text(self):
        return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", self.html)).split())

    def links(self, prefix):
        return list(dict.fromkeys(re.findall(f'href="({prefix}[^"]*)"', self.html)))


def request(port, method, path, headers, body=None):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
    try:
        connection.request(method, path, body, {name: value for name, value in headers.items() if value})
        response = connection.getresponse()
        return Page(response.status, response.headers, response.read().decode())
    finally:
        connection.close()


class Site:
    def __init__(self, scope, env, sign_out=False):
        self.dashboard = Dashboard(scope, env, sign_out=sign_out)
        self.gate = self.dashboard.gate
        self.origin = f"http://127.0.0.1:{self.gate.port}"
        self.thread = threading.Thread(target=self.dashboard.run)
        self.thread.start()

    def close(self):
        self.dashboard.stop()
        self.thread.join()

    def send(self, method, path, body=None, **headers):
        """With the cookie. A header that is None is left out."""
        given = {name.replace("_", "-"): value for name, value in headers.items()}
        cookie = f"{self.gate.cookie}={self.gate.token}"
        return request(self.gate.port, method, path, {"Cookie": cookie, **given}, body)

    def get(self, path, status=200, **headers):
        page = self.send("GET", path, **headers)
        assert page.status == status, page.text
        return page

    def post(self, path, form=None, **headers):
        usual = {"Origin": self.origin, "Content_Type": "application/x-www-form-urlencoded"}
        return self.send("POST", path, urlencode(form or {}), **usual | headers)


def work(desk, request, client="claude", files=("src/app.py",), tokens=50_000):
    """One turn, delivered."""
    agent = desk.agent(client).begin(request)
    agent.used(tokens, 200_000)
    for name in files:
        agent.edit(name)
    agent.stop("Next I will run the tests.")
    desk.settle()
    return agent


def copied(page, place):
    """What the first Copy button in `place` puts on the clipboard."""
    page.evaluate("navigator.clipboard.writeText('')")
    place.get_by_role("button", name="Copy").first.press("Enter")
    return eventually(lambda: page.evaluate("navigator.clipboard.readText()"))


def fill(scope, count=1000, first=0):
    """Varied tasks, ten minutes apart, shared out among the members. Of each ten, six are in progress."""
    with scope.postgres() as db:
        db.execute(
            """INSERT INTO tasks (project_id, id, holder, title, status, slight, client, branch, files,
                                  next_step, created_at, updated_at)
            SELECT %(project)s, md5(n::text)::uuid, logins[1 + n %% cardinality(logins)],
                format('%%s the %%s, part %%s', verb, area, n),
                CASE n %% 10 WHEN 1 THEN 'done' WHEN 2 THEN 'merged' ELSE 'open' END, n %% 10 = 3,
                (ARRAY['claude', 'codex', 'droid'])[1 + n %% 3], area || '-' || n %% 20,
                ARRAY[format('src/%%s/part_%%s.py', area, n), 'tests/test_' || area || '.py'],
                'Next I will run the tests.', at, at
            FROM generate_series(%(first)s::int, %(first)s::int + %(count)s::int - 1) n, LATERAL (SELECT
                (ARRAY['Speed up', 'Mend', 'Document', 'Split'])[1 + n %% 4] AS verb,
                (ARRAY['export', 'billing', 'search', 'login', 'queue', 'tax', 'mail'])[1 + n %% 7] AS area,
                now() - n * interval '10 min' - (n %% 10 = 4)::int * interval '8 days' AS at,
                ARRAY(SELECT login FROM members WHERE project_id = %(project)s ORDER BY name) AS logins
            ) made""",
            {"project": scope.project.id, "count": count, "first": first},
        )
        db.execute("ANALYZE tasks")


def resumed(desk, topic, request):
    """A session of Codex that has taken the task up."""
    desk.settle()
    agent = desk.agent("codex").begin(request)
    assert "# controlplane: Task" in agent.shell(f"controlplane resume {topic}").context
    return agent


def between(page, start, end=None):
    _, found, rest = page.text.partition(start)
    assert found, page.text
    return rest.partition(end)[0] if end else rest
