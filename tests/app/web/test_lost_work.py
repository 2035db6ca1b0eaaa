"""Ways in which work was once lost or stored wrongly, each as its users met it."""

import re
import threading

from playwright.sync_api import expect

from fangji.companions.hypertension import amounts
from fangji.companions.hypertension.casebook import added_cases
from fangji.companions.hypertension.knowledge import load_knowledge
from fangji.companions.hypertension.models import tuned
from fangji.warehouse.ratings import read_ratings
from fangji.web.access import Access

PHONE = {"viewport": {"width": 390, "height": 740}, "has_touch": True, "is_mobile": True}


def propose(page, meaning):
    page.get_by_label("The herb that it means").fill(meaning)
    page.keyboard.press("Enter")
    expect(page.locator(".preview, .alert")).to_be_visible()


def save(page):
    page.keyboard.press("Enter")
    expect(page.locator(".receipt")).to_contain_text("Saved")


def switch_language(page):
    with page.expect_navigation():
        page.locator("#language button").click()


def scores(page):
    return page.locator(".scale :checked").evaluate_all("boxes => boxes.map(box => +box.value)")


def test_an_undo_key_never_reaches_another_annotators_rule(visit, workspace, rules_for):
    lin, wu = visit("/rules?name=大麻", "Lin"), visit("/rules?name=大麻", "Wu")
    propose(lin, "亚麻子")
    save(lin)
    wu.goto("/history?q=大麻")
    wu.get_by_role("button", name="Undo").click()
    expect(wu.get_by_role("alert")).to_have_text("This is Lin's work. Undo it in your name?")
    wu.get_by_role("button", name="Yes, go ahead").click()
    expect(wu.locator(".receipt")).to_contain_text("Undone")
    wu.goto("/rules?name=大麻")
    propose(wu, "火麻仁")
    save(wu)

    lin.keyboard.press("u")
    expect(lin.get_by_role("alert")).to_contain_text("Wu got there first with 大麻")
    lin.reload()
    expect(lin.locator(".receipt")).to_contain_text(re.compile(r"亚麻子.*Wu has changed that since", re.DOTALL))
    expect(lin.locator("[data-key=u]")).to_have_count(0)
    assert rules_for(workspace, "大麻") == [("aliases", "火麻仁", "Wu")]
    lin.goto("/history?q=大麻")
    lin.get_by_label("By").select_option("Wu")
    expect(lin.locator(".history > li")).to_have_count(2)
    assert "by=Wu" in lin.url


def test_the_second_of_two_like_rules_is_told_and_keeps_its_note(visit, workspace, rules_for):
    lin, wu = pages = [visit("/rules?name=参", name) for name in ("Lin", "Wu")]
    for page, note in zip(pages, ("first note", "second note"), strict=True):
        page.keyboard.press("m")
        page.get_by_label("Note").fill(note)
        page.get_by_label("Only in this book").select_option("太平圣惠方")
        propose(page, "人参")
    save(lin)
    wu.keyboard.press("Enter")
    expect(wu.get_by_role("alert")).to_contain_text("Lin got there first with 参")
    with wu.expect_navigation():
        wu.get_by_role("link", name="Show it as it is now").click()
    expect(wu.get_by_label("Note")).to_have_value("second note")
    expect(wu.locator("[data-key=u]")).to_have_count(0)
    propose(wu, "人参")
    expect(wu.locator(".replaces")).to_contain_text(re.compile("Lin has already decided.*first note", re.DOTALL))
    wu.keyboard.press("Enter")  # from habit, which must replace nothing
    wu.goto("/rules/decided?q=first+note")
    expect(wu.locator("#decided li")).to_contain_text(re.compile(r"Lin · \d{4}-\d\d-\d\d"))
    assert rules_for(workspace, "参") == [("aliases", "人参", "Lin")]


def test_a_preview_shows_every_other_name_that_changes(visit):
    page = visit("/rules?name=桃", "Lin")
    propose(page, "桃枝")
    expect(page.locator(".others b")).to_have_text("干桃")
    expect(page.locator(".renamings tr", has_text="干桃")).to_contain_text("桃枝")


