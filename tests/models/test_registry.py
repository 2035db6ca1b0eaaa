import subprocess
import sys

import pytest

from fangji.models.base import Model
from fangji.models.registry import MODELS, build_model, model_options
from fangji.plumbing.errors import UserError


@pytest.mark.parametrize("name", MODELS)
def test_every_name_builds_a_model(name):
    assert isinstance(build_model(name), Model)


def test_the_registry_and_popular_need_no_torch():
    script = "import sys, fangji.models.registry as r; r.build_model('popular'); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize(
    ("name", "values", "message"),
    [
        ("seq2sec", {}, "choose from popular, "),
        ("seq2seq", {"bach_size": 20}, "seq2seq: unknown key bach_size"),
        ("seq2seq", {"batch_size": 0}, "batch_size: .* greater than or equal to 1"),
        ("multilabel", {"preset": "quick"}, "preset: .*'fast' or 'paper'"),
        ("popular", {"preset": "paper"}, "unknown key preset"),
    ],
)
def test_a_mistake_is_named(name, values, message):
    with pytest.raises(UserError, match=message):
        model_options(name, values)
