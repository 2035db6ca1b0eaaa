import os
import shutil
from statistics import correlation

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect, sync_playwright

from fangji.plumbing.tables import read_table
from fangji.tasks.report.page import write_report
from fangji.tools.annotate.settle import list_decided
from fangji.warehouse.ratings import read_ratings
from fangji.warehouse.runs import list_runs

OFFLINE = [
    *("--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
]
SCRIPT = "<script>window.ran=1</script>"

expect.set_options(timeout=30_000)


# Not for the session: Playwright holds this thread's event loop, which other tests need.
@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def visit(browser, server):
    """Opens a page as a new visitor. No script may fail, and no request may leave loopback or show symptoms."""
    contexts, faults, urls = [], [], []

    def open_page(path, name="", **options):
        contexts.append(browser.new_context(base_url=server.url, **{"locale": "en"} | options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: urls.append(request.url))
        page.goto(path)
        if name:
            page.get_by_label("Your name").fill(name)
            with page.expect_navigation():
                page.keyboard.press("Enter")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults
    assert all(url.startswith("http://127.0.0.1:") and "symptom=" not in url and "text=" not in url for url in urls)


def decided(workspace, name):
    return [(rule.table, rule.target, rule.labelled_by) for rule in list_decided(workspace) if rule.name == name]


def test_a_name_resolved_from_the_keyboard_is_in_the_next_build(visit, workspace, steps):
    page = visit("/rules", "林 Lin")
    expect(page.locator("h2.name")).to_have_text("白茯岺")
    expect(page.locator(".contexts mark")).to_have_count(2)
    page.keyboard.press("t")
    page.keyboard.insert_text("云苓")
    page.keyboard.press("Enter")
    expect(page.locator(".preview dd")).to_have_text(["2", "2", "0", "0"])
    assert not decided(workspace, "白茯岺")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("白茯岺 → 茯苓")
    expect(page.locator(".queue")).not_to_contain_text("白茯岺")
    [row] = [row.cells for row in read_table(workspace.rules / "aliases.csv").rows if row.cells["alias"] == "白茯岺"]
    assert (row["herb"], row["labelled_by"]) == ("茯苓", "林 Lin")

    page.goto("/corpus?name=甲鑫汤")
    page.get_by_role("link", name="甲鑫汤").click()
    expect(page.locator(".parse")).to_contain_text("unresolved")
    steps.build(workspace)
    page.reload()
    expect(page.locator(".parse .herb")).to_have_text(["人参", "茯苓"])


def test_keys_move_ignore_cancel_and_undo(visit, workspace):
    page = visit("/rules?q=淼根", "Wu")
    first, second = page.locator(".queue li span:first-child").all_text_contents()[:2]
    page.keyboard.press("j")
    expect(page.locator("h2.name")).to_have_text(second)
    page.keyboard.press("k")
    expect(page.locator("h2.name")).to_have_text(first)
    page.keyboard.press("n")
    expect(page.locator(".preview .rule")).to_contain_text("new")
    page.keyboard.press("Escape")
    expect(page.locator(".preview")).to_have_count(0)
    page.keyboard.press("i")
    expect(page.locator(".preview .rule")).to_contain_text("ignored")
    page.keyboard.press("Enter")
    expect(page.locator("h2.name")).to_have_text(second)
    assert decided(workspace, first) == [("ignored", "", "Wu")]
    page.keyboard.press("u")
    expect(page.locator("h2.name")).to_have_text(first)
    assert decided(workspace, first) == []


def test_the_second_of_two_annotators_on_one_name_is_told(visit, workspace):
    pages = [visit("/rules?name=癸淼根", name) for name in ("Lin", "Wu")]
    for page, key in zip(pages, "1i", strict=True):
        page.keyboard.press(key)
        expect(page.locator(".preview")).to_be_visible()
    suggested = pages[0].locator("[data-key='1'] b").text_content()
    pages[0].keyboard.press("Enter")
    expect(pages[0].get_by_role("status")).to_contain_text("Saved")
    pages[1].keyboard.press("Enter")
    expect(pages[1].get_by_role("alert")).to_have_text(
        "Lin has already decided 癸淼根: undo that rule first if it is wrong."
    )
    assert decided(workspace, "癸淼根") == [("aliases", suggested, "Lin")]


def test_two_raters_rate_blind_and_their_agreement_appears(visit, workspace):
    expect(visit("/rate/results").locator("main")).to_contain_text("No one has rated yet")
    given = {"Lin": {}, "Wu": {}}
    for rater, scores in (("Lin", [9, 2, 7, 4, 10, 0]), ("Wu", [8, 3, 5, 6, 9, 1])):
        for number in (1, 2, 3):
            if number != 2:  # the third case is rated in a new browser
                page = visit("/rate", rater)
            expect(page.locator(".progress")).to_contain_text(f"Case {number} of")
            assert "popular" not in page.content() and "neighbours" not in page.content()
            outputs = [f"{number} {herbs}" for herbs in page.locator(".output .chips").all_text_contents()]
            given[rater] |= dict(zip(sorted(outputs), scores[2 * number - 2 : 2 * number], strict=True))
            for output in outputs:
                page.keyboard.press(str(given[rater][output]).replace("10", "t"))
            page.keyboard.press("Enter")
            expect(page.locator(".progress")).to_contain_text(f"{number} rated")

    assert given["Lin"].keys() == given["Wu"].keys() and len(read_ratings(workspace)) == 12
    pairs = [[scores[output] for output in given["Lin"]] for scores in given.values()]
    expected = ["6", f"{correlation(*pairs):.2f}", "0.94"]  # one swap of neighbours among six ranks
    page.get_by_role("link", name="Results").click()
    expect(page.locator("#agreement td")).to_have_text(["Lin · Wu", *expected])

    run = list_runs(workspace)[-1].id
    report = write_report(workspace, read_ratings(workspace)[0].dataset_version, run)
    cells = BeautifulSoup(report.read_text("utf-8"), "lxml").select("#ratings table")[1].select("td")
    assert [cell.text for cell in cells] == ["Lin", "Wu", *expected]
    page.goto("/runs")
    page.get_by_role("link", name="Open the latest report").click()
    expect(page.locator(".filters")).to_be_visible()  # its script runs


def test_a_slider_changes_the_state(visit):
    page = visit("/hypertension")
    state = page.locator("#assessment .state")
    expect(state).to_have_text("No state yet")
    expect(page.locator(".degrees li")).to_have_count(6)
    page.get_by_label("chest oppression").press("End")
    page.get_by_label("heavy head").press("End")
    expect(state).to_contain_text("痰湿壅盛")
    expect(page.locator(".effects tr", has_text="头重如裹").locator("td")).to_have_text(["头重如裹", "1", "0.3", "0.3"])
    expect(page.locator(".amounts")).to_contain_text("天麻")
    page.get_by_label("heavy head").press("Home")
    expect(state).to_have_text("No state yet")
    page.get_by_label("heavy head").press("End")
    expect(state).to_contain_text("痰湿壅盛")
    page.get_by_role("button", name="Clear").click()
    expect(state).to_have_text("No state yet")


def test_a_script_in_a_crawled_name_is_shown_as_text(visit):
    page = visit("/corpus?source=site&name=script", bypass_csp=True)  # so that escaping alone is on trial
    expect(page.locator(".hits .record")).to_contain_text(SCRIPT)
    assert page.evaluate("window.ran") is None
    page.locator(".hits .record").click()
    expect(page.locator("h1")).to_contain_text(SCRIPT)
    expect(page.locator(".texts")).to_contain_text("<img src=x")
    for path in (page.url, "/corpus/rejects?reason=unresolved_herbs", f"/rules?undone={SCRIPT}"):
        page.goto(path)
        expect(page.locator("main")).to_contain_text(SCRIPT)
        assert page.evaluate("window.ran") is None and not page.locator("main script, main img").count()


def test_a_write_from_another_origin_is_refused(visit, server, other_site, workspace):
    fields = {"name": "壬淼根", "herb": "甘草", "by": "Other"}
    inputs = "".join(f'<input name="{name}" value="{value}">' for name, value in fields.items())
    page = visit(other_site)
    page.set_content(f'<form method="post" action="{server.url}/rules/save">{inputs}<button>Go</button></form>')
    with page.expect_navigation() as navigation:
        page.get_by_role("button").click()
    assert navigation.value.status == 403 and decided(workspace, "壬淼根") == []

    assert page.request.post(f"{server.url}/rules/save", form=fields).ok  # so only its origin was at fault
    assert decided(workspace, "壬淼根") == [("aliases", "甘草", "Other")]


def test_back_restores_a_search_and_a_comparison(visit):
    page = visit("/corpus")
    page.get_by_label("Symptoms").fill("怔忡")
    page.get_by_label("Source").select_option("site")
    expect(page.locator(".hits .record")).to_have_text(["甲鑫汤"])
    page.locator(".hits .record").click()
    page.go_back()
    expect(page.locator(".hits .record")).to_have_text(["甲鑫汤"])

    page.goto("/suggest")
    page.get_by_label("popular").check()
    page.locator("[data-example]").first.click()
    expect(page.locator(".suggestion h2")).to_have_text(["neighbours serving", "popular"])
    page.locator(".entries .record").first.click()
    page.go_back()
    expect(page.locator(".suggestion")).to_have_count(2)


def test_every_page_fits_a_phone_in_both_languages(visit):
    page = visit("/rate", "Zhao", viewport={"width": 360, "height": 740})
    paths = page.locator(".side a").evaluate_all("links => links.map(link => link.pathname)")
    for heading in ("Runs", "运行"):
        for path in (*paths, "/rules/decided", "/corpus/rejects", "/rate/results", "/hypertension/knowledge", "/runs"):
            assert page.goto(path).ok
            assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
        expect(page.locator("h1")).to_have_text(heading)
        with page.expect_navigation():
            page.locator("#language button").click()
