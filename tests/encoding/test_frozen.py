"""A short run of benchmarks/sameness.py, against stored results for the same cases."""

import json
from pathlib import Path

import pytest

from benchmarks.decisions import SCORE_TOLERANCE, Case, freeze

RELEASED = json.loads(Path(__file__).with_name("frozen.json").read_text())


@pytest.mark.parametrize("released", RELEASED, ids=lambda released: str(released["case"]["seed"]))
def test_observations_features_and_bots_are_as_released(released):
    digests, scores = freeze(Case(**released["case"]))
    assert digests == released["digests"]
    assert scores[:: released["every"]] == pytest.approx(released["scores"], abs=SCORE_TOLERANCE)
