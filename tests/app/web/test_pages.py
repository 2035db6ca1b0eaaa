import re
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from fangji import tasks
from fangji.companions.hypertension.knowledge import load_knowledge
from fangji.plumbing.messages import translate
from fangji.tasks.corpus.gates import check_fetches, check_version
from fangji.tasks.corpus.options import GateOptions
from fangji.tools.suggest.suggester import Suggester
from fangji.warehouse.changes import read_changes
from fangji.warehouse.problems import set_problem
from fangji.warehouse.runs import list_models, serve
from fangji.warehouse.versions import current_version
from fangji.web import tools
from fangji.web.access import Access
from fangji.web.explanations import GATES, REJECTS, why_rejected


def texts(page, selector):
    return [" ".join(tag.text.split()) for tag in page.select(selector)]


def test_a_new_version_and_model_are_picked_up_without_a_restart(serving, blank, workspace, steps):
    question = {"text": "恶寒发热，无汗而喘"}
    with serving(blank.root) as client:
        for path in ("/suggest", "/rules", "/corpus", "/corpus/rejects", "/rate", "/runs"):
            assert texts(client.page(path), ".empty pre") == [f"fangji run -w '{blank.root}'"]
        assert "no serving model" in client.post("/api/suggest", json=question).json()["detail"]

        shutil.copy(workspace.settings, blank.settings)
        shutil.copy(workspace.root / "field.csv", blank.root)
        shutil.copytree(workspace.archive, blank.archive)
        version = steps.build(blank)
        assert version.id in client.page("/corpus").text and "No scores yet" in client.page("/runs").text
        for name in ("popular", "neighbours"):
            steps.train(blank, name)
            serve(blank, list_models(blank)[-1])  # these dev rows are too few for it to take over unasked
            assert client.post("/api/suggest", json=question).json()["model"] == name

        page = client.page("/runs")
        assert len(page.select(".chart circle")) == 2 and texts(page, ".runs summary") == ["5 of 6 gates passed"]
        # Every crawled row has an unknown name, and most have one indication.
        assert texts(page, ".gates .bad > span code") == ["source_is_sound"]
        assert all(limit in texts(page, ".gates .bad")[0] for limit in ("min_rows", "max_suspect"))
        assert texts(page, "#trend option[selected]") == ["prescription · test · f1"]

        assert "麻黄" in client.post("/api/suggest", json=question).json()["herbs"]
        blank.rules.mkdir(exist_ok=True)
        (blank.rules / "withheld.csv").write_text("herb,reason\n麻黄,other\n", "utf-8")
        page = client.page("/suggest", question)
        assert "麻黄" not in texts(page, ".herbs .herb") and "麻黄" in page.select_one(".withheld").text

        (blank.rules / "aliases.csv").write_text("alias,herb\n鑫草,没这味药\n", "utf-8")
        assert "aliases.csv, row 2" in client.problem("/rules", status=200)
        assert texts(client.page("/rules/decided"), ".stated b") == ["鑫草", "没这味药"]


def test_annotators_at_once_lose_nothing(client, workspace, rules_for):
    names = [f"{sign}淼根" for sign in "己庚辛"]
    forms = [{"name": name, "herb": herb, "by": herb} for name in names for herb in ("甘草", "ignore")]
    with ThreadPoolExecutor(len(forms)) as pool:
        answers = list(pool.map(lambda form: client.post("/rules/save", data=form, follow_redirects=False), forms))
    accepted = [(form["name"], form["by"]) for form, answer in zip(forms, answers, strict=True) if answer.is_redirect]
    assert [name for name, _ in accepted] == names
    assert [(name, rule[2]) for name in names for rule in rules_for(workspace, name)] == accepted


@pytest.mark.parametrize(
    ("form", "cause"),
    [({"herb": "没这味药"}, "not a known herb"), ({"herb": " "}, "Type what"), ({"by": ""}, "your name")],
)
def test_a_faulty_decision_is_explained_and_writes_nothing(client, workspace, rules_for, form, cause):
    for path in ("/rules/preview", "/rules/save"):
        assert cause in client.problem(path, {"name": "戊淼根", "herb": "甘草", "by": "Lin"} | form)
    assert rules_for(workspace, "戊淼根") == []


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
    assert texts(page, ".parse tbody tr:first-child td")[1:3] == ["麻黄 去节", "3 两 41.25 g · 50.0%"]


def test_rejects_are_counted_by_reason(client, workspace):
    page = client.page("/corpus/rejects?reason=unresolved_herbs")
    count = current_version(workspace).manifest.rejects["unresolved_herbs"]
    assert texts(page, ".reasons [aria-current] span") == ["unresolved herbs", str(count)]
    assert texts(page, ".entries .tag") == ["unresolved herbs"] * count
    assert "Decide them in the queue" in page.select_one(".why").text
    assert "Rejected" in client.page(page.select_one(".entries .record")["href"]).select_one(".rejected").text


@pytest.mark.parametrize("path", ["/nothing", "/corpus/record/0", "/runs/%2E%2E/report", "/rate?case=0"])
def test_what_is_missing_gets_a_page(client, path):
    assert client.problem(path, status=404).endswith(".")


