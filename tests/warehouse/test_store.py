from fangji.warehouse.store import BaseManifest, VersionStore


def test_a_version_is_written_once_and_is_current_only_when_made_so(tmp_path):
    store, written = VersionStore(tmp_path, BaseManifest), []
    first, second, again = (store.add(BaseManifest(id=name), written.append) for name in ("b", "a", "b"))
    assert (again, len(written), store.versions(), store.current()) == (first, 2, [first, second], None)
    for version in (second, first, first):
        store.make_current(version)
        assert store.current() == version
