"""From a misread case to a printed sheet."""

import pytest
from playwright.sync_api import expect

COLD = "恶寒发热，无汗而喘，身痛，脉浮紧"
PHONE = {"viewport": {"width": 390, "height": 800}}


def ask(page, text):
    page.get_by_label("Symptoms").fill(text)
    page.keyboard.press("Enter")
    expect(page.locator("#read")).to_be_visible()


def first_formula(page):
    return page.locator(".formula").first


def test_a_misread_case_is_corrected_answered_edited_and_printed(visit):
    page = visit("/suggest", permissions=["clipboard-read"])
    ask(page, "男，40岁，恶寒，咳嗽，高血压")
    expect(page.locator(".formula")).to_have_count(0)
    page.get_by_label("Remove hypertension").click()
    page.get_by_label("Deny 咳嗽").click()
    expect(page.locator(".findings .absent")).to_contain_text("咳嗽")
    asked = page.locator(".questions b").first.text_content().rstrip("？")
    page.locator(".questions").get_by_role("button", name="No").first.click()
    expect(page.get_by_label(f"{asked} is present")).to_be_visible()
    page.get_by_label(f"Remove {asked}").click()
    expect(page.get_by_label(f"Put back {asked}")).to_be_visible()
    page.get_by_label("Add a finding").fill("某某")
    page.keyboard.press("Enter")
    expect(page.locator("#read")).to_contain_text("某某 is no known finding")
    page.get_by_label("Add a finding").fill("发热，无汗而喘，身痛，脉浮紧，对半夏过敏")
    page.keyboard.press("Enter")
    expect(first_formula(page)).to_contain_text("麻黄汤")

    first_formula(page).get_by_role("button", name="Use this formula").click()
    expect(page.locator(".sheet")).to_contain_text("麻黄 9g")
    expect(page.locator("#alarms")).to_contain_text("No problem found")
    herbs = page.get_by_label("Herbs and grams")
    herbs.press("Control+End")
    herbs.press("Enter")
    herbs.press_sequentially("法半夏9g，石膏30g")
    expect(page.locator(".problems")).to_contain_text("半夏 may set off the patient's allergy")
    page.get_by_label("Doses").fill("5")
    expect(page.locator(".sheet")).to_contain_text("5剂")
    page.get_by_role("button", name="Copy").click()
    assert "石膏 30g（先煎）" in page.evaluate("navigator.clipboard.readText()")

    page.emulate_media(media="print")
    printed = page.locator("body").inner_text()
    assert printed.index("【警告】半夏") < printed.index("麻黄 9g") < printed.index("审核医师")
    assert "Check" not in printed and page.pdf().count(b"/Type /Page\n") == 1


def test_one_click_confirms_an_emergency_for_that_text_alone(visit):
    page = visit("/suggest", **PHONE)
    ask(page, f"男，血压220/130，{COLD}")
    expect(page.locator(".urgent")).to_contain_text("hypertensive crisis")
    expect(page.locator(".formula")).to_have_count(0)
    page.get_by_role("button", name="I am a practitioner").click()
    expect(first_formula(page)).to_be_visible()
    tops = [page.locator(part).first.bounding_box()["y"] for part in (".urgent", ".withheld", ".formula .herb")]
    assert tops == sorted(tops) and tops[0] < 800
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    ask(page, f"男，血压220/130，{COLD}，突然胸痛")
    expect(page.get_by_role("button", name="I am a practitioner")).to_be_visible()
    expect(page.locator(".formula")).to_have_count(0)


def test_a_changed_age_changes_the_answer_and_a_new_patient_starts_blank(visit):
    page = visit("/suggest")
    ask(page, COLD)
    expect(first_formula(page)).to_contain_text("麻黄 9 g")
    page.get_by_label("Deny 身痛").click()
    expect(page.locator(".findings .absent")).to_have_count(1)
    page.get_by_label("Age", exact=True).fill("5")
    expect(page.locator("#answer")).to_contain_text("The patient is a child")
    expect(first_formula(page).locator(".herb").first).to_have_text("麻黄")
    page.reload()
    expect(page.locator(".findings .absent")).to_have_count(1)
    page.get_by_role("link", name="New patient").click()
    expect(page.locator(".empty")).to_be_visible()
    assert [page.locator(f"[name={name}]").input_value() for name in ("text", "age")] == ["", ""]
    expect(page.locator("#kept [name=denied]")).to_have_count(0)


@pytest.mark.parametrize(("text", "kept"), [("孕12周，咳嗽，痰黄", True), ("孕20周，头痛", False)])
def test_corrections_outlive_a_longer_text_and_not_another_patients(client, text, kept):
    first = client.page("/suggest", {"text": "孕12周，咳嗽", "change": "without:pregnancy"})
    fields = {tag["name"]: tag["value"] for tag in first.select("#kept input")}
    assert fields["without"] == "pregnancy"
    assert bool(client.page("/suggest", fields | {"text": text}).select("[value='without:pregnancy']")) != kept


def test_a_field_that_contradicts_the_text_is_named_and_a_man_has_no_pregnancy_tag(client):
    page = client.page("/suggest", {"text": f"孕12周，{COLD}", "pregnancy": "no"})
    assert "孕12周" in page.select_one(".conflict").text and "Treated as pregnant" in page.text
    assert "pregnan" not in client.page("/suggest", {"text": f"男，{COLD}"}).select_one(".chips.editable").text


def test_the_box_takes_all_that_it_promises(client):
    assert client.page("/suggest", {"text": "咳嗽，痰黄" * 2000}).select_one(".findings")


def test_typed_text_stays_text_on_the_sheet(client):
    page = client.page("/check", {"composition": "<b>某</b>9g", "name": "<i>方</i>", "directions": "<u>温服</u>"})
    assert not page.select(".sheet i, .sheet u, #sheet-text *") and "<u>温服</u>" in page.select_one(".sheet").text


def test_the_endpoints_take_the_same_corrections(client):
    given = {"findings": ["无汗"], "denied": ["口渴"], "allergies": ["麻黄"], "age": 3}
    answer = client.post("/api/suggest", json={"text": "恶寒，口渴，身痛", **given}).json()
    assert {one["finding"]: one["status"] for one in answer["findings"]}["口渴"] == "denied"
    review = client.post("/api/check", json={"composition": "麻黄2g", **given}).json()
    assert [problem["kind"] for problem in review["problems"]] == ["allergy", "age"]
