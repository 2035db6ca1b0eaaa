"""One selection serves the search, the study and the download, and outlasts Back, a reload and a refused value."""

import gc
import io
import weakref

import openpyxl
import pytest
from playwright.sync_api import expect

from fangji.tools.loaded import load_version
from fangji.tools.select.collection import open_collection
from fangji.warehouse.store import StoredVersion
from fangji.warehouse.versions import current_version

COUGHS = ["咳嗽", "咳嗽", "咳嗽", "痰嗽", "劳嗽", "百日咳", "痫病吐痰"]  # too few for figures, which take seconds


@pytest.fixture
def site(store, build, made_up, serving):
    rows = [(name, f"桔梗2钱，{herbs}", signs.replace("咳嗽", "呃逆")) for name, herbs, signs in made_up(40)]
    rows[: len(COUGHS)] = [(name, herbs, text) for (name, herbs, _), text in zip(rows, COUGHS, strict=False)]
    rejected = "残方", "桔梗2钱，戊淼根9g，己淼根9g", "咳嗽"
    assert not build(book=[*rows[1:], rejected], other=rows[:1])
    with serving(store.root) as client:
        yield client


def expect_counted(page, count):
    expect(page.locator("#answered [role=status]")).to_contain_text(f"counts {count} prescriptions", timeout=30_000)


def test_an_outcome_reaches_the_study_and_the_download(site):
    for outcome in ("test", "unresolved_herbs"):
        page = site.page("/corpus", {"herb": "桔梗", "outcome": outcome})
        assert 0 < (count := len(page.select(".hits li"))) < 10 and not page.select("#taken")
        onward = site.hidden(page, "form[action='/study']")
        study = site.page("/study", onward)
        assert f"counts {count} prescriptions" in study.select_one("[role=status]").text
        assert study.select_one("[name=outcome] [selected]")["value"] == outcome
        sheet = openpyxl.load_workbook(io.BytesIO(site.post("/study/export", data=onward).content))["prescriptions"]
        assert sheet.max_row == count + 1
    assert "were rejected" in study.select_one(".study").text
    assert len(site.page("/corpus?fate=unresolved_herbs").select(".hits li")) == 1
    page = site.page("/corpus", {"symptom": "咳嗽"})
    assert len(page.select(".hits li")) == 7 and "takes 6 of them" in page.select_one("#taken").text


def test_a_second_selection_is_the_first_but_for_its_own_fields(site):
    fields = {"symptom": "咳嗽", "not_synonym": "痰嗽", "source": "other", "against_source": "-"}
    page = site.page("/study", fields)
    assert "A has 1 prescriptions of its own, and B 4" in page.select_one(".study").text
    last = page.select("#table-against tbody tr")[-1].button
    behind = site.page("/study/prescriptions", site.hidden(page, "#answered") | {"cell": last["value"]})
    assert len(behind.select(".hits li")) == int(last.text) == 4
    back = site.page("/study", site.hidden(behind, "#answered"))
    assert back.select_one("[name=against_source] [selected]")["value"] == "-"


def test_a_refused_value_comes_back_in_its_form_without_a_script(site):
    fields = {"symptom": "咳嗽", "not_synonym": ["痰嗽", "劳嗽"], "support": "0"}
    for path, mistake, cause in [("/study", {}, "above 0"), ("/corpus", {"where": "herb:"}, "cannot be read")]:
        page = site.page(path, fields | mistake, 400)
        assert cause in page.select_one("#problem").text
        assert page.select_one("#search [name=not_synonym]")["value"] == "痰嗽 劳嗽"
    site.headers["Accept-Language"] = "zh"
    assert "支持度须大于 0" in site.problem("/study?support=0")


def test_no_answer_is_given_to_an_address_with_private_conditions(site):
    for path in ("/corpus", "/study", "/study/prescriptions"):
        for private in ("symptom=甲乙", "pattern=甲乙", "against_symptom=甲乙", "where=symptom:甲乙", "partial=1"):
            if path != "/corpus" or "against" not in private:
                page = site.page(f"{path}?herb=桔梗&{private}")
                assert page.select("#partial") and not page.select(".hits, .study") and "甲乙" not in str(page.main)


