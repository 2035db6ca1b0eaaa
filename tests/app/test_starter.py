from urllib.parse import urljoin

import pytest
import requests
from bs4 import BeautifulSoup
from protego import Protego

from fangji.plumbing.tables import read_table
from fangji.starter.pages import FORMULAS, NOTICE, PRIVATE
from fangji.starter.site import TEXTBOOK, serve_starter_site

LABELS = {
    "处方": "composition",
    "功能主治": "indication",
    "用法用量": "usage",
    "注意": "contraindications",
    "摘录": "origin",
}


@pytest.fixture(scope="module")
def start():
    with serve_starter_site() as url:
        yield url


@pytest.fixture
def session():
    with requests.Session() as session:
        session.trust_env = False
        yield session


def test_links_lead_to_every_formula_of_the_data_file(start, session):
    robots = Protego.parse(session.get(urljoin(start, "/robots.txt")).text)
    waiting, seen, served = [start], {start}, []
    while waiting:
        url = waiting.pop()
        page = BeautifulSoup(session.get(url).text, "lxml")
        assert NOTICE in page.text
        for section in page.select("div.section:has(.prescription)"):
            fields = {LABELS[item.div.text]: item.p.text for item in section.select(".item")}
            served.append({"name": page.h1.text, **fields})
        links = {urljoin(url, link["href"]) for link in page.select("a")} - seen
        seen |= links
        waiting += [link for link in links if robots.can_fetch(link, "fangji")]

    held = [{column: text for column, text in row.cells.items() if text} for row in read_table(FORMULAS).rows]
    assert len(held) >= 300
    assert sorted(sorted(row.items()) for row in served) == sorted(sorted(row.items()) for row in held)
    assert urljoin(start, PRIVATE) in seen
    assert not robots.can_fetch(urljoin(start, PRIVATE), "fangji")


def test_an_unchanged_page_is_not_sent_again(start, session):
    again = session.get(start, headers={"If-None-Match": session.get(start).headers["ETag"]})
    assert (again.status_code, again.content) == (304, b"")
    assert session.get(urljoin(start, "missing.html")).status_code == 404


def test_the_port_closes_with_the_block(session):
    with serve_starter_site() as url:
        assert url.startswith("http://127.0.0.1:")
    with pytest.raises(requests.ConnectionError):
        session.get(url)


def test_textbook_cases_are_not_worded_like_the_site():
    def bigrams(text):
        return {text[start : start + 2] for start in range(len(text) - 1)}

    indications = [bigrams(row.cells["indication"]) for row in read_table(FORMULAS).rows]
    cases = [bigrams(row.cells["主治"]) for row in read_table(TEXTBOOK).rows]
    assert len(cases) >= 30
    assert max(len(case & text) / len(case) for case in cases for text in indications) < 0.5
