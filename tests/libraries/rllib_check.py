"""The RLlib recipe. It needs a virtual environment of its own, so pytest runs it only when named."""

import os
import runpy

import numpy as np
import pytest

from mexitrain_env.envs.aec import MexicanTrainAECEnv
from tests.support import ROOT

# Starting Ray contacts cloud metadata addresses. It reads this on import, and then never starts by itself.
os.environ["RAY_ENABLE_AUTO_CONNECT"] = "0"


def test_rllib_samples_legal_episodes_with_the_right_returns(monkeypatch):
    import ray

    monkeypatch.setattr(ray, "init", lambda *_, **__: pytest.fail("the recipe must not start Ray"))
    games, reset = [], MexicanTrainAECEnv.reset

    def reset_and_keep_the_game(env, *arguments, **keywords):
        reset(env, *arguments, **keywords)
        games.append(env.game)

    monkeypatch.setattr(MexicanTrainAECEnv, "reset", reset_and_keep_the_game)
    episodes = runpy.run_path(str(ROOT / "docs" / "recipes" / "rllib_sampling.py"))["episodes"]

    assert len(episodes) == 3
    for episode, game in zip(episodes, [game for game in games if game.over], strict=True):
        totals = np.array(game.totals)
        returns = [episode.agent_episodes[f"player_{seat}"].get_return() for seat in range(4)]
        assert returns == pytest.approx(((totals.sum() - totals) / 3 - totals) / 100, abs=1e-5)
        assert len(episode) == sum(map(len, game.history))
    assert not ray.is_initialized()
