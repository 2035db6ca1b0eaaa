"""A study as HTML: one body for the offline page and for the workbench."""

from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from fangji.plumbing.messages import Message, translate
from fangji.tools.select.selection import describe
from fangji.tools.study.analysis import Study
from fangji.tools.study.cells import StudyTable
from fangji.tools.study.figures import StudyFigure, draw_figures
from fangji.tools.study.methods import write_methods
from fangji.tools.study.tables import tabulate

TEMPLATES = Path(__file__).with_name("templates")
ROWS_OPEN, ROWS_FOLDED = 15, 400


class Section(NamedTuple):
    title: str
    figures: tuple[str, ...]
    tables: tuple[str, ...]


_PROPERTIES = "nature", "flavours", "meridians", "action"
SECTIONS = (
    Section(Message("The selection"), (), ("steps", "synonyms", "rejects")),
    Section(Message("The comparison"), ("comparison",), ("groups", "against", "comparison", "compareddoses")),
    Section(Message("Herb frequencies"), ("herbs", "contrasts"), ("herbs", "contrasts")),
    Section(Message("Properties"), _PROPERTIES, _PROPERTIES),
    Section(Message("Combinations"), ("network", "dendrogram"), ("cores", "clusters", "rules")),
    Section(
        Message("Books and periods"),
        ("books", "dynasties"),
        ("books", "sources", "periods", "periodtests", "dynasties"),
    ),
    Section(Message("Doses and shares"), ("doses",), ("doses", "dosetests", "weights", "measures")),
)


@dataclass(frozen=True)
class Presentation:
    study: Study
    language: str
    tables: dict[str, StudyTable]
    figures: dict[str, StudyFigure]
    methods: str

    def body(self, form: str = "") -> Markup:
        """With the id of a `form`, each number is a button that sends it its place, as `cell`."""
        return Markup(self._render("body.html", form=form))

    def page(self) -> str:
        conditions = [translate(self.language, describe(step)) for step in self.study.selection.conditions()]
        return self._render("page.html", form="", subject=" · ".join(conditions) or self.study.sample.collection.name)

    def _render(self, template: str, **context: str) -> str:
        return _environment(self.language).get_template(template).render(vars(self) | context)


def present(study: Study, language: str, png: bool = False) -> Presentation:
    """A page shows only the SVG of each figure, and should not wait for a PNG."""
    figures = draw_figures(study, language, png)
    return Presentation(study, language, tabulate(study, language), figures, write_methods(study, language))


@cache
def _environment(language: str) -> Environment:
    templates = Environment(
        loader=FileSystemLoader(TEMPLATES),
        extensions=["jinja2.ext.i18n"],
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    gettext = partial(translate, language)
    templates.globals |= {"gettext": gettext, "SECTIONS": SECTIONS, "OPEN": ROWS_OPEN, "FOLDED": ROWS_FOLDED}
    templates.filters["said"] = lambda text: gettext(text) if isinstance(text, Message) else text
    return templates
