import json

from fangji.warehouse.runs import list_runs
from fangji.warehouse.versions import current_version


def test_a_failed_upload_fails_no_build_and_the_next_run_makes_it_good(fangji, workspace):
    workspace.settings.write_text('mirror.url = "copy"' + workspace.settings.read_text())
    (copy := workspace.root / "copy").write_text("a file where the folder should be")
    assert "The mirror is not up to date" in fangji("rebuild")
    assert list_runs(workspace)[-1].outcome == "succeeded"
    copy.unlink()
    fangji("build")
    assert json.loads((copy / "current.json").read_bytes())["version"] == current_version(workspace).id
