import pytest

from fangji.companions.hypertension.knowledge import load_knowledge
from fangji.companions.hypertension.synthetic import synthetic_cases
from fangji.plumbing.tables import write_table


@pytest.fixture(scope="session")
def knowledge():
    return load_knowledge()


@pytest.fixture
def case_file(knowledge, store):
    """Writes cases of 肝阳上亢 into the workspace, with `changes` laid over every one."""

    def make(count=20, name="cases.csv", **changes):
        state = knowledge.states["肝阳上亢"]
        rows = [
            {"state": state.name} | case.severities | case.grams | changes
            for case in synthetic_cases(knowledge, count)[:count]
        ]
        header = list(dict.fromkeys(["state", *state.inputs, *(herb.herb for herb in state.herbs), *changes]))
        write_table(store.root / name, header, [[row.get(column, "") for column in header] for row in rows])
        return store.root / name

    return make


@pytest.fixture
def rule_file(store):
    def make(name, text):
        store.rules.mkdir(exist_ok=True)
        (store.rules / f"{name}.csv").write_text(text.replace(" ", "\n"), encoding="utf-8")

    return make
