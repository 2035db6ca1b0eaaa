import pytest

from fangji.normalization_rules.records.rules import load_record_rules
from fangji.tools.own.parsing import parse_table, read_own_table, table_options


class Read:
    """A table as it was read. `short` has each prescription as its id, its herbs and their grams."""

    def __init__(self, path, **options):
        self.reading = read_own_table(path, table_options(path, **options))
        self.said = self.reading.describe()
        self.prescriptions = [
            one for one in parse_table(self.reading, load_record_rules()).prescriptions if one.ingredients
        ]
        self.short = "; ".join(f"{one.fields.id}: {' '.join(self._entries(one))}" for one in self.prescriptions)

    @staticmethod
    def _entries(one):
        for item, weight in zip(one.ingredients, one.weights, strict=True):
            yield (item.herb or f"?{item.name}") + (f"{weight.grams:g}" if weight.grams else "")


@pytest.fixture
def read(tmp_path):
    """Reads a file; or a text, in which `|` ends a line."""

    def run(content, name="mine.csv", **options):
        if isinstance(content, str):
            content = content.replace("|", "\n").encode()
        if isinstance(content, bytes):
            (tmp_path / name).write_bytes(content)
            content = tmp_path / name
        return Read(content, **options)

    return run
