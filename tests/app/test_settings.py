import re

import pytest

from fangji.new_workspace import corpus_sources, create_workspace, public_sources
from fangji.plumbing.errors import UserError
from fangji.settings import Settings, load_settings
from fangji.warehouse.workspace import Workspace


def test_the_commented_values_are_the_defaults(tmp_path):
    create_workspace(place := Workspace(tmp_path))
    place.settings.write_text(re.sub(r"(?m)^# (\w+ = )", r"\1", place.settings.read_text()))
    assert "\nmax_drop = " in place.settings.read_text()
    assert load_settings(place) == Settings()


def test_settings_are_never_overwritten(tmp_path):
    create_workspace(place := Workspace(tmp_path), public_sources())
    with pytest.raises(UserError, match="exists already"):
        create_workspace(place)
    assert all(source.sha256 and source.terms for source in load_settings(place).sources)


@pytest.mark.parametrize(("site", "rate"), [("http://127.0.0.1:9/all.html", 0), ("https://example.org/all.html", None)])
def test_only_a_loopback_site_is_crawled_with_no_delay(tmp_path, site, rate):
    (data := tmp_path / 'my "data" \\ 方').joinpath("prescriptions").mkdir(parents=True)
    create_workspace(place := Workspace(tmp_path / "w"), corpus_sources(data, site))
    crawled, local, *_ = load_settings(place).sources
    assert (crawled.url, crawled.rate) == (site, rate)
    assert local.path.startswith(str(data))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[gates]\nmax_dorp = 0.5", "unknown key gates.max_dorp"),
        ("[splits]\nsplit = 'rand'", "splits.split: Input should be 'grouped' or 'random'"),
        ("[gates", "not valid TOML"),
        ("sources = [{name = 'a', path = 'a.csv'}, {name = 'A', path = 'b.csv'}]", "source name a is taken"),
        ("sources = [{name = 'a', path = 'a.csv', role = 'textbook'}]", "add one to learn from"),
        ("gates.min_rows_by_source.b = 5", "names b, which is no source"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    (place := Workspace(tmp_path)).settings.write_text(text)
    with pytest.raises(UserError, match=message):
        load_settings(place)
