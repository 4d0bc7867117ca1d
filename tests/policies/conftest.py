import logging

import pytest

from tests.evaluation.conftest import cli, folder  # noqa: F401


@pytest.fixture(autouse=True)
def _no_export_traces(monkeypatch):
    """pytest listens to each logger that does not propagate, and torch then traces all of an export."""
    monkeypatch.setattr(logging.getLogger("torch.__trace"), "propagate", True)
