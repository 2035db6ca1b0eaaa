import io
import zipfile

import openpyxl
import pytest


@pytest.fixture
def site(store, build, made_up, serving):
    sleepless = [
        (f"<安{n}>汤", f"酸枣仁3钱，{herbs}", signs.replace("失眠", "") + ("，不寐", "，不得眠")[n % 2])
        for n, (_, herbs, signs) in enumerate(made_up(12, 1))
    ]
    assert not build(book=[*sleepless, ("止痛汤", "川芎3钱，白芷3钱", "头痛，无失眠。")])
    with serving(store.root) as client:
        yield client


def test_a_search_leads_to_its_study_and_each_number_to_its_prescriptions(site):
    page = site.page("/corpus", {"symptom": "失眠", "name": "汤", "dynasty": ""})
    assert len(page.select(".hits li")) == 12
    assert {tag["value"] for tag in page.select("[data-lists=not_synonym]")} == {"不寐", "不得眠"}
    page = site.page("/study", site.hidden(page, "form[action='/study']") | {"not_synonym": "不得眠", "support": ""})
    assert "counts 6 prescriptions" in page.select_one("[role=status]").text and not page.select("figure")
    assert [tag["value"] for tag in page.select("[data-lists=not_synonym][checked]")] == ["不得眠"]
    assert not [cell for cell in page.select(".study td.number") if not cell.button]
    fields = site.hidden(page, "#answered")
    for cell in ("steps.2.2", "herbs.1.1", "rules.0.2"):
        behind = site.page("/study/prescriptions", fields | {"cell": cell})
        assert len(behind.select(".hits li")) == int(page.select_one(f"button[value='{cell}']").text)
    assert behind.select_one(".record").text.startswith("<安")
    mentions, holding = (page.select_one(f"button[value='nature.0.{column}']").text for column in (1, 3))
    behind = site.page("/study/prescriptions", fields | {"cell": "nature.0.1"})
    assert len(behind.select(".hits li")) == int(holding) < int(mentions)
    assert f"These {holding} prescriptions hold {mentions} mentions" in behind.select_one("#remark").text
    for cell in ("herbs.0.0", "herbs.999.1", "nothing.0.1"):
        assert "no such number" in site.problem("/study/prescriptions", fields | {"cell": cell}, 404)

    files = zipfile.ZipFile(io.BytesIO(site.post("/study/download", data=fields).content)).namelist()
    assert {"study.html", "study.xlsx", "methods.txt"} <= set(files)
    assert (
        openpyxl.load_workbook(io.BytesIO(site.post("/study/export", data=fields).content))["prescriptions"].max_row
        == 7
    )


def test_an_address_carries_no_symptom_and_an_empty_selection_says_so(site):
    page = site.page("/study?symptom=失眠&where=symptom:失眠")
    assert not page.select(".study") and page.select_one("[name=symptom]")["value"] == ""
    assert "No prescription matches" in site.page("/study?herb=朱砂").select_one(".notice").text
