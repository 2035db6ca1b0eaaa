import pytest

from fangji.companions.options import TableOptions
from fangji.companions.scores import HeldOutScore
from fangji.companions.triage import steps
from fangji.companions.triage.descriptions import gather_descriptions
from fangji.companions.triage.models.base import LabelledText, description_key
from fangji.companions.triage.router import EMERGENCY_NOTICE, STARTER_NOTICE, Router
from fangji.companions.triage.scoring import measure, split_examples
from fangji.plumbing.errors import UserError
from fangji.tasks.report.page import write_report

OWN = TableOptions(path="notes.csv")
PARTS = {"<b>Eyes": "eye retina cornea lens", "Bones": "knee hip wrist ankle"}
NOTES = [
    f"{part} {trouble}, {filed},{label}"
    for label, parts in PARTS.items()
    for part in parts.split()
    for trouble in ("pain", "swelling")
    for filed in (label, "Discharge Summary", "discharge summary")
]


@pytest.fixture(scope="module")
def starter():
    return Router()


@pytest.fixture
def notes(store):
    def write(*lines, header="description,medical_specialty,keywords"):
        (store.root / "notes.csv").write_text("\n".join([header, *lines]), encoding="utf-8")

    write(*NOTES)
    return write


@pytest.mark.parametrize(
    ("text", "specialty", "word"),
    [
        ("My knee hurts when I run", "Orthopedics", "knee"),
        ("I have an itchy rash on my leg", "Dermatology", "rash"),
        ("頭痛三天", "Neurology", "头痛"),
    ],
)
def test_the_starter_answers_at_once(starter, text, specialty, word):
    found = starter.triage(text)
    assert (len(found.specialties), found.specialties[0].name) == (3, specialty)
    assert word in found.specialties[0].words
    assert found.warnings == [*found.rule_out, STARTER_NOTICE, EMERGENCY_NOTICE]


@pytest.mark.parametrize(
    "text",
    ["", "?!", "qwer zxcv", "the left one", "I want to buy a car", "今天天气好", "我三天后去北京", "knee " * 500],
)
def test_it_abstains(starter, text):
    found = starter.triage(text)
    assert (found.specialties, found.warnings[-3][:10], found.warnings[-1]) == ((), "No answer:", EMERGENCY_NOTICE)


@pytest.mark.parametrize(
    ("text", "urgent"),
    [
        ("I want to KILL  myself", ("KILL  myself",)),
        ("突然胸痛，呼吸困難", ("胸痛、突然", "呼吸困難")),
        ("sore chest wall", ()),
    ],
)
def test_urgent_wording_comes_first_with_or_without_an_answer(starter, text, urgent):
    found = starter.triage(text)
    assert (found.urgent, found.warnings[0].startswith("This may be an emergency")) == (urgent, bool(urgent))


@pytest.mark.parametrize(
    ("text", "among", "never"),
    [
        ("I am 70 and have a fever", "Pulmonology", "Pediatrics"),
        ("my period is late", "Obstetrics and Gynecology", "Pediatrics"),
        ("I broke my arm", "Orthopedics", "Pediatrics"),
        ("男，40岁，下腹坠痛，尿频", "Urology", "Obstetrics and Gynecology"),
        ("3岁，膝盖肿痛", "Pediatrics", "Cardiology"),
        ("no chest pain or palpitations, itchy rash", "Dermatology", "Cardiology"),
    ],
)
def test_it_heeds_age_sex_and_denial(starter, text, among, never):
    names = [specialty.name for specialty in starter.triage(text).specialties]
    assert among in names and never not in names


def test_its_chinese_words_are_words(starter):
    words = starter.triage("咳嗽咳痰两周，活动后气短").specialties[0].words
    assert words and set(words) <= {"咳嗽", "咳痰", "气短", "活动后气短"}


@pytest.mark.parametrize("model", ["ridge", "keywords", "keywords-softmax"])
def test_a_document_type_is_never_the_answer(store, notes, model):
    notes(*NOTES, *["went home,Discharge Summary,"] * 5)
    router = Router(store, OWN, model)
    names = [one.name for one in router.triage("knee pain, went home").specialties]
    assert names[0] == "Bones"
    assert set(names) <= set(PARTS)


