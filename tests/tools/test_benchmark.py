import json

import pytest
from typer.testing import CliRunner

from fangji.cli.benchmark import commands
from fangji.models.base import Example
from fangji.models.neighbours import Neighbours
from fangji.plumbing.errors import UserError
from fangji.tools.benchmark import read_split, run_benchmark, score_rankings


@pytest.fixture
def data(tmp_path):
    """Both layouts. Symptom s always takes the five herbs from 10·s, so a model that learns has a P@5 of 1."""
    for split, count in (("train", 60), ("test", 6)):
        symptoms = [str(row % 3) for row in range(count)]
        herbs = [" ".join(str(10 * (row % 3) + herb) for herb in range(5)) for row in range(count)]
        (tmp_path / f"pre_symptoms_{split}.txt").write_text("\n".join(symptoms))
        (tmp_path / f"pre_herbs_{split}.txt").write_text("\n".join(herbs))
        (tmp_path / f"{split}.txt").write_text("\n".join(map("\t".join, zip(symptoms, herbs, strict=True))))
    return tmp_path


def test_both_layouts_give_the_same_rows(data):
    assert read_split("ptm", data, "test") == read_split("smgcn", data, "test")
    assert read_split("ptm", data, "test")[1] == Example(["1"], ("10", "11", "12", "13", "14"), "2")


def test_line_ends_empty_lines_order_and_repeats_change_nothing(tmp_path):
    (tmp_path / "train.txt").write_bytes(b"\xef\xbb\xbf7 3 \t1 2 1\r\n\r\n4\t5\r\n\r\n")
    assert read_split("smgcn", tmp_path, "train") == [Example(["3", "7"], ("1", "2"), "1"), Example(["4"], ("5",), "3")]


@pytest.mark.parametrize(
    ("benchmark", "name", "content", "message"),
    [
        ("smgcn", "test.txt", "1\t2\n1 2 3\n", "test.txt, line 2, has no list of herb ids"),
        ("smgcn", "test.txt", "头痛\t2\n", "test.txt, line 1, has no list of symptom ids"),
        ("smgcn", "test.txt", "\n", "test.txt is empty"),
        ("ptm", "pre_herbs_test.txt", "1 2\n", "has 6 lines but .*pre_herbs_test.txt has 1"),
    ],
)
def test_a_damaged_file_is_named(data, benchmark, name, content, message):
    (data / name).write_text(content, encoding="utf-8")
    with pytest.raises(UserError, match=message):
        read_split(benchmark, data, "test")


def test_a_wrong_folder_is_named(tmp_path):
    with pytest.raises(UserError, match=r"pre_symptoms_train\.txt cannot be read"):
        read_split("ptm", tmp_path, "train")


def test_scores_are_means_over_rows_and_a_short_ranking_gains_nothing():
    rankings = [[(herb, 0.5) for herb in "abcdefg"], [("a", 0.5)]]
    scores = score_rankings(rankings, [Example("", tuple("afyz"), ""), Example("", ("a",), "")])
    assert scores.precision == pytest.approx((1 / 5, 1.5 / 10, 1.5 / 20))
    assert scores.recall == pytest.approx((0.625, 0.75, 0.75))


def test_a_model_chooses_on_a_part_of_train(data, monkeypatch):
    seen, fit = [], Neighbours.fit
    monkeypatch.setattr(Neighbours, "fit", lambda self, *given: seen.extend(given[:2]) or fit(self, *given))
    train = read_split("ptm", data, "train")
    run_benchmark("neighbours", train, read_split("ptm", data, "test"), 0)
    learned, chosen_on = seen
    assert chosen_on
    assert sorted(learned + chosen_on, key=lambda row: int(row.group)) == train


def test_the_command_prints_our_figures_beside_the_published_ones(data):
    arguments = ["smgcn", "--data", str(data), "--models", "neighbours", "--seeds", "2"]
    table = CliRunner().invoke(commands, arguments, catch_exceptions=False).stdout
    assert "1.0000 ± 0.0000" in table
    assert "0.3148" in table
    lines = map(json.loads, CliRunner().invoke(commands, [*arguments, "--json"]).stdout.splitlines())
    assert [(line["seed"], line["P@10"], line["R@5"]) for line in lines] == [(0, 0.5, 1), (1, 0.5, 1)]
