"""The edits to the rules that a version was not built with."""

from fangji.normalization_rules.rulebook import Rulebook
from fangji.tasks.clean.rule_snapshot import Edits, edits_since
from fangji.tools.annotate.ledger import subject_of
from fangji.warehouse.changes import Subject
from fangji.warehouse.versions import Version


class Waiting(Edits):
    @property
    def subjects(self) -> set[Subject]:
        """A rule that replaces another counts once."""
        return {subject_of(rule.table, rule.by_column) for rule in self.edited}


def waiting_rules(version: Version, rulebook: Rulebook) -> Waiting:
    return Waiting(**vars(edits_since(version.folder, rulebook)))
