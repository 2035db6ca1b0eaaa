import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from fangji.cli import app
from fangji.plumbing.errors import UserError


@pytest.fixture
def fangji(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FANGJI_WORKSPACE", raising=False)
    return lambda *arguments, text=None: CliRunner().invoke(app, arguments, text, catch_exceptions=False).stdout


def test_hypertension_prints_bars_explanation_and_prescription(fangji):
    printed = fangji("hypertension", "头晕＝0,75，面红=clearly")
    assert all(text in printed for text in ("██████░", "头晕 0.75 × 0.3 = 0.225", "天麻钩藤饮", "Grams (synthetic)"))
    assert len(json.loads(fangji("hypertension", "--list", "--json"))["states"]) == 6


@pytest.mark.parametrize(
    "typed",
    [
        ["头晕=0.75 面红=1"],
        ["头晕", "=", "0.75,", "red", "face=yes"],
        ["头晕：75%；面红：明显。"],
        ["头晕=0,75,面红=1"],
    ],
)
def test_symptoms_as_people_type_them(fangji, typed):
    effects = json.loads(fangji("hypertension", "--json", *typed))["degrees"][0]["effects"]
    assert [one["effect"] for one in effects[:3]] == [0.225, 0.2, 0]


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ([], "Give symptoms"),
        (["头晕"], "“头晕” needs a symptom and its severity"),
        (["头晕=", "面红=1"], "needs a symptom and its severity"),
        (["头晕", "面红=1"], "no symptom “头晕 面红”"),
        (["头晕=1", "头晕=0"], "given twice"),
        (["头晕=1", "--cases", "lost.csv"], "There is no file lost.csv"),
    ],
)
def test_a_slip_in_the_symptoms_is_named(fangji, typed, message):
    with pytest.raises(UserError, match=message):
        fangji("hypertension", *typed)


def test_triage_uses_the_workspaces_file_and_answers_each_line(fangji, tmp_path):
    (tmp_path / "fangji.toml").write_text('triage.path = "own.csv"')
    (tmp_path / "own.csv").write_text("主诉,科室\n膝关节痛,骨科\n视力下降,眼科\n", encoding="utf-8")
    answers = [json.loads(line) for line in fangji("triage", "--json", text="视力差\n\n").splitlines()]
    assert (answers[0]["specialties"][0]["name"], answers[1]["specialties"]) == ("眼科", [])
    assert json.loads(fangji("triage", "--json", "膝关节", "痛"))["text"] == "膝关节 痛"
    assert fangji("triage", "胸痛，视力下降").startswith("This may be an emergency")
    assert "视力" in json.loads(fangji("triage", "--keywords", "--json"))["眼科"]


def test_neither_tool_imports_torch_or_prefect():
    modules = "fangji.cli, fangji.settings, fangji.companions.hypertension.advisor, fangji.companions.triage.router"
    code = f"import sys, {modules}; print({{'torch', 'prefect'}} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