def test_a_refusal_and_a_pregnancy_are_shown(client):
    assert "not in Chinese" in client.page("/suggest", {"text": "headache"}).select_one("#answer").text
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
    form = {
        "state": state.name,
        "by": "Lin",
        "importance:头重如裹": "0.5",
        "importance:胸闷": "0",
        "importance:头晕": "",
    }
    graded = {"severity:头重如裹": "1", "severity:耳鸣": "1"}
    with serving(blank.root) as client:
        case = {"state": state.name, "by": "Lin"} | graded | {f"grams:{herb.herb}": "3" for herb in state.adjusted}
        assert "has no amount" in client.problem("/hypertension/cases", case | {"grams:天麻": ""})
        assert "your name" in client.problem("/hypertension/cases", case | {"by": " "})
        page = client.page("/hypertension/cases", case)
        assert "Your cases of this state: 1." in page.text
        asked = client.page("/hypertension/cases", case, 409)  # with no script, the question is a form of its own
        assert "Lin has already stored the very same case" in asked.text
        again = {tag["name"]: tag["value"] for tag in asked.select("main form [name]")}
        assert "Your cases of this state: 2." in client.page("/hypertension/cases", again).text

        assert texts(client.page("/hypertension", graded), ".chosen") == []
        assert "sum to 0.5" in client.problem("/hypertension/importances", form)
        assert "both its name" in client.problem("/hypertension/importances", form | {"importance": "0.5"})
        form |= {"symptom": "耳鸣", "importance": "0.5"}
        assert "got there first" in client.problem("/hypertension/importances", form, 409)  # it names no basis
        for _ in range(2):
            client.page("/hypertension/importances", form | {"based_on": page.select_one("[name=based_on]")["value"]})
        assert texts(client.page("/hypertension", graded), ".chosen > span:last-child") == ["1.00"]
        assert [change.subject.kind for change in read_changes(blank)] == ["case", "case", "importances"]


def test_an_emergency_in_the_patients_text_comes_first(client):
    page = client.page(
        "/hypertension", {"severity:头重如裹": "1", "severity:胸闷": "1", "patient": "突然口角歪斜，半身不遂"}
    )
    assert "urgent" in page.select_one("#assessment > :first-child")["class"] and not page.select(".amounts")


def test_a_record_shows_its_date_weights_findings_and_lineage(client):
    first = client.page(client.page("/corpus?name=传焱丸&book=医学入门").select_one(".record")["href"])
    assert "明" in first.select_one(".heading .tag").text and "1575" in first.select_one(".heading .tag").text
    assert texts(first, ".weight")[2].endswith(" g · 40.0%") and "胁痛" in texts(first, ".findings b")
    earlier, later = first.select("#lineage li")
    assert "千金" in earlier.text and "+木香" in later.text and later.has_attr("aria-current")


def test_every_gate_and_reject_is_explained(workspace):
    gates = [
        *check_version(workspace, current_version(workspace), GateOptions()).gates,
        *check_fetches([], GateOptions()),
    ]
    assert {gate.gate for gate in gates} == GATES.keys()
    source = "".join(path.read_text("utf-8") for path in Path(tasks.__file__).parent.rglob("*.py"))
    reasons = re.findall(r'(?:Reject\([\w.]+, |Rejection\(|FetchError\(|fault ?= ?|failure=)"(\w+)"', source)
    assert len(reasons) > 15 and [reason for reason in reasons if not why_rejected(reason)] == []
    assert [name for name in REJECTS if translate("zh", name.replace("_", " ")).isascii() and name != "http"] == []


def test_health_needs_no_token_and_tells_of_damage(serving, own):
    with serving(own.root, Access(token="correct-horse-battery")) as client:
        assert client.get("/health").json() == {"status": "ok", "corpus": True, "model": True, "problems": []}
        set_problem(own, "mirror", "The mirror is not up to date (refused).")
        assert client.get("/health").json() == {
            "status": "degraded",
            "corpus": True,
            "model": True,
            "problems": ["mirror"],
        }
        assert "(refused)" not in client.get("/health").text
        (own.current / "manifest.json").write_text("{")
        assert client.get("/health").status_code == 503 and str(own.root) not in client.get("/health").text


def test_a_large_corpus_answers_while_its_successor_loads(serving, own, steps, monkeypatch):
    monkeypatch.setattr(tools, "SMALL", 0)
    monkeypatch.setattr(tools, "WATCH_SECONDS", 0.02)
    loading, may_finish, opened = threading.Event(), threading.Event(), Suggester.__init__

    def slowly(self, *arguments):
        if not loading.is_set():
            loading.set()
            may_finish.wait(60)
        opened(self, *arguments)

    with serving(own.root) as client:
        question = {"text": "恶寒发热，无汗而喘"}
        herbs = client.post("/api/suggest", json=question).json()["herbs"]
        client.page("/rules")
        monkeypatch.setattr(Suggester, "__init__", slowly)
        client.page("/rules/save", {"name": "丙淼根", "herb": "甘草", "by": "Lin"})
        assert loading.wait(60) and client.post("/api/suggest", json=question).json()["herbs"] == herbs
        (own.rules / "withheld.csv").write_text(f"herb,reason\n{herbs[0]},other\n", "utf-8")  # a guard never lags
        assert herbs[0] not in client.post("/api/suggest", json=question).json()["herbs"]
        may_finish.set()
        steps.build(own)
        deadline = time.monotonic() + 60
        while client.page("/rules").select(".waiting"):
            assert time.monotonic() < deadline