def test_only_two_columns_are_read_and_every_row_is_answered_for(store, notes):
    notes(*NOTES, ",Bones,Bones", "knee,,Bones", "knee " * 500 + ",Bones,Bones")
    found = gather_descriptions(store, OWN)
    assert [reject.reason for reject in found.rejects] == ["no_text", "no_label", "too_long"]
    assert len(found.rows) == len(NOTES)
    assert {row.label for row in found.rows} == {*PARTS, "Discharge Summary"}
    assert not any("Bones" in row.text for row in found.rows)


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ("keywords,specialty", "one column called description"),
        ("text,label", "1 different labels"),
        ("text,symptoms,label", "both text and symptoms"),
    ],
)
def test_a_faulty_file_is_refused(store, notes, header, message):
    notes("knee,Bones", header=header)
    with pytest.raises(UserError, match=message):
        Router(store, OWN)


def test_only_the_split_by_row_leaks():
    examples = [LabelledText(text, "any") for n in range(10) for text in (f"Note {n}", f"note  {n}.")]
    for split, leaks in (("by-row", True), ("by-description", False)):
        train, test = split_examples(examples, split, 0)
        shared = {description_key(one.text) for one in train} & {description_key(one.text) for one in test}
        assert (len(test), bool(shared)) == (6, leaks)


def test_scores_worked_out_on_paper():
    rows, answers = [LabelledText("x", "a"), LabelledText("x", "b"), LabelledText("y", "d")], [list("abcd")] * 3
    found = {(part, name): value for part, name, value, _ in measure(rows, answers, {"x": "ab", "y": "d"})}
    metrics = ("top1", "top3", "first_among_labels", "macro_f1")
    assert [found["all", name] for name in metrics] == pytest.approx([1 / 3, 2 / 3, 2 / 3, 0.5 / 3])
    assert (found["class:b", "top1"], found["class:b", "top3"]) == (0, 1)


def test_steps_skip_what_is_unchanged_and_reach_the_report(store, store_version, notes, monkeypatch):
    version = steps.build_descriptions(store, OWN)
    steps.train_rankers(store, version)
    metrics = steps.score_rankers(store, version, "one")
    wanted = ("ridge", "specialties", "by-description", "all", "top1")
    *seeds, mean = (m for m in metrics if (m.model, m.variant, m.split, m.slice, m.metric) == wanted)
    assert [m.seed for m in (*seeds, mean)] == [0, 1, 2, None]
    assert mean.value == pytest.approx(sum(m.value for m in seeds) / 3)

    monkeypatch.setattr(steps, "score_models", None)
    monkeypatch.setattr("fangji.companions.triage.models.ridge.solve_ridge", None)
    assert len(steps.score_rankers(store, steps.build_descriptions(store, OWN), "two")) == len(metrics)
    assert Router(store, OWN).triage("wrist pain").specialties[0].name == "Bones"
    assert "Dentistry" in Router(store, model="keywords").specialties  # learned from other rows
    corpus = store_version(train=["头痛 川芎"], dev=["头痛 川芎"], test=["头痛 川芎"])
    assert "Keywords, softmax loss" not in write_report(store, corpus.id, "private").read_text("utf-8")
    steps.build_descriptions(store, OWN.model_copy(update={"public": True}))
    page = write_report(store, corpus.id, "two").read_text("utf-8")
    assert all(text in page for text in ("Accuracy per class", "Keywords, softmax loss", "&lt;b&gt;Eyes"))
    assert "<b>Eyes" not in page
    assert "Dentistry" not in page


def test_scores_on_the_starter_set_are_labelled_synthetic(store, monkeypatch):
    monkeypatch.setattr(steps, "score_models", lambda *_: [HeldOutScore("ridge", "by-row", "top1", 0.5, 10)])
    (metric,) = steps.score_rankers(store, steps.build_descriptions(store, TableOptions()), "one")
    assert metric.split == "synthetic-by-row"
