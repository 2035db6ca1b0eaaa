"""Nothing of a private table's text leaves, whatever is done with it. Every person and number here is invented."""

import json
import os
import shutil
from pathlib import Path
from random import Random

import pytest
import requests
import typer
from typer.testing import CliRunner

from fangji.cli import app
from fangji.plumbing.errors import UserError
from fangji.plumbing.tables import write_table
from fangji.warehouse.runs import list_runs
from fangji.warehouse.versions import current_version, held_versions

MARKER = "龘靐"  # in every cell; a pair, since a model may know single characters
HEADERS = [
    "就诊卡号,病人姓名,手机号,身份证号,方名,出处,主诉,处方,用法,证型,诊次,url,备注",
    "Card,Name,Phone,ID,Title,Source,Symptoms,Herbs,Usage,Pattern,Visit,URL,Remarks",
]
# These show a workspace's rows to whoever types them, and store nothing that leaves.
LOCAL = {"diff", "suggest", "rules", "normalize", "study", "parse", "extract"}
# No source is read, or by these flows.
ELSEWHERE = {"init", "serve", "schedule", "benchmark", "hypertension", "triage", "check"}


def visits(made_up, seed):
    draw, rows = Random(seed), []
    for at, (_, herbs, signs) in enumerate(made_up(60, seed=seed + 1)):
        name, phone = f"张{MARKER}"[:3] if at == 0 else f"李{chr(0x5F00 + at // 2)}明", f"139{draw.randrange(10**8):08}"
        cells = [f"K{at // 2:07}", name, phone, f"11010519{draw.randrange(10**10):010}", f"验方{at}汤", "《某书》"]
        cells += [
            f"{name}，{signs}，电话{phone}，自述",
            f"{herbs}，某某草",
            "水煎服",
            "肝郁",
            "初诊",
            "http://example.org/",
            "无",
        ]
        rows.append([cell if column < 4 else f"{cell}{MARKER}" for column, cell in enumerate(cells)])
    rows[7][7] = MARKER  # rejected in cleaning
    return [*rows, [""] * 12 + [MARKER]]  # and in extraction


