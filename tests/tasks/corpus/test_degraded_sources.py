import json
import random

import pytest

from fangji.plumbing.errors import UserError
from fangji.tasks.corpus.gates import enforce
from fangji.warehouse.versions import current_version, held_versions, list_versions

DAMAGE = {
    "one page everywhere": lambda rows: [rows[0]] * len(rows),
    "paywall": lambda rows: [(n, c, "请登录后查看完整内容") for n, c, _ in rows],
    "a paywall that no rule knows": lambda rows: [(n, c, f"欲知{n}详情，敬请订阅") for n, c, _ in rows],
    "first herb only": lambda rows: [(n, c.split("，")[0], i) for n, c, i in rows],
    "half the herbs": lambda rows: [(n, "，".join(c.split("，")[:3]), i) for n, c, i in rows],
    "last herb lost": lambda rows: [(n, c.rpartition("，")[0], i) for n, c, i in rows],
    "directions as symptoms": lambda rows: [(n, c, f"每服{k}钱，水煎服。") for k, (n, c, _) in enumerate(rows)],
    "symptoms in both columns": lambda rows: [(n, i, i) for n, _, i in rows],
    "herbs in both columns": lambda rows: [(n, c, c) for n, c, _ in rows],
    "one row off": lambda rows: [(n, c, rows[k - 1][2]) for k, (n, c, _) in enumerate(rows)],
    "one row off in the last fifth": lambda rows: [(n, c, rows[k - (k > 240)][2]) for k, (n, c, _) in enumerate(rows)],
    "symptoms cut short": lambda rows: [(n, c, i[:2]) for n, c, i in rows],
    "an advert on every row": lambda rows: [(n, c, i + "。名医在线，扫码咨询") for n, c, i in rows],
    "mojibake": lambda rows: [(n, c, i.encode().decode("gb18030", "replace")) for n, c, i in rows],
    "translated": lambda rows: [(n, c, f"headache {k}") for k, (n, c, _) in enumerate(rows)],
    "a poison added to every row": lambda rows: [(n, c + "，雄黄1钱", i) for n, c, i in rows],
    "a fifth lost": lambda rows: rows[60:],
    "a third repeated over the rest": lambda rows: rows[:100] * 3,
}
PLAIN_ON_ITS_OWN = [*list(DAMAGE)[:2], "first herb only", *list(DAMAGE)[6:9], "translated"]


def is_stopped(build, rows):
    try:
        return build(site=rows)
    except UserError as refusal:  # the table's reader sees some kinds first
        return "has one herb" in str(refusal) or "hardly a known herb" in str(refusal)


@pytest.fixture
def rows(made_up):
    return made_up(300)


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_degraded_source_is_held(store, build, rows, kind):
    assert not build(site=rows)
    good = current_version(store).id
    assert is_stopped(build, DAMAGE[kind](rows))
    assert current_version(store).id == good


@pytest.mark.parametrize("kind", PLAIN_ON_ITS_OWN)
def test_a_first_build_is_checked_on_its_own(build, rows, kind):
    assert is_stopped(build, DAMAGE[kind](rows))


def test_swapped_columns_are_read_by_their_cells(store, build, rows):
    assert not build(site=rows)
    good = current_version(store).id
    assert not build(site=[(n, i, c) for n, c, i in rows])
    assert current_version(store).id == good


def test_a_clean_table_of_two_rows_builds(build, rows):
    assert not build(site=rows[:2])


def test_ordinary_changes_pass(store, build, rows, made_up):
    assert not build(site=rows)
    assert not build(site=(rows := rows + made_up(200, seed=1)))
    assert not build(site=(rows := [(n, c + "，生姜3片", i + "，纳差") for n, c, i in rows[:50]] + rows[50:]))
    assert not build(site=(rows := random.Random(0).sample(rows, len(rows))))
    assert not build(site=rows, other=made_up(50, seed=2))
    store.rules.mkdir()
    (store.rules / "processed.csv").write_text("herb,processing,becomes\n人参,炒,党参\n", "utf-8")
    (store.rules / "boilerplate.csv").write_text("text,drop\n头痛,text\n发热,text\n", "utf-8")
    assert not build()
    assert not build(renamed=rows, other=made_up(50, seed=2))
    assert len(list_versions(store)) == 7


def test_an_upgrade_is_no_change(store, build, rows):
    build(site=rows)
    path = current_version(store).folder / "manifest.json"
    manifest = json.loads(path.read_bytes())
    del manifest["sources"]["site"]["inputs"]
    path.write_text(json.dumps(manifest))
    assert not build(site=rows[::-1])


def test_losses_are_measured_from_the_high_water_mark(store, build, command, rows):
    build(site=rows)
    assert not build(site=rows[:275])
    assert "from 300 to 250" in build(site=rows[:250])["max_drop"].detail
    command("accept", held_versions(store)[0].id)
    assert not build(site=rows[:230])


def test_a_removed_or_replaced_source_is_held(build, rows, made_up):
    build(site=rows, small=made_up(5, seed=1))
    assert "source site is gone" in build(small=made_up(5, seed=1))["max_drop"].detail
    assert "the corpus fell" in build(other=made_up(5, seed=2))["max_drop"].detail


def test_the_message_shows_rows_and_accept_publishes(store, build, command, rows):
    build(site=rows)
    failed = build(site=DAMAGE["half the herbs"](rows))
    [held] = held_versions(store)
    with pytest.raises(UserError, match=f"(?s)before: {rows[0][0]}.*after: .*fangji accept {held.id}"):
        enforce(list(failed.values()), f"fangji accept {held.id}")
    assert "held" in command("status")
    command("accept", held.id[:6])
    assert (current_version(store).id, held_versions(store), build()) == (held.id, [], {})


def test_edited_terms_reach_the_manifest(store, build, rows):
    build(site=rows)
    store.settings.write_text(store.settings.read_text() + 'terms = "CC0"')
    build()
    assert current_version(store).manifest.sources["site"].terms == "CC0"


def test_test_sets_are_never_pooled(store, build, rows, made_up):
    build(site=rows, first=made_up(4, 1), second=made_up(5, 2), clinic=made_up(6, 3))
    text = store.settings.read_text()
    for name, role in {"first": "textbook", "second": "textbook", "clinic": "test"}.items():
        text = text.replace(f'name = "{name}"', f'name = "{name}"\nrole = "{role}"')
    store.settings.write_text(text + "[gates]\nmax_drop = 1")
    assert not build()
    counts = current_version(store).manifest.counts
    assert [counts[name] for name in ("textbook", "second", "clinic")] == [4, 5, 6]
