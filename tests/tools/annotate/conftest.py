import shutil

import pytest

from fangji.warehouse.publishing import publish
from fangji.warehouse.workspace import Workspace

TABLE = """方名,组成,主治,出处
甲鑫汤,人参1两，白茯岺1两,心悸。,《圣惠》
乙鑫汤,白术1两，白茯岺1两,泄泻。,《千金》
丙鑫汤,甲鑫汤加陈皮,痰多。,《圣惠》
丁鑫汤,当归、川芎、白芍、熟地黄、鑫鑫草,血虚。,《局方》
=1+1,黄连、淼淼根,口疮。,《局方》
己鑫汤,黄芪、防风,自汗，焱焱不宁。,《局方》
"""


@pytest.fixture(scope="session")
def rebuild(assemble):
    return lambda workspace: publish(workspace, assemble(workspace))


@pytest.fixture(scope="session")
def built(tmp_path_factory, rebuild):
    workspace = Workspace(tmp_path_factory.mktemp("annotated"))
    (workspace.root / "table.csv").write_text(TABLE, encoding="utf-8")
    workspace.settings.write_text('[[sources]]\nname = "mine"\npath = "table.csv"\n', encoding="utf-8")
    rebuild(workspace)
    return workspace


@pytest.fixture
def workspace(built, tmp_path):
    return Workspace(shutil.copytree(built.root, tmp_path / "workspace", symlinks=True))