def test_a_name_that_no_rule_can_resolve_is_refused_and_corrected_in_its_record(visit, workspace, rules_for):
    page = visit("/rules", "Lin")
    for name, meaning in (("50%25千里光溶液", "千里光"), ("占1.4％", "ignore")):
        page.goto(f"/rules?name={name}")
        propose(page, meaning)
        expect(page.get_by_role("alert")).to_contain_text("No rule can resolve")
        page.get_by_role("link", name="Decide it here").click()
        expect(page.get_by_label("This record")).to_be_checked()
        propose(page, meaning)
        save(page)
    expect(page.locator(".receipt")).to_contain_text("千里光500ml，蒲公英10数斤，")
    expect(page.locator(".queue")).not_to_contain_text(re.compile("千里光|占1"))
    assert rules_for(workspace, "50%千里光溶液") == []


def test_the_second_to_edit_importances_is_told_and_then_keeps_both_edits(visit, serving, blank):
    weights = dict(load_knowledge().states["肝阳上亢"].importances)
    names = list(weights)
    with serving(blank.root) as site:
        lin, wu = pages = [visit("/hypertension/knowledge?state=肝阳上亢", name, site) for name in ("Lin", "Wu")]
        for page, pair in zip(pages, (names[:2], names[2:4]), strict=True):
            for name, step in zip(pair, (0.01, -0.01), strict=True):
                weights[name] = round(weights[name] + step, 3)
                page.locator(f"[name='importance:{name}']").fill(str(weights[name]))
        lin.get_by_role("button", name="Save the importances").click()
        expect(lin.locator(".receipt")).to_be_visible()
        wu.reload()  # which must not hide that Lin came first
        wu.get_by_role("button", name="Save the importances").click()
        expect(wu.get_by_role("alert")).to_contain_text("Lin got there first with 肝阳上亢")
        with wu.expect_navigation():
            wu.get_by_role("link", name="Show it as it is now").click()
        wu.get_by_role("button", name="Save the importances").click()
        expect(wu.locator(".receipt")).to_be_visible()
        assert load_knowledge(blank.rules).states["肝阳上亢"].importances == weights

        wu.keyboard.press("u")
        expect(wu.locator(".receipt")).to_contain_text("Undone")
        lin.keyboard.press("u")
        expect(lin.locator(".receipt")).to_contain_text("Undone")
        assert load_knowledge(blank.rules).states == load_knowledge().states


def fill_case(page, **grams):
    page.locator("#case select").first.select_option(index=1)
    for herb in load_knowledge().states["阴阳两虚"].adjusted:
        page.locator(f"[name='grams:{herb.herb}']").fill(str(grams.get(herb.herb, herb.grams)))


def test_a_doubtful_case_is_questioned_stored_once_corrected_and_removed(visit, serving, blank):
    def stored():
        return [case["附子"] for case in added_cases(blank).values()]

    with serving(blank.root) as site:
        page = visit("/hypertension/knowledge?state=阴阳两虚", "Lin", site)
        fill_case(page, 附子=60)
        page.get_by_role("button", name="Save the case").click()
        expect(page.get_by_role("alert")).to_contain_text("制附子 60 g is over its limit of 15 g. Is that right?")
        assert stored() == []
        with page.expect_request("**/cases") as sent:
            page.get_by_role("button", name="Yes, go ahead").click()
        expect(page.locator("#cases li")).to_contain_text(["Lin"])
        assert page.request.fetch(sent.value).ok and stored() == ["60"]

        page.locator("#cases").get_by_role("link", name="Correct").click()
        page.locator("[name='grams:附子']").fill("6")
        page.get_by_role("button", name="Save the case").click()
        expect(page.locator("#cases li")).to_contain_text(["附子 6，"])
        page.get_by_role("button", name="Remove").click()
        expect(page.locator(".receipt")).to_contain_text("The case is removed.")
        assert stored() == []
        page.keyboard.press("u")
        expect(page.locator("#cases li")).to_have_count(1)
        assert stored() == ["6"]


