import pytest

from fangji.plumbing.atomic import creating_folder, replacing, switch_link


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("old")
    with pytest.raises(OSError, match="full"), replacing(path) as partial:
        partial.write_text("half")
        raise OSError("full")
    assert [(found.name, found.read_text()) for found in tmp_path.iterdir()] == [("table.csv", "old")]


def test_the_first_of_two_writers_of_a_folder_wins(tmp_path):
    with creating_folder(tmp_path / "stage") as slow:
        (slow / "by").write_text("slow")
        with creating_folder(tmp_path / "stage") as quick:
            (quick / "by").write_text("quick")
    assert [path.read_text() for path in tmp_path.glob("*/by")] == ["quick"]


def test_a_link_survives_a_move_of_its_folder(tmp_path):
    for name in "ab":
        (tmp_path / "old" / name).mkdir(parents=True)
        switch_link(tmp_path / "old" / "current", tmp_path / "old" / name)
    (tmp_path / "old").rename(tmp_path / "new")
    assert (tmp_path / "new" / "current").resolve() == tmp_path / "new" / "b"
