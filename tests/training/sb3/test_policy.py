import pytest
import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy

from mexitrain_training.sb3.policy import ScorerPolicy
from mexitrain_training.sb3.vec_env import MexicanTrainVecEnv


def policy_and_inputs(**keywords):
    torch.manual_seed(0)
    envs = MexicanTrainVecEnv(32, seed=0)
    policy = ScorerPolicy(envs.observation_space, envs.action_space, lambda _: 0.1, **keywords)
    policy.mlp_extractor.scorer.layers[-1].weight.data *= 50  # So that the moves' chances differ.
    return policy, torch.tensor(envs.reset()), envs.action_masks()


@pytest.mark.parametrize("shared", [True, False])
@pytest.mark.parametrize("masked", [True, False])
def test_the_policy_computes_what_the_stock_methods_do(shared, masked):
    policy, observations, masks = policy_and_inputs(share_features_extractor=shared)
    masks = masks if masked else None
    best = policy(observations, True, masks)
    torch.testing.assert_close(best, MaskableActorCriticPolicy.forward(policy, observations, True, masks))
    torch.testing.assert_close(
        policy.evaluate_actions(observations, best[0], masks),
        MaskableActorCriticPolicy.evaluate_actions(policy, observations, best[0], masks),
    )


@torch.no_grad()
def test_actions_are_sampled_with_their_probabilities_and_never_against_the_mask():
    policy, observations, masks = policy_and_inputs()
    game = masks.sum(axis=1).argmax()
    actions = policy(observations[game].expand(4000, -1), action_masks=masks[[game] * 4000])[0]
    expected = policy.get_distribution(observations, masks).distribution.probs[game]
    assert masks[game, actions].all() and expected.max() < 0.9
    torch.testing.assert_close(actions.bincount(minlength=len(expected)) / 4000, expected, rtol=0, atol=0.03)
