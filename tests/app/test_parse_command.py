import json
import subprocess
import sys

from typer.testing import CliRunner

from fangji.cli import app


def test_each_input_line_gives_one_json_line(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(app, ["parse", "--json"], input="炙甘草3克，某草1两\n\n云苓\n")
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(line["herbs"], line["unresolved"]) for line in lines] == [(["甘草"], ["某草"]), ([], []), (["茯苓"], [])]
    assert lines[0]["ingredients"][0]["amount"] == 3


def test_a_workspace_brings_its_rules(tmp_path):
    (tmp_path / "fangji.toml").touch()
    (tmp_path / "rules").mkdir()
    (tmp_path / "rules" / "aliases.csv").write_text("alias,herb\n某草,茯苓\n", "utf-8")
    result = CliRunner().invoke(app, ["parse", "某草1两", "--json", "-w", str(tmp_path)])
    assert json.loads(result.stdout)["herbs"] == ["茯苓"]


def test_a_book_may_be_abbreviated(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(app, ["parse", "四圣汤", "--json", "--book", "《活幼口議》"])
    assert json.loads(result.stdout)["herbs"] == ["人参", "白术", "茯苓", "甘草"]
    result = CliRunner().invoke(app, ["parse", "养脏汤", "--json", "--book", "得效"])
    assert "罂粟壳" in json.loads(result.stdout)["herbs"]


def test_the_table_loads_nothing_heavy(tmp_path):
    script = (
        "import sys; from fangji.cli import app; app(['parse', '云苓3钱'], standalone_mode=False);"
        "assert not {'prefect', 'torch', 'pandas', 'pyarrow'} & set(sys.modules)"
    )
    result = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stderr
    assert "茯苓" in result.stdout
