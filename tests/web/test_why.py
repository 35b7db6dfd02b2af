"""The page that puts a file's lines beside their tasks."""

import html
import re
from urllib.parse import urlencode

from controlplane.continuity import service as tasks
from controlplane.core.tasks import Mode
from controlplane.guard.policy import rules
from controlplane.web import why
from tests.admin.test_why import CENTS, MEMBERS, reasons, sh, turn
from tests.web.support import MARKUP


def ask(site, file, status=200):
    return site.get(f"/why?{urlencode({'file': file})}", status)


def test_lines_stand_beside_their_task_request_and_decisions(site, desk, monkeypatch):
    agent = turn(desk, CENTS)
    tasks.save_checkpoint(desk.scope, agent.id, decisions=[f"Halves round to {MARKUP}."])
    turn(desk, MEMBERS, f"Add {MARKUP} for members.", client="codex")
    desk.settle()
    page = site.get(*site.get("/why").links("/why\\?"))
    first, second = page.html.split('<li class="written">')[1:]
    assert all(each in first for each in ("def cents", "dev · Claude Code", "Round the totals", "Halves"))
    assert all(each in second for each in ("def discount", "dev · Codex", "for members"))
    assert MARKUP in page.text and "<img src=x" not in page.html
    assert [site.get(each).status for each in page.links("/tasks/")] == [200, 200]

    total = (desk.repo / "src/orders.py").read_text().count("\n")
    one = ask(site, f" {desk.repo}/src/orders.py:{total} ").text
    assert f"Line {total} of {total}" in one and "MEMBER_RATE" in one and "Round the" not in one

    monkeypatch.setattr(why, "PAGE_LINES", 3)
    page, numbers = ask(site, "src/orders.py"), []
    while later := re.search('href="([^"]*)">Later', page.html):
        page = site.get(html.unescape(later[1]))
        numbers += map(int, re.findall(r"<span>(\d+)</span>", page.html))
    assert numbers[-2:] == [total - 1, total] and len(set(numbers)) == len(numbers)

    rules.protect(desk.scope, "src", mode=Mode.NO_ACCESS)
    withheld = ask(site, f"src/orders.py:{total}").text
    assert "no-access rule" in withheld and "MEMBER_RATE" not in withheld


def test_work_in_another_worktree_is_found_there(site, desk):
    other = desk.worktree("export")
    (agent := desk.agent(cwd=other)).start()
    turn(desk, CENTS.replace("src/orders.py", f"{other}/src/cents.py"), agent=agent)
    (there,) = ask(site, "src/cents.py", 400).links("/why\\?")
    assert "def cents" in site.get(there).text
    rules.protect(desk.scope, "src", mode=Mode.NO_ACCESS)
    assert "no-access rule" in site.get(there).text


def test_a_colleague_sees_no_private_request(desk, colleague, serve):
    turn(desk, f"{CENTS}; git commit -qam x", "Do it as Acme's auditors want it.", turn(desk, "true"))
    assert reasons(desk, "src/orders.py")
    text = ask(serve(colleague("ana").scope), "src/orders.py").text
    assert "def cents" in text and "not shared" in text and "Acme" not in text


def test_what_has_no_answer_is_told_why(site, desk):
    sh(desk, r"ln -s /etc/passwd out; printf 'a\0' > blob; seq 300000 > huge; mkfifo pipe; touch empty")
    for file, cause in {
        "../x": "outside",
        "/etc/passwd": "outside",
        "out": "outside",
        "src": "not a file",
        "pipe": "not a file",
        MARKUP: "not there",
        "a\0b": "not there",
        "x" * 4000: "not there",
        "blob": "binary",
        "huge": "over 1 MB",
        "src/orders.py:9999": "has no line 9999",
    }.items():
        page = ask(site, file, 400)
        assert cause in page.text and 'name="file"' in page.html and "<img src=x" not in page.html, file
    assert "is empty" in ask(site, "empty").text and "Name a file" in ask(site, " ").text
    unwritten = ask(site, ".git/config").text  # the page is no way to read any file
    assert "No agent is known" in unwritten and "[core]" not in unwritten
