import pytest

from fangji.clinic.guards import load_safety
from fangji.tasks.evaluate import run


@pytest.fixture(scope="session")
def builtin_safety():
    return load_safety()


@pytest.fixture(autouse=True)
def tables_read_once(builtin_safety, monkeypatch):
    """No workspace here has rules of its own."""
    monkeypatch.setattr(run, "load_safety", lambda overlay: builtin_safety)