@pytest.mark.parametrize("seed", range(len(HEADERS)))
def test_no_command_lets_a_marker_out(prefect_api, workspace, site, made_up, files_with, tmp_path, caplog, seed):
    out, typed = tmp_path / "out", set()
    out.mkdir()

    def run(*words, refused=None):
        """What a command prints, and the error that it ends in, is a log as soon as a schedule runs it."""
        typed.add(words[0])
        result = CliRunner().invoke(app, [*map(str, words), "-w", str(workspace.root)])
        said = f"{result.output}{result.exception or ''}"
        assert isinstance(result.exception, UserError) and refused in said if refused else not result.exception, said
        if words[0] not in LOCAL:
            (out / f"{len(list(out.iterdir()))}-{words[0]}.log").write_text(said, "utf-8")
        for report in workspace.runs.glob("*/*.*"):  # before `forget` can erase any
            shutil.copy(report, out / f"{report.parent.name}-{report.name}")
        return said

    def write(rows, header=HEADERS[seed]):
        write_table(workspace.root / "clinic.csv", header.split(","), rows)

    write(rows := visits(made_up, seed))
    secrets = {MARKER, *(cell for row in rows[:-1] for cell in row[:4])}
    sources = '[[sources]]\nname = "clinic"\npath = "clinic.csv"\n'
    sources += '[[sources]]\nname = "cases"\nrole = "test"\npath = "cases.csv"'
    write_table(
        workspace.root / "cases.csv",
        HEADERS[seed].split(","),
        [["K9", "王强", "", "", *row[4:6], f"口渴{MARKER}", *row[7:]] for row in rows[:3]],
    )
    public = f'mirror.url = "{out / "mirror"}"' + workspace.settings.read_text()
    workspace.settings.write_text(public)
    with caplog.at_level("DEBUG"):
        run("rebuild")
        workspace.settings.write_text(public + sources)
        run("crawl")
        run("build", "--dry-run")
        assert run("run", "--models", "popular,neighbours").count("Private, so its text") == 1
        assert "Private, so its text" not in run("build")
        assert files_with(workspace.current.resolve(), MARKER)
        assert not files_with(workspace.archive, *secrets - {MARKER}) + files_with(
            workspace.warehouse, *secrets - {MARKER}
        )
        assert not any(
            secret in run("suggest", "头痛，发热，咳嗽", "--evidence", "50") for secret in [rows[2][1], rows[2][2]]
        )
        run("export", out / "dataset")
        run("export", out / "workbook", "--format", "workbook", "--herb", "甘草")
        run("export", out / "only", "--source", "clinic", refused="are private")
        run("export", out / "popular", "--model", "popular")
        run("export", out / "neighbours", "--model", "neighbours", refused="stores the rows")
        for words in (["evaluate"], ["report"], ["audit"], ["status"], ["status", "--json"], ["reproduce"]):
            run(*words)

        write([[*row[:6], rows[at - 9][6], f"{row[7]}，生川乌30克", *row[8:]] for at, row in enumerate(rows[:40])])
        run("build", "--dry-run", refused="clinic is private")
        run("rebuild", refused="Gate max_changed")
        run("diff", held_versions(workspace)[0].id)
        run("accept", held_versions(workspace)[0].id)
        run("rollback")
        run("build", refused="Gate not_withdrawn")
        write([[*row[:6], rows[0][6], *row[7:]] for row in rows])
        run("build", refused="Gate source_is_sound")
        write([[*row[:6], row[6], row[6], *row[8:]] for row in rows])
        run("build", refused="hardly a known herb")
        write(rows[1:], ",".join(rows[0]))
        run("build", refused="Gate max_changed")  # with no header, it is read by its cells

        write(rows)
        workspace.settings.write_text(public)
        run("build", refused="source clinic is gone")
        run("accept", max(held_versions(workspace), key=lambda held: "clinic" not in held.manifest.sources).id)
        run("train")
        run("prune", "--keep", "3")
        run("forget", "--patient", rows[4][1])
        run("forget", "--source", "clinic")
        run("verify")
    (out / "python.log").write_text(caplog.text, "utf-8")
    (out / "webhook.json").write_bytes(b"\n".join(site.posts))
    for kind in ("flow_runs", "task_runs", "logs", "artifacts", "events"):
        pages = [{"offset": start, "limit": 200} for start in range(0, 2000, 200)] if kind != "events" else [{}]
        replies = [requests.post(f"{prefect_api}/{kind}/filter", json=page).json() for page in pages]
        assert replies[0]
        (out / f"prefect-{kind}.json").write_text(json.dumps(replies))
    assert (out / "mirror/current.json").exists() and len(site.posts) == len(list_runs(workspace)) - 1
    assert not files_with(out, *secrets) + files_with(Path(os.environ["PREFECT_HOME"]), *secrets)
    assert set(typer.main.get_command(app).commands) - typed <= LOCAL | ELSEWHERE, (
        "A new command needs its place in this test."
    )


def test_a_private_source_is_shared_only_on_purpose(fangji, workspace, made_up, files_with, tmp_path):
    write_table(workspace.root / "clinic.csv", HEADERS[0].split(","), rows := visits(made_up, 0))
    mirror = f'mirror = {{ url = "{tmp_path / "mirror"}", clinics = ["clinic"] }}'
    workspace.settings.write_text(
        mirror + workspace.settings.read_text() + '[[sources]]\nname = "clinic"\npath = "clinic.csv"'
    )
    fangji("run", "--models", "neighbours")
    fangji("export", str(tmp_path / "rows"), "--clinic", "clinic")
    fangji("export", str(tmp_path / "model"), "--model", "neighbours", "--clinic", "clinic")
    for shared in ("mirror", "rows", "model"):
        assert files_with(tmp_path / shared, MARKER) and not files_with(tmp_path / shared, rows[4][1], rows[4][2])

    fangji("forget", "--source", "clinic")
    assert not files_with(tmp_path / "mirror", MARKER)
    assert json.loads((tmp_path / "mirror/current.json").read_bytes())["version"] == current_version(workspace).id
    assert "clinic was forgotten" in fangji("build")
    assert list(current_version(workspace).manifest.sources) == ["site"]
