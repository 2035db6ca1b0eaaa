import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from fangji.companions.hypertension.knowledge import load_knowledge
from fangji.tools.annotate.settle import list_decided
from fangji.warehouse.versions import current_version
from fangji.warehouse.workspace import Workspace


def texts(page, selector):
    return [" ".join(tag.text.split()) for tag in page.select(selector)]


@pytest.fixture
def blank(tmp_path):
    (tmp_path / "fangji.toml").touch()
    return Workspace(tmp_path)


def test_a_new_version_and_model_are_picked_up_without_a_restart(serving, blank, workspace, steps):
    question = {"text": "恶寒发热，无汗而喘"}
    with serving(blank.root) as client:
        for path in ("/suggest", "/rules", "/corpus", "/corpus/rejects", "/rate", "/runs"):
            assert texts(client.page(path), ".empty pre") == ["fangji run"]
        assert "no serving model" in client.post("/api/suggest", json=question).json()["detail"]

        shutil.copy(workspace.settings, blank.settings)
        shutil.copytree(workspace.archive, blank.archive)
        version = steps.build(blank)
        assert version.id in client.page("/corpus").text and "No scores yet" in client.page("/runs").text
        for name in ("popular", "neighbours"):
            steps.train(blank, name)
            assert client.post("/api/suggest", json=question).json()["model"] == name

        page = client.page("/runs")
        assert len(page.select(".chart circle")) == 2 and texts(page, ".runs summary") == ["6 of 7 gates passed"]
        assert texts(page, ".runs .chips .bad") == ["✗ min_rows"]  # every crawled row has an unknown name
        assert texts(page, "#trend option[selected]") == ["prescription · test · f1"]

        assert "麻黄" in client.post("/api/suggest", json=question).json()["herbs"]
        blank.rules.mkdir(exist_ok=True)
        (blank.rules / "withheld.csv").write_text("herb,reason\n麻黄,other\n", "utf-8")
        page = client.page("/suggest", question)
        assert "麻黄" not in texts(page, ".herbs .herb") and "麻黄" in page.select_one(".withheld").text

        (blank.rules / "aliases.csv").write_text("alias,herb\n鑫草,没这味药\n", "utf-8")
        assert "aliases.csv, row 2" in client.problem("/rules")
        assert texts(client.page("/rules/decided"), "td b") == ["没这味药"]


def test_annotators_at_once_lose_nothing(client, workspace):
    names = [f"{sign}淼根" for sign in "己庚辛"]
    forms = [{"name": name, "herb": herb, "by": herb} for name in names for herb in ("甘草", "ignore")]
    with ThreadPoolExecutor(len(forms)) as pool:
        answers = list(pool.map(lambda form: client.post("/rules/save", data=form, follow_redirects=False), forms))
    accepted = [(form["name"], form["by"]) for form, answer in zip(forms, answers, strict=True) if answer.is_redirect]
    assert [name for name, _ in accepted] == names
    assert [(rule.name, rule.labelled_by) for rule in list_decided(workspace) if rule.name in names] == accepted


@pytest.mark.parametrize(
    ("form", "cause"),
    [({"herb": "没这味药"}, "not a known herb"), ({"herb": " "}, "Type an herb"), ({"by": ""}, "who labelled")],
)
def test_a_faulty_decision_is_explained_and_writes_nothing(client, workspace, form, cause):
    for path in ("/rules/preview", "/rules/save"):
        assert cause in client.problem(path, {"name": "戊淼根", "herb": "甘草", "by": "Lin"} | form)
    assert "戊淼根" not in [rule.name for rule in list_decided(workspace)]


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ({"name": "桂枝湯"}, "桂枝汤"),
        ({"name": "麻黄", "herb": "於术，麻黃"}, "麻黄加术汤"),
        ({"book": "《伤寒论》", "symptom": "无汗而喘 脉浮紧"}, "麻黄汤"),
        ({"herb": "戊淼"}, "戊鑫汤"),
        ({"name": "戊鑫", "fate": "unresolved_herbs", "page": 99}, "戊鑫汤"),
        ({"name": "戊鑫", "source": "book"}, None),
        ({"name": "(.*[\\"}, None),
    ],
)
def test_search(client, query, first):
    assert next(iter(texts(client.page("/corpus", query), ".hits .record")), None) == first


def test_pages_of_results_hold_every_row_once(client, workspace):
    table = current_version(workspace).table("prescriptions").to_pylist()
    wanted = [f"/corpus/record/{row['id']}" for row in table if row["source"] == "cases"]
    pages = [client.page("/corpus", {"source": "cases", "page": number}) for number in (1, 2)]
    assert len(wanted) > 25 and [tag["href"] for page in pages for tag in page.select(".hits .record")] == wanted


def test_a_record_shows_its_raw_text_beside_its_parse(client):
    page = client.page(client.page("/corpus?name=麻黄汤").select_one(".record")["href"])
    assert "麻黄三两（去节）" in page.select_one(".texts").text
    assert texts(page, ".parse tbody tr:first-child td")[1:] == ["麻黄", "去节", "3 两"]


def test_rejects_are_counted_by_reason(client, workspace):
    page = client.page("/corpus/rejects?reason=unresolved_herbs")
    count = current_version(workspace).manifest.rejects["unresolved_herbs"]
    assert texts(page, ".reasons [aria-current] span") == ["unresolved herbs", str(count)]
    assert texts(page, ".entries .tag") == ["unresolved herbs"] * count


@pytest.mark.parametrize("path", ["/nothing", "/corpus/record/0", "/runs/%2E%2E/report", "/rate?case=0"])
def test_what_is_missing_gets_a_page(client, path):
    assert client.problem(path, status=404).endswith(".")


def test_a_refusal_and_a_pregnancy_are_shown(client):
    assert "not in Chinese" in client.page("/suggest", {"text": "headache"}).select_one(".suggestion").text
    page = client.page("/suggest", {"text": "怀孕三月，恶寒发热"})
    assert "Treated as pregnant" in page.text and "not medical advice" in page.select_one(".notices").text


def test_triage_shows_three_specialties_and_their_words(client):
    page = client.page("/triage", {"text": "Itchy red rash on both elbows"})
    cards = page.select(".specialties > li")
    assert len(cards) == 3 and "Dermatology" in cards[0].h2.text and "rash" in texts(cards[0], ".chips li")
    assert "Not for emergencies" in page.text and not page.select("[role=alert]")
    assert "may be an emergency" in client.page("/triage", {"text": "chest pain"}).select_one("[role=alert]").text


def test_a_practitioner_edits_importances_and_adds_a_case(serving, blank):
    state = load_knowledge().states["痰湿壅盛"]
    form = {"state": state.name, "importance:头重如裹": "0.5", "importance:胸闷": "0", "importance:头晕": ""}
    graded = {"severity:头重如裹": "1", "severity:耳鸣": "1"}
    with serving(blank.root) as client:
        assert texts(client.page("/hypertension", graded), ".chosen") == []
        assert "sum to 0.5" in client.problem("/hypertension/importances", form)
        assert "both its name" in client.problem("/hypertension/importances", form | {"importance": "0.5"})
        assert "saved" in client.page("/hypertension/importances", form | {"symptom": "耳鸣", "importance": "0.5"}).text
        assert texts(client.page("/hypertension", graded), ".chosen > span:last-child") == ["1.00"]

        case = {"state": state.name} | graded | {f"grams:{herb.herb}": "6" for herb in state.adjusted}
        assert "has no amount" in client.problem("/hypertension/cases", case | {"grams:天麻": ""})
        assert "Your cases of this state: 1." in client.page("/hypertension/cases", case).text
