"""The built-in profiles, users' own, and `fangji extract`."""

import json
import subprocess
import sys

import pytest

from fangji.plumbing.errors import UserError
from fangji.tasks.sources.labels import Labels
from fangji.tasks.sources.pages import outcomes_of, read_page
from fangji.tasks.sources.profile import load_profile
from fangji.tasks.sources.saved import extract_files
from fangji.tasks.sources.site import Site
from fangji.warehouse.schemas import PRESCRIPTIONS


def reading(name, page, workspace=None):
    profile = load_profile(name, workspace)
    return read_page(
        page if isinstance(page, bytes) else page.encode(profile.encoding), profile, Labels(profile.labels)
    )


def section(**items):
    item = '<div class="item">\n<div class="item-name">{}</div>\n<div class="item-content">\n{}\n</div></div>'
    return f'<div class="section"><h2>某书：某方</h2>{"".join(item.format(*pair) for pair in items.items())}</div>'


def zysj(kind, *sections):
    content = f'<div id="content">{"".join(sections)}</div>'
    sidebar = f'<div id="sidebar">{section(处方="广告")}</div>'
    return f'<div id="main" class="{kind} name"><h1>止嗽散</h1>{content}</div>{sidebar}'


def test_zysj_keeps_variants_apart_and_text_as_written():
    first = section(别名="别方", 处方="<p>桔梗  <b>二</b>钱<!-- 注 --></p><p>甘草&lt;炙&gt;<br>陳皮</p>", 注意="忌酒")
    second = section(处方="紫菀<script>x()</script>", 摘录="《乙书》")
    assert reading("zysj", zysj("zhongyaofang", first, second)).entries == [
        {"name": "止嗽散", "composition": "桔梗  二钱\n甘草<炙>\n陳皮", "contraindications": "忌酒"},
        {"name": "止嗽散", "composition": "紫菀", "origin": "《乙书》"},
    ]


def test_zysj_takes_nothing_from_a_herb_page():
    assert reading("zysj", zysj("zhongyaocai", section(功能主治="止咳", 摘录="《本草》"))).entries == []


SPIDER = """<meta charset="gb2312"><div class="spider"><dl><dt>目录</dt></dl>
<h2>《甲刊》1970；1：2：芎藭汤</h2><p>【处方】<a href="/x">芎藭</a>一两，</p><p>当归一两。</p>
<p>【各家论述】从略。</p><p>又论。</p>
<div class="yfpzz"><p><a>【功能主治】</a>头痛。</p></div>
<div class="gnzz-more"><div class="yfpzz"><p>广告</p></div></div>
<div class="fhml">返回目录</div><h2>《乙书》：芎藭汤</h2><p>【处方】芎藭。</p><p>【摘录】《乙书》卷一</p></div>"""


def test_zhongyaofangji_drops_adverts_and_keeps_rare_characters():
    assert reading("zhongyaofangji", SPIDER).entries == [
        {
            "name": "芎藭汤",
            "origin": "《甲刊》1970；1：2",
            "composition": "芎藭一两，\n当归一两。",
            "indication": "头痛。",
        },
        {"name": "芎藭汤", "origin": "《乙书》卷一", "composition": "芎藭。"},
    ]


def test_a_stray_byte_costs_only_the_prescription_that_holds_it():
    body = SPIDER.encode("gb18030").replace("头痛".encode("gb18030"), b"\xff").replace(b"<dt>", b"<dt>\xff")
    first, second = outcomes_of(reading("zhongyaofangji", body), "url", "path")
    assert (first.reason, second.position) == ("wrong_encoding", 1)


def next_data(data):
    return f'<script id="__NEXT_DATA__">{json.dumps({"props": {"pageProps": {"pageData": data}}})}</script>'


def test_cloudtcm_takes_symptom_lists_and_classical_entries_but_not_the_essay():
    doses = [[{"Grams": 4.5, "Preparation": "炙"}], [{"Grams": None, "Preparation": ""}], []]
    data = {
        "FormulaID": 1,
        "FormulaNameCH": "桔梗湯",
        "ActionIndication": "<p>本方以桔梗宣肺。</p>",
        "Cautions": "<ul><li>忌辛辣</li><li>忌酒</li></ul>",
        "FormulaHerb_JSON": [
            {"HerbNameCH": herb, "dbo.T_FormulaHerb": dose}
            for herb, dose in zip(("甘草", "桔梗", "生薑"), doses, strict=True)
        ],
        "Symptom_JSON": [{"title": "咳嗽"}, {"title": "咽痛"}],
        "Pain_JSON": [{"title": "咽痛"}],
        "Tongue_JSON": None,
        "SameNameFormula_JSON": [{"Source": "《甲書》", "OldAdministration": "桔梗1兩", "ActionIndication": "肺癰。"}],
    }
    own, classical = reading("cloudtcm", next_data(data)).entries
    assert own == {
        "name": "桔梗湯",
        "composition": "甘草4.5g（炙），桔梗，生薑",
        "indication": "咳嗽，咽痛",
        "contraindications": "忌辛辣\n忌酒",
    }
    assert classical == {"origin": "《甲書》", "composition": "桔梗1兩", "indication": "肺癰。"}


