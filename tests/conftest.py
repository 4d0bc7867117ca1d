import os
import signal

import pytest

# Tests run side by side, and small networks gain nothing from more threads.
os.environ.setdefault("OMP_NUM_THREADS", "1")

# Under nohup or in the background these are ignored, and the processes that tests start would inherit that.
for number in {signal.SIGINT, getattr(signal, "SIGHUP", signal.SIGINT)}:
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, lambda *_: None)


@pytest.fixture(autouse=True)
def data_folder(tmp_path_factory, monkeypatch):
    """Keep the browser's saved matches out of the real user's data folder."""
    monkeypatch.setenv("MEXITRAIN_DATA_DIR", str(tmp_path_factory.getbasetemp() / "matches"))
