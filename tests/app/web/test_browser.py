import re
from statistics import correlation

from bs4 import BeautifulSoup
from playwright.sync_api import expect

from fangji.plumbing.tables import read_table
from fangji.tasks.report.page import write_report
from fangji.warehouse.ratings import read_ratings
from fangji.warehouse.runs import list_runs

SCRIPT = "<script>window.ran=1</script>"


def test_a_name_resolved_from_the_keyboard_is_in_the_next_build(visit, workspace, steps, rules_for):
    page = visit("/rules?q=茯", "林 Lin")
    expect(page.locator("h2.name")).to_have_text("白茯岺")
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_label("The herb that it means")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.locator(".contexts mark")).to_have_count(2)
    page.keyboard.press("t")
    page.keyboard.insert_text("云苓")
    page.keyboard.press("Enter")
    expect(page.locator(".preview dd")).to_have_text(["2", "2", "0", "0"])
    assert not rules_for(workspace, "白茯岺")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("白茯岺 → 茯苓")
    expect(page.locator(".queue")).not_to_contain_text("白茯岺")
    [row] = [row.cells for row in read_table(workspace.rules / "aliases.csv").rows if row.cells["alias"] == "白茯岺"]
    assert (row["herb"], row["labelled_by"]) == ("茯苓", "林 Lin")

    page.get_by_role("link", name="See what they change").click()
    expect(page.locator(".renamings tr", has_text="白茯岺").locator("td")).to_have_text(
        ["白茯岺", "(unresolved)", "茯苓", "2"]
    )

    page.goto("/corpus?name=甲鑫汤")
    page.get_by_role("link", name="甲鑫汤").click()
    expect(page.locator(".parse")).to_contain_text("unresolved")
    steps.build(workspace)
    page.reload()
    expect(page.locator(".parse .herb")).to_have_text(["人参", "茯苓"])
    expect(page.locator(".waiting")).to_have_count(0)


def test_keys_move_ignore_cancel_and_undo(visit, workspace, rules_for):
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
    assert rules_for(workspace, first) == [("ignored", "", "Wu")]
    page.keyboard.press("u")
    expect(page.locator("h2.name")).to_have_text(first)
    assert rules_for(workspace, first) == []


def test_an_input_method_fires_no_shortcut_and_sends_nothing_half_typed(visit):
    def compose(page, letters, word):
        """As a pinyin method does it: keys that the method takes, then its Enter, then the word."""
        keyboard = page.context.new_cdp_session(page)
        for count, key in enumerate([*letters, "Escape", "Enter"], 1):
            keyboard.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": key, "windowsVirtualKeyCode": 229})
            keyboard.send("Input.imeSetComposition", {"text": letters[:count], "selectionStart": 0, "selectionEnd": 0})
        page.wait_for_timeout(300)  # longer than a live form waits
        assert not posts
        keyboard.send("Input.insertText", {"text": word})

    page, posts = visit("/rules?name=丙淼根", "Wu"), []
    page.on("request", lambda request: request.method == "POST" and posts.append(request.post_data))
    compose(page, "jin1", "")  # with no box in focus, j would move on, and i, n and 1 would decide
    page.keyboard.press("t")
    compose(page, "jinyinhua", "金银花")
    expect(page.locator("h2.name")).to_have_text("丙淼根")
    expect(page.get_by_label("The herb that it means")).to_have_value("金银花")

    page.goto("/suggest")
    compose(page, "toutong", "头痛")
    expect(page.locator("textarea")).to_have_value("头痛")
    page.goto("/corpus")
    page.keyboard.press("/")
    compose(page, "jianyan", "健焱")
    expect(page.locator(".hits .record")).to_have_text(["健焱丸"])
    assert len(posts) == 1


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
    counts = {}
    for word in ("麻黄", "麻黃", "黄芪", "黃耆", "甲乙丙"):
        page.get_by_label("Search").fill(word)
        counts[word] = page.locator(".browser .case").count()
    assert counts["麻黄"] == counts["麻黃"] > 0 and counts["黄芪"] == counts["黃耆"] > 0 and not counts["甲乙丙"]
    page.get_by_role("link", name="← Runs").click()
    expect(page.locator("h1")).to_have_text("Runs")


def test_a_slider_changes_the_state(visit):
    page = visit("/hypertension")
    state = page.locator("#assessment .state")
    expect(state).to_have_text("No state yet")
    expect(page.locator(".degrees li")).to_have_count(6)
    page.get_by_label("chest oppression").press("End")
    page.get_by_label("heavy head").press("End")
    expect(state).to_contain_text("痰湿壅盛")
    expect(page.locator(".effects tr", has_text="头重如裹").locator("td")).to_have_text(
        [re.compile("头重如裹 heavy head"), "1", "0.3", "0.3"]
    )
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
    for path in (page.url, "/corpus/rejects?reason=unresolved_herbs", f"/rules?name={SCRIPT}"):
        page.goto(path)
        expect(page.locator("main")).to_contain_text(SCRIPT)
        assert page.evaluate("window.ran") is None and not page.locator("main script, main img").count()


def test_a_write_from_another_origin_is_refused(visit, server, other_site, workspace, rules_for):
    fields = {"name": "壬淼根", "herb": "甘草", "by": "Other"}
    inputs = "".join(f'<input name="{name}" value="{value}">' for name, value in fields.items())
    page = visit(other_site)
    page.set_content(f'<form method="post" action="{server.url}/rules/save">{inputs}<button>Go</button></form>')
    with page.expect_navigation() as navigation:
        page.get_by_role("button").click()
    assert navigation.value.status == 403 and rules_for(workspace, "壬淼根") == []

    assert page.request.post(f"{server.url}/rules/save", form=fields).ok  # so only its origin was at fault
    assert rules_for(workspace, "壬淼根") == [("aliases", "甘草", "Other")]


def test_back_restores_a_search_and_a_comparison(visit):
    page = visit("/corpus")
    page.get_by_label("Symptoms").fill("泄泻")
    page.get_by_label("Source").select_option("site")
    expect(page.locator(".hits .record")).to_have_text(["乙鑫汤"])
    page.locator(".hits .record").click()
    expect(page.locator("h1")).to_have_text("乙鑫汤")
    page.go_back()
    expect(page.locator(".hits .record")).to_have_text(["乙鑫汤"])
    assert page.url.endswith("/corpus?source=site&partial=1")

    page.goto("/suggest")
    page.get_by_label("popular").check()
    page.locator("[data-example]").first.click()
    expect(page.locator(".suggestion h2")).to_have_text(["neighbours serving", "popular"])
    page.locator(".entries .record").first.click()
    page.go_back()
    expect(page.locator(".suggestion")).to_have_count(2)
    page.get_by_role("link", name="Suggest").click()  # a new visit is a new patient
    expect(page.locator("textarea")).to_have_value("")


def test_every_page_fits_a_phone_in_both_languages(visit):
    page = visit("/rate", "Zhao", viewport={"width": 360, "height": 740})
    paths = page.locator(".side a:not(.skip)").evaluate_all("links => links.map(link => link.pathname)")
    page.goto("/corpus?name=传焱丸")
    others = [page.locator(".hits .record").first.get_attribute("href"), "/corpus/rejects", "/rate/results"]
    others += ["/rules?kind=phrase", "/rules/decided", "/rules/diff", "/hypertension/knowledge"]
    for heading in ("Runs", "运行"):
        for path in (*paths, *others, "/runs"):
            assert page.goto(path).ok
            assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
        expect(page.locator("h1")).to_have_text(heading)
        with page.expect_navigation():
            page.locator("#language button").click()
