import ast

import pytest

from fangji.plumbing import digest
from fangji.plumbing.digest import code_digest, dependencies

SEQ2SEQ, SHARDS = "fangji.models.paper.seq2seq", "fangji.tasks.sources.shards"
ROOMS = [f"fangji.{room}" for room in ("companions", "models", "normalization_rules", "tasks", "tools", "warehouse")]


@pytest.fixture
def changed_by(monkeypatch):
    """Which of two stages get a new fingerprint when a module or a library changes."""

    def changed(name):
        identity, fresh = digest._identity, code_digest.__wrapped__
        with monkeypatch.context() as patch:
            patch.setattr(digest, "_identity", lambda found: ["new"] if found == name else identity(found))
            after = {stage: fresh(stage) for stage in (SEQ2SEQ, SHARDS)}
        return {stage for stage in after if after[stage] != fresh(stage)}

    return changed


@pytest.mark.parametrize(
    ("name", "stages"),
    [
        ("fangji.plumbing.tables", {SHARDS}),  # the home of `header_key`
        ("fangji.warehouse.schemas", {SHARDS}),
        ("bs4", {SHARDS}),
        ("torch", {SEQ2SEQ}),
        ("fangji.models.trainer", {SEQ2SEQ}),
        ("fangji.models.paper.multilabel", set()),
        ("fangji.plumbing.progress", set()),
        ("rich", set()),
    ],
)
def test_a_fingerprint_covers_what_the_stage_imports_and_no_more(changed_by, name, stages):
    assert changed_by(name) == stages


def test_a_package_covers_its_modules_and_imports_inside_functions():
    assert {"fangji.companions.hypertension.models.tuned", "scipy"} <= dependencies(
        "fangji.companions.hypertension.models"
    )
    assert "fangji.companions.hypertension.models.tuned" in dependencies("fangji.companions.hypertension.amounts")


def test_a_misspelt_module_is_refused():
    with pytest.raises(ModuleNotFoundError):
        code_digest("fangji.tasks.claen")


def test_every_import_is_found_and_every_library_has_a_version():
    for name in set().union(*map(dependencies, ROOMS)):
        assert digest._identity(name), f"{name} is not its distribution's name: add it to _DISTRIBUTIONS"
        source = digest._source(name)
        for node in ast.walk(ast.parse(source.read_bytes())) if source else ():
            if isinstance(node, ast.Import | ast.ImportFrom):
                modules = [node.module] if isinstance(node, ast.ImportFrom) else [one.name for one in node.names]
                for module in modules:
                    assert (module if module.startswith("fangji") else module.split(".")[0]) in digest._imports(name)