def test_a_version_is_read_once_and_goes_with_all_that_was_made_of_it(site, store, monkeypatch):
    version, read, original = current_version(store), [], StoredVersion.table

    def table(self, name, columns=None):
        read.append(name)
        return original(self, name, columns)

    site.page("/study")  # the audit reads a version once, for a result that it keeps on disk
    load_version(version).release()
    monkeypatch.setattr(StoredVersion, "table", table)
    site.page(site.page("/corpus", {"symptom": "咳嗽"}).select_one(".record")["href"])
    site.page("/corpus/rejects")
    site.page("/rules")
    site.page("/study", {"symptom": "咳嗽"})
    site.post("/study/export", data={"symptom": "咳嗽"})
    large = ["prescriptions", "records", "ingredients", "symptoms"]
    assert [read.count(name) for name in large] == [1] * len(large)
    collection = weakref.ref(open_collection(version))
    load_version(version).release()
    gc.collect()
    assert collection() is None


def test_ticks_outlast_a_refused_value_and_a_reload(visit, site):
    page = visit("/study", at=site)
    page.get_by_label("Symptom", exact=True).fill("咳嗽")
    page.keyboard.press("Enter")
    expect_counted(page, 6)
    page.locator("#wordings summary").click()
    page.locator(".offers summary").click()
    for word, count in (("痰嗽", 5), ("劳嗽", 4), ("吐痰", 5)):
        page.locator(".pill", has_text=word).first.click()
        expect_counted(page, count)

    page.get_by_text("More conditions").click()
    page.get_by_label("Support").fill("0")
    page.keyboard.press("Enter")
    for step in (lambda: None, page.reload):
        step()
        expect(page.get_by_role("alert")).to_contain_text("above 0")
    page.get_by_label("Support").fill("0.5")
    page.keyboard.press("Enter")
    for step in (lambda: None, page.reload):
        step()
        expect_counted(page, 5)
        expect(page.locator("#wordings s")).to_have_text(["劳嗽", "痰嗽"])
    page.locator(".offers .pill", has_text="吐痰").click()
    expect_counted(page, 4)


def test_back_leads_from_a_record_to_its_list_and_its_study_and_a_copied_address_says_what_it_lacks(visit, site):
    page = visit("/corpus", at=site)
    page.get_by_label("Symptoms").fill("咳嗽")
    page.get_by_label("Herbs", exact=True).fill("桔梗")
    expect(page.locator("#hits input[name=herb]")).to_have_value("桔梗")
    page.get_by_role("button", name="Study these").click()
    expect_counted(page, 6)
    page.wait_for_url("**partial=1")
    addresses = [page.url]
    page.locator("#table-herbs button").first.click()
    expect(page.locator(".hits li")).to_have_count(6)
    page.wait_for_url("**partial=1")
    addresses.append(page.url)
    page.locator(".hits .record").first.click()
    page.wait_for_url("**/record/*")
    for step in (page.go_back, page.reload):
        step()
        expect(page.locator(".hits li")).to_have_count(6)
    page.go_back()
    expect_counted(page, 6)
    expect(page.locator("#partial")).to_have_count(0)
    page.go_back()
    expect(page.locator(".hits li")).to_have_count(7)

    for address in addresses:
        copied = visit(address, at=site)
        expect(copied.locator("#partial")).to_contain_text("lacks part of its selection")
        expect(copied.locator(".study, .hits")).to_have_count(0)
    copied.get_by_role("link", name="Back to the study").click()
    expect(copied.get_by_label("Herb", exact=True)).to_have_value("桔梗")
    copied.get_by_label("Symptom", exact=True).fill("咳嗽")
    copied.keyboard.press("Enter")
    expect_counted(copied, 6)
