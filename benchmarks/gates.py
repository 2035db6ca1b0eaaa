"""Which changes to a table of 500 rows the gates hold: damage and ordinary edits, at once and night after night."""

import shutil
from collections.abc import Mapping
from copy import deepcopy
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Annotated

import typer
import unforeseen_changes
from known_changes import DAMAGE, ORDINARY, SLOW_DAMAGE, Change, Rows, honest_night
from offline import build

from fangji.plumbing.errors import UserError
from fangji.plumbing.tables import write_table
from fangji.tasks.sources.options import FieldName, SourceOptions
from fangji.tasks.sources.tables.reading import read_prescriptions
from fangji.warehouse.workspace import Workspace

SIZE, NIGHTS = 500, 30
COLUMNS: dict[str, FieldName] = {
    "方名": "name",
    "出处": "origin",
    "组成": "composition",
    "主治": "indication",
    "用法": "usage",
}

commands = typer.Typer(help=__doc__, add_completion=False)


def night(workspace: Workspace, rows: Rows) -> str:
    """Builds these rows as the workspace's one source. Gives why they were held, or "" if they were published."""
    workspace.root.mkdir(exist_ok=True)
    workspace.settings.write_text('[[sources]]\nname = "table"\npath = "table.csv"\npublic = true\n')
    write_table(workspace.root / "table.csv", list(COLUMNS), ([row.get(name, "") for name in COLUMNS] for row in rows))
    try:
        return " ".join(f"{gate.gate}: {gate.detail}." for gate in build(workspace).values())
    except UserError as refusal:
        return f"Refused: {refusal}"


def first_held(workspace: Workspace, rows: Rows, spare: Rows, change: Change, rng: Random) -> tuple[int, str]:
    """The night on which a change that is made every night is first held, and why; or 0."""
    for number in range(1, NIGHTS + 1):
        if why := night(workspace, rows := change(rows, spare, rng)):
            return number, why
    return 0, ""


@commands.command()
def main(
    table: Path,
    seed: int = 0,
    unforeseen: Annotated[bool, typer.Option(help="The changes that were written without sight of the gates.")] = False,
) -> None:
    read = read_prescriptions(table, SourceOptions(name="table", path=str(table))).prescriptions
    whole = [one.entry for one in read if all(field in one.entry for field in COLUMNS.values())]
    drawn = [{name: entry[field] for name, field in COLUMNS.items()} for entry in Random(seed).sample(whole, 4 * SIZE)]
    with TemporaryDirectory() as scratch:
        start = Workspace(Path(scratch, "start"))
        assert not (why := night(start, drawn[:SIZE])), why

        def fresh() -> tuple[Workspace, Rows, Rows]:
            shutil.rmtree(place := Path(scratch, "changed"), ignore_errors=True)
            return Workspace(shutil.copytree(start.root, place, symlinks=True)), *deepcopy((drawn[:SIZE], drawn[SIZE:]))

        def report(title: str, changes: Mapping[str, Change]) -> None:
            held = {}
            for name, change in changes.items():
                workspace, rows, spare = fresh()
                held[name] = night(workspace, change(rows, spare, Random(seed)))
                print(f"  {name}: {held[name] or 'published'}")
            print(f"{title}: {sum(map(bool, held.values()))} of {len(held)} held\n")

        if unforeseen:
            report("Damage", unforeseen_changes.DAMAGE)
            report("Ordinary changes", unforeseen_changes.ORDINARY)
            return
        report("Damage", DAMAGE)
        report("Ordinary changes", ORDINARY)
        for name, change in {"honest edits": honest_night, **SLOW_DAMAGE}.items():
            number, why = first_held(*fresh(), change, Random(seed))
            print(f"Each night, {name}: {f'held on night {number}. {why}' if number else f'all {NIGHTS} published'}")


if __name__ == "__main__":
    commands()
