import pytest


@pytest.fixture(autouse=True)
def no_frills(request, monkeypatch):
    """These would take most of a tiny run's time. The tests of learning keep them."""
    if not request.module.__name__.endswith("test_learning"):
        monkeypatch.setattr("mexitrain_training.selfplay.trainer._ROUNDS_TO_WHITEN_ON", 32)
        monkeypatch.setattr("mexitrain_training.run.draw_curve", lambda *_: b"a picture")
