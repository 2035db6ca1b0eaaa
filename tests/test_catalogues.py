"""Every message has its Chinese. Run this file as a script to bring the catalogues in line with the source."""

import ast
import csv
import io
import tomllib
from collections import defaultdict
from pathlib import Path
from string import Formatter

import pytest
from babel.messages import Catalog
from babel.messages.extract import extract, extract_from_file
from babel.messages.pofile import read_po, write_po

from fangji.plumbing.messages import CATALOGUES

ROOT = Path(__file__).parents[1]
ROOMS = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]["package-dir"].values()
# Words that reach a page as data, such as reject reasons. No source marks them, so their entries are added by hand.
TERMS = "terms"
# The columns of built-in tables that pages quote.
QUOTED = {
    "contraindications.csv": "note",
    "doses.csv": "remark",
    "hypertension_prescriptions.csv": "caution",
    "hypertension_symptoms.csv": "caution",
    "toxic.csv": "note",
    "withheld.csv": "note",
}
HEADER = 'msgid ""\nmsgstr ""\n"Language: zh_Hans\\n"\n"Content-Type: text/plain; charset=utf-8\\n"\n\n'


def placeholders(text):
    return {(name, spec) for _, name, spec, _ in Formatter().parse(text) if name is not None}


def from_python(file, *_, options):
    """A Babel extractor that also refuses a call which could never be translated or filled in."""
    source = file.read()
    for call in ast.walk(ast.parse(source if b"Message(" in source else "")):
        if isinstance(call, ast.Call) and getattr(call.func, "id", "") == "Message":
            text, given = call.args[0], {keyword.arg for keyword in call.keywords}
            if isinstance(text, ast.JoinedStr | ast.BinOp | ast.IfExp):
                raise ValueError(f"line {call.lineno}: give Message one literal sentence, and its values by name.")
            if isinstance(text, ast.Constant):
                if given != {name for name, _ in placeholders(text.value)} and None not in given:
                    raise ValueError(f"line {call.lineno}: the values differ from the placeholders.")
                yield call.lineno, "gettext", text.value, []


def from_table(file, *_, options):
    column = QUOTED[Path(file.name).name]
    for number, row in enumerate(csv.DictReader(file.read().decode("utf-8-sig").splitlines()), 2):
        if row[column]:
            yield number, "gettext", row[column], []


def extract_messages():
    """The English of each catalogue. Each folder of the source has its own, so that edits seldom meet."""
    found = defaultdict(set)
    for path in (path for room in ROOMS for path in (ROOT / room).rglob("*.*")):
        methods = {".py": from_python, ".html": "jinja2.ext:babel_extract"}
        if method := from_table if path.name in QUOTED else methods.get(path.suffix):
            try:
                for _, text, *_ in extract_from_file(method, path, options={"silent": "false"}):
                    found[".".join(path.parent.relative_to(ROOT).parts)].add(text)
            except Exception as error:
                error.add_note(f"in {path}")
                raise
    return found


def read_catalogues():
    return {path.stem: read_po(io.BytesIO(path.read_bytes()), abort_invalid=True) for path in CATALOGUES.glob("*.po")}


def find_faults(messages, catalogues):
    chinese = {}
    for name in sorted({*messages, *catalogues}):
        catalogue = catalogues.get(name, Catalog())
        entries = {entry.id: entry for entry in catalogue if entry.id}
        wanted = entries.keys() if name == TERMS else messages.get(name, set())
        yield from (f"{name}.po: missing: {text}" for text in wanted - entries.keys())
        yield from (f"{name}.po: obsolete: {text}" for text in {*catalogue.obsolete, *entries.keys() - wanted})
        for text, entry in entries.items():
            if not entry.string.strip():
                yield f"{name}.po: empty: {text}"
            elif entry.fuzzy:
                yield f"{name}.po: fuzzy: {text}"
            elif placeholders(text) != placeholders(entry.string):
                yield f"{name}.po: other placeholders: {text}"
            elif chinese.setdefault(text, entry.string) != entry.string:
                yield f"{name}.po: another catalogue has {chinese[text]}: {text}"


def update_catalogues():
    """Sorted and without line numbers or dates, so that edits merge. A message that moves keeps its Chinese."""
    old, messages = read_catalogues(), extract_messages()
    known = {entry.id: entry for catalogue in old.values() for entry in catalogue if entry.id and entry.string}
    messages[TERMS] = {entry.id for entry in old[TERMS] if entry.id}
    for name in old.keys() - messages.keys():
        (CATALOGUES / f"{name}.po").unlink()
    for name, texts in messages.items():
        catalogue, written = Catalog(), io.BytesIO()
        for text in texts:
            own = old[name].get(text) if name in old else None
            earlier = own if own and own.string else known.get(text)
            entry = catalogue.add(text, earlier.string if earlier else "")
            entry.flags = earlier.flags & {"fuzzy"} if earlier else set()
        write_po(written, catalogue, width=0, omit_header=True, sort_output=True)
        (CATALOGUES / f"{name}.po").write_bytes(HEADER.encode() + written.getvalue().rstrip() + b"\n")
    for text in sorted(known.keys() - set().union(*messages.values())):
        print(f"removed: {text} ({known[text].string})")
    for fault in find_faults(messages, read_catalogues()):
        print(fault)


def test_every_message_has_its_chinese():
    messages = extract_messages()
    assert {"app.web.templates", "normalization_rules.tables", "clinic"} <= messages.keys()
    faults = "\n".join(find_faults(messages, read_catalogues()))
    assert not faults, f"Run `python tests/test_catalogues.py`, and write the Chinese in {CATALOGUES}:\n{faults}"


@pytest.mark.parametrize(
    ("written", "fault"),
    [
        ("", "missing"),
        ('msgid "{n} g"\nmsgstr ""', "empty"),
        ('#, fuzzy\nmsgid "{n} g"\nmsgstr "{n} 克"', "fuzzy"),
        ('msgid "{n} g"\nmsgstr "{m} 克"', "other placeholders"),
        ('msgid "{n} g"\nmsgstr "{n} 克"\n\nmsgid "Old"\nmsgstr "旧"', "obsolete"),
        ('msgid "{n} g"\nmsgstr "{n} 克"\n\n#~ msgid "Old"\n#~ msgstr "旧"', "obsolete"),
    ],
)
def test_a_planted_fault_is_found(written, fault):
    found = find_faults({"room": {"{n} g"}}, {"room": read_po(io.StringIO(HEADER + written))})
    assert [text.split(": ")[1] for text in found] == [fault]


@pytest.mark.parametrize("call", [b'Message(f"{n} g")', b'Message("{n} g")', b'Message("{n} g", m=1)'])
def test_a_call_that_cannot_be_translated_is_refused(call):
    with pytest.raises(ValueError, match="line 1"):
        list(extract(from_python, io.BytesIO(call)))


if __name__ == "__main__":
    update_catalogues()
