import pytest

from fangji.plumbing.tables import write_table

SOUR_JUJUBE = "酸枣仁20g，甘草3g，知母6g，茯苓6g，川芎6g"
BOOK = [
    ("酸枣仁汤", "金匮要略", SOUR_JUJUBE, "虚劳虚烦不得眠。"),
    ("酸枣汤", "普济方", SOUR_JUJUBE, "虚劳，夜不能寐。"),  # the same herbs
    ("酸枣仁汤", "景岳全书", f"{SOUR_JUJUBE}，麦冬9g", "虚劳虚烦不得眠，盗汗。"),  # a variant
    ("归脾汤", "济生方", "人参9g，白术9g，黄耆12g，炒枣仁10g，龙眼肉9g", "心脾两虚，健忘，不寐。"),
    ("安神丸", "兰室秘藏", "朱砂150g，黄连180g，酸枣仁300g", "心悸，失眠。"),
    ("葶苈汤", "伤寒论", "葶苈子9g，大枣12g，桑白皮9g", "喘不得卧。"),
    ("止痛汤", "医林改错", "川芎9g，白芷9g，细辛3g", "头痛，无失眠，无甲乙丙。"),
    ("半夏汤", "医林改错", "半夏9g，秫米15g，茯苓9g", "不得卧，继则不寐，甲乙丙。"),
    ("残方", "普济方", "戊淼根9g，己淼根9g", "失眠。"),
]


@pytest.fixture
def corpus(store, build):
    write_table(store.root / "book.csv", ["方名", "出处", "组成", "主治"], BOOK)
    write_table(store.root / "copy.csv", ["方名", "出处", "组成", "主治"], BOOK[:1])
    store.settings.write_text(
        'sources = [{name = "book", path = "book.csv"}, {name = "copy", path = "copy.csv"}]\ngates.min_coverage = 0'
    )
    assert not build()
    return store