@pytest.mark.parametrize(
    "page", [next_data({"HerbID": 1, "Source": "本草"}), '<script id="__NEXT_DATA__">{</script>', ""]
)
def test_cloudtcm_takes_nothing_from_other_pages(page):
    assert reading("cloudtcm", page).entries == []


def test_a_table_may_have_a_title_merged_cells_and_neighbours():
    page = """<table><tr><td>首页<td>登录<tr><td><table>
    <tr><td colspan="4">方剂一览<thead><tr><th>出处<th>方名<th>序号<th>【组成】</thead>
    <tr><td rowspan="2">《甲书》<td>甲汤<td>1<td>甘草<br>桔梗<tr><td colspan="2">乙汤<td>麻黄
    <tr><td><td><td><td><tr><th>出处<th>方名<th>序号<th>组成<tr><td><td>丙汤</table></table>"""
    assert reading("table", page).entries == [
        {"origin": "《甲书》", "name": "甲汤", "composition": "甘草\n桔梗"},
        {"origin": "《甲书》", "name": "乙汤", "composition": "麻黄"},
        {"name": "丙汤"},
    ]


@pytest.mark.parametrize(
    ("name", "followed", "passed_over"),
    [
        ("zysj", ["/zhongyaofang/index_3.html", "/zhongyaofang/a_1/index.html"], ["/zhongyaocai/a/index.html"]),
        ("zhongyaofangji", ["/all.html", "/a/fang.html"], ["/zhuzhi/teng.html", "/a/fang.html?print=1"]),
        ("cloudtcm", ["/formula/list/1/0", "/formula/9"], ["/herb/9", "//media.cloudtcm.com/formula/8"]),
    ],
)
def test_profiles_follow_only_lists_and_prescriptions(name, followed, passed_over):
    profile, page = load_profile(name), "".join(f'<a href="{link}">a</a>' for link in followed + passed_over)
    assert list(Site(profile).links(reading(name, page), profile.start[0])) == followed


OWN = """labels = { composition = "用药" }
[[records]]
layout = "blocks"
block = "body\xa0li"
label = "b"
fields = { name = "h3" }
"""


def test_a_user_adds_a_profile(workspace):
    workspace.profiles.mkdir()
    (workspace.profiles / "mine.toml").write_text(OWN, "utf-8")
    page = "<li><h3>甲汤</h3><b>用药</b>：甘草<b>主治：</b>咽痛</li>"
    assert reading("mine", page, workspace).entries == [{"name": "甲汤", "composition": "甘草", "indication": "咽痛"}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (OWN.replace('li"', 'li["'), "not a CSS selector"),
        (OWN.replace("label =", "lable ="), "unknown key"),
        (OWN + '[links]\nlists = ["("]', "regular expression"),
        ("format = 2\nnovelty = 1\n" + OWN, "upgrade fangji"),
    ],
)
def test_a_wrong_profile_is_refused(workspace, text, message):
    (workspace.root / "mine.toml").write_text(text, "utf-8")
    with pytest.raises(UserError, match=message):
        load_profile("mine.toml", workspace)


@pytest.mark.parametrize(
    ("file", "profile", "encoding", "message"),
    [
        ("a.html", "zhongyaofangji", None, "--encoding utf-8"),
        ("a.html", "zysi", None, "choose one of case-book, cloudtcm"),
        ("a.html", "zysj", "utf-9", "no encoding called"),
        ("b.html", "zysj", None, "cannot be read"),
    ],
)
def test_extract_names_a_mistake(tmp_path, file, profile, encoding, message):
    (tmp_path / "a.html").write_text(SPIDER, "utf-8")
    with pytest.raises(UserError, match=message):
        list(extract_files([tmp_path / file], profile, encoding, None))


def test_the_command_needs_no_workspace_and_nothing_heavy(tmp_path):
    (tmp_path / "a.html").write_text(SPIDER, "utf-8")
    (tmp_path / "b.html").write_text("<p>广告</p>", "utf-8")
    program = "import sys; sys.modules.update(prefect=None, torch=None); from fangji.cli import main; main()"
    command = [sys.executable, "-c", program, "extract", "--profile", "zhongyaofangji", "--encoding", "utf-8", "."]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", check=True)
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    assert [list(row) for row in rows] == [PRESCRIPTIONS.names[:12]] * 2
    assert [row["composition"] for row in rows] == ["芎藭一两，\n当归一两。", "芎藭。"]
    assert result.stderr == "b.html: no prescription\n"
    assert len(list(tmp_path.iterdir())) == 2
