"""The report's sections, in order, and the file that holds them."""

import base64
import hashlib
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from fangji.plumbing.atomic import replacing
from fangji.tasks.report import audit, companions, corpus, examples, news, paper, ratings, results, training
from fangji.tasks.report.blocks import Chapter
from fangji.tasks.report.material import Material, gather
from fangji.warehouse.runs import report_path
from fangji.warehouse.versions import open_version
from fangji.warehouse.workspace import Workspace

TEMPLATES = Path(__file__).with_name("templates")

# A section with nothing to show returns None.
SECTIONS: Sequence[Callable[[Material], Chapter | None]] = (
    news.news,
    results.summary,
    results.results,
    results.slices,
    paper.paper,
    training.training,
    examples.case_study,
    examples.examples,
    ratings.ratings,
    corpus.funnel,
    audit.audit,
    corpus.coverage,
    training.trend,
    companions.hypertension,
    companions.triage,
)


def write_report(workspace: Workspace, version_id: str, run_id: str) -> Path:
    """The report on a version and its latest models, in this run's folder."""
    material = gather(workspace, open_version(workspace, version_id), run_id)
    templates = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    script = (TEMPLATES / "report.js").read_text(encoding="utf-8")
    page = templates.get_template("report.html").render(
        sections=[section for build in SECTIONS if (section := build(material))],
        manifest=material.version.manifest,
        run_id=run_id,
        now=datetime.now(UTC),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    path = report_path(workspace, run_id)
    with replacing(path) as partial:
        partial.write_text(page, encoding="utf-8")
    return path
