import json
from itertools import pairwise

import pytest

from fangji import Selection, UserError, study_corpus
from fangji.tools.loaded import load_version
from fangji.warehouse import schemas
from fangji.warehouse.parquet import write_rows
from fangji.warehouse.versions import current_version


def names(corpus, **fields):
    sample = study_corpus(corpus, Selection(**fields)).sample
    return sorted(sample.collection.rows["name"].take(sample.rows).to_pylist())


def test_fields_combine_with_and_or_and_not(corpus):
    corpus.rules.mkdir()
    (corpus.rules / "symptoms.csv").write_text("finding,words\n失眠,不得卧\n", encoding="utf-8")
    for fields, expected in [
        ({"symptom": "不寐", "not_synonym": "不得卧"}, "酸枣仁汤 归脾汤 安神丸 半夏汤"),  # 半夏汤 says both
        ({"symptom": "失眠", "synonym": "头痛", "dynasty": "清"}, "止痛汤 半夏汤"),
        ({"symptom": "甲乙丙"}, "半夏汤"),
        ({"symptom": ["失眠", "心悸"]}, "安神丸"),
        ({"symptom": "頭痛 | 心悸"}, "止痛汤 安神丸"),
        ({"symptom": "-失眠", "dynasty": "Qing"}, "止痛汤"),
        ({"herb": "棗仁", "without": "辰砂"}, "酸枣仁汤 归脾汤"),
        ({"herb": "黄芪 人参"}, "归脾汤"),
        ({"formula": ["归脾", "安神"]}, "归脾汤 安神丸"),
        ({"pattern": "心脾两虚证"}, "归脾汤"),
        ({"book": "《普济方》"}, "酸枣汤"),
        ({"dynasty": ["东汉", "宋代"], "book": "-伤寒论"}, "酸枣仁汤 归脾汤"),
        ({"source": "copy", "route": "内服"}, "酸枣仁汤"),
        ({"route": "external"}, ""),
        ({"where": "herb:朱砂 or herb:川芎 and not (dynasty:汉 OR dynasty:明)"}, "安神丸 止痛汤"),
    ]:
        assert names(corpus, **fields) == sorted(expected.split()), fields


def test_steps_add_up_and_witnesses_count_once(corpus, command, tmp_path):
    found = json.loads(command("study", "--symptom", "失眠", "--herb", "酸枣仁", "--json").splitlines()[-1])
    left = [step["included"] for step in found["steps"]]
    assert (left[:2], left[3:]) == ([10, 9], [6, 3])
    assert [step["excluded"] for step in found["steps"][1:]] == [a - b for a, b in pairwise(left)]
    assert found["prescriptions"] == 3 and found["herbs"][0] == {"herb": "酸枣仁", "count": 3}
    assert "麦冬" not in [row["herb"] for row in found["herbs"]]  # the earliest witness stands for the variant
    assert {"不得眠", "不寐", "失眠"} <= {row["words"] for row in found["synonyms"]}
    assert "tiny" in found["notices"][0]


def test_a_version_without_findings_is_read_with_the_rules(corpus):
    expected = names(corpus, symptom="失眠")
    write_rows(current_version(corpus).path("symptoms"), schemas.SYMPTOMS, [])
    load_version(current_version(corpus)).release()
    assert names(corpus, symptom="失眠") == expected and "归脾汤" in expected and "止痛汤" not in expected


def test_a_mistake_is_named(corpus):
    for fields, message in [
        ({"where": "herb:朱砂 and"}, "at its end"),
        ({"where": "colour:red"}, "at “colour:red”"),
        ({"where": "(herb:朱砂 herb:黄连)"}, "at “herb:黄连”"),
        ({"where": "(" * 400}, "cannot be read"),
        ({"source": "-books"}, "choose from book, copy"),
        ({"dynasty": "青"}, "青 is not known"),
        ({"synonym": "卧不安"}, "no selected symptom"),
    ]:
        with pytest.raises(UserError, match=message):
            names(corpus, **fields)
    assert "朱鲨 is no known herb" in study_corpus(corpus, Selection(without="朱鲨")).notices[-1]