def test_saving_one_form_keeps_the_other_and_a_refusal_ends_the_word_of_a_save(visit, serving, blank):
    with serving(blank.root) as site:
        page = visit("/hypertension/knowledge?state=阴阳两虚", "Lin", site)
        page.locator("#importances [type=number]").first.fill("0.77")
        fill_case(page)
        page.get_by_role("button", name="Save the case").click()
        expect(page.locator(".receipt")).to_contain_text("The case is saved.")
        expect(page.locator("#importances [type=number]").first).to_have_value("0.77")
        expect(page.locator("[name='grams:附子']")).to_have_value("")
        fill_case(page, 附子=999)
        page.get_by_role("button", name="Save the case").click()
        expect(page.get_by_role("alert")).to_contain_text("from 0 to 200")
        expect(page.locator(".receipt")).to_have_count(0)
        expect(page.locator("[name='grams:附子']")).to_have_value("999")


def test_on_a_phone_a_scroll_from_a_slider_grades_nothing_and_a_tap_does(visit):
    page = visit("/hypertension", **PHONE)
    slider, finger = page.locator("[type=range]").nth(5), page.context.new_cdp_session(page)
    box = slider.bounding_box()
    x, y = box["x"] + 0.9 * box["width"], box["y"] + box["height"] / 2
    for kind, rise in [("touchStart", 0), *(("touchMove", 20 * step) for step in range(1, 9))]:
        finger.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y - rise}]})
    page.wait_for_timeout(200)  # so that the page comes to rest under the finger
    finger.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert page.evaluate("scrollY") > 50
    expect(slider).to_have_value("0")
    slider.tap()
    expect(slider).to_have_value("0.5")
    expect(slider).to_have_attribute("aria-valuetext", "moderately")


def test_back_reload_and_the_language_keep_grades_questions_and_searches(visit):
    page = visit("/hypertension")
    for symptom in ("chest oppression", "heavy head"):
        page.get_by_label(symptom).press("End")
    page.locator("[name=patient]").fill("68岁")
    expect(page.locator(".state")).to_contain_text("痰湿壅盛")
    page.get_by_role("link", name="Knowledge").click()
    for step in (page.go_back, page.reload, lambda: switch_language(page)):
        step()
        expect(page.locator(".state")).to_contain_text("痰湿壅盛")
        expect(page.locator("[name='severity:胸闷']")).to_have_value("1")
        expect(page.locator("[name=patient]")).to_have_value("68岁")

    page.goto("/suggest")
    page.locator("[name=pregnancy]").select_option("no")
    page.locator("textarea").fill("恶寒发热，无汗而喘")
    page.keyboard.press("Enter")
    expect(page.locator(".suggestion")).to_contain_text("麻黄")
    switch_language(page)
    expect(page.locator(".suggestion")).to_contain_text("serving")
    expect(page.locator("[name=pregnancy]")).to_have_value("no")

    page.goto("/corpus")
    page.locator("#search [name=name]").fill("焱")
    page.locator("#search [name=symptom]").fill("食积")
    expect(page.locator(".hits .record")).to_have_text(["健焱丸"])
    switch_language(page)
    expect(page.locator(".hits .record")).to_have_text(["健焱丸"])
    expect(page.locator("#search [name=symptom]")).to_have_value("食积")


