import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def test_every_package_is_listed_for_the_wheel():
    layout = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    found = {
        ".".join([package, *module.parent.relative_to(ROOT / folder).parts])
        for package, folder in layout["package-dir"].items()
        for module in (ROOT / folder).rglob("*.py")
    }
    assert found == set(layout["packages"])


@pytest.mark.parametrize("code", ["from fangji import parse_composition as p; p('甘草')", "import fangji.cli"])
def test_light_uses_load_nothing_heavy(code):
    probe = f"{code}; import sys; print(sorted({{'torch', 'prefect', 'pandas', 'pyarrow'}} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True) == "[]\n"


def test_output_is_utf8_in_any_locale():
    command = [sys.executable, "-m", "fangji", "parse", "雲苓三錢"]
    assert "茯苓" in subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}).decode()
