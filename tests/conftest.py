import os

import pytest

# Tests run side by side, and small networks gain nothing from more threads.
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(autouse=True)
def data_folder(tmp_path_factory, monkeypatch):
    """Keep the browser's saved matches out of the real user's data folder."""
    monkeypatch.setenv("MEXITRAIN_DATA_DIR", str(tmp_path_factory.getbasetemp() / "matches"))