def test_amounts_are_learned_once_with_a_word_and_a_pregnancy_gets_none(visit, serving, blank, monkeypatch):
    fits, fit, seen = [], tuned.fit_tuned, threading.Event()
    monkeypatch.setattr(tuned, "fit_tuned", lambda *sample: fits.append(1) or (seen.wait(30) and fit(*sample)))
    monkeypatch.setattr(amounts.Sample, "of", lambda state, cases, of=amounts.Sample.of: of(state, cases[:24]))
    state = load_knowledge().states["瘀血阻络"]
    with serving(blank.root) as site:
        page = visit("/hypertension", at=site)
        page.locator("[name=state]").select_option(state.name)
        expect(page.locator(".learning")).to_contain_text("being learned")
        for slider in (page.locator(f"[type=range][name='severity:{name}']") for name in state.importances):
            for one in slider.all():
                one.press("End")
        seen.set()
        expect(page.locator(".amounts")).to_contain_text("桃仁", timeout=120_000)
        page.get_by_label("Pregnant").check()
        expect(page.locator("#assessment")).to_contain_text("obstetrician")
        expect(page.locator(".amounts")).to_have_count(0)
    assert fits == [1]


def test_scores_are_saved_as_they_are_typed(visit, serving, own):
    with serving(own.root) as site:
        page = visit("/rate", "Lin", site)
        for number, (typed, meant) in enumerate(
            [("10, 8", [10, 8]), ("1, 0", [1, 0]), ("110", [1, 10]), ("t1", [10, 1])]
        ):
            page.keyboard.type(typed)
            assert scores(page) == meant
            page.keyboard.press("Enter")
            expect(page.locator(".progress")).to_contain_text(f"{number + 1} rated")
            assert sorted(rating.score for rating in read_ratings(own)[-2:]) == sorted(meant)


def test_unsaved_scores_outlast_a_skip_and_a_new_token(visit, serving, own):
    def sign_in(token):
        page.get_by_label("Token").fill(token)
        with page.expect_navigation():
            page.keyboard.press("Enter")

    with serving(own.root, Access(token="the-first-secret-token")) as site:
        page = visit("/rate", at=site)
        sign_in("the-first-secret-token")
        page.get_by_label("Your name").fill("Lin")
        page.keyboard.press("Enter")
        expect(page.locator(".progress")).to_contain_text("Case 1 of")
        page.wait_for_load_state()
        page.keyboard.type("73")
        for back in (page.get_by_role("link", name="Back").click, page.go_back):
            page.get_by_role("link", name="Skip", exact=True).click()
            expect(page.locator(".progress")).to_contain_text("Case 2 of")
            assert scores(page) == []
            back()
            expect(page.locator(".scale :checked")).to_have_count(2)
    with serving(own.root, Access(token="the-second-secret-token"), site.base_url.port):
        page.get_by_role("button", name="Save and go on").click()
        with page.expect_navigation():
            page.get_by_role("button", name="Sign in; what you typed is kept").click()
        sign_in("the-second-secret-token")
        assert scores(page) == [7, 3]
        page.get_by_role("button", name="Save and go on").click()
        expect(page.locator(".progress")).to_contain_text("1 rated")


def test_a_chosen_measure_has_an_address(visit):
    page = visit("/runs")
    on_test = page.locator("#trend tbody").text_content()
    page.get_by_label("Measure").select_option("prescription/textbook/f1")
    expect(page.locator("#trend tbody")).not_to_have_text(on_test)
    on_textbook = page.locator("#trend tbody").text_content()
    page.get_by_role("link", name="API").click()
    page.go_back()
    expect(page.get_by_label("Measure")).to_have_value("prescription/textbook/f1")
    expect(page.locator("#trend tbody")).to_have_text(on_textbook)
    assert "textbook" in page.url


def test_escape_leaves_a_search_as_it_is_and_j_turns_its_page(visit):
    page = visit("/corpus")
    everything = page.locator("#hits h2").text_content()
    page.keyboard.press("/")
    page.keyboard.insert_text("汤")
    expect(page.locator("#hits h2")).not_to_have_text(everything)
    found = page.locator("#hits h2").text_content()
    page.keyboard.press("Escape")
    page.keyboard.press("j")
    for step in (lambda: None, page.reload):
        step()
        expect(page.locator(".pager small")).to_contain_text("2 /")
        expect(page.locator("#hits h2")).to_have_text(found)
    assert page.url.endswith("/corpus?name=%E6%B1%A4&page=2")
