import pickle

import pytest

from fangji.warehouse.stages import cached_stage, track_reuse


def stages(workspace, *fingerprints):
    return [cached_stage(workspace, "demo", name, lambda folder: (folder / "rows").touch()) for name in fingerprints]


def test_work_is_reused_only_if_all_of_it_was_there(store):
    calls = [(), ("a",), ("a",), ("a", "b"), ("b", "a")]
    assert [track_reuse(stages, store, *call).reused for call in calls] == [False, False, True, False, True]


def test_the_answer_can_leave_a_worker_process(store):
    tracked = track_reuse(stages, store, "a")
    assert pickle.loads(pickle.dumps(tracked)).value == [store.cache / "demo/a"]


def test_failed_work_is_not_reused(store):
    with pytest.raises(ZeroDivisionError):
        cached_stage(store, "demo", "a", lambda folder: 1 / 0)
    assert not track_reuse(stages, store, "a").reused
