"""What a recipe may say. docs/training.md explains each setting."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator

from mexitrain_env.bots.mlp import MAX_LAYERS, MAX_WIDTH
from mexitrain_env.encoding.feature_names import FEATURE_GROUPS, FEATURES
from mexitrain_env.errors import MexitrainError, unknown_name
from mexitrain_env.game.rules_schema import RulesSchema
from mexitrain_env.schema import AnyCase, Count, Number, Schema, Switch, plain_name
from mexitrain_env.simulation.threads import MAX_THREADS

RECIPE_VERSION = 1

Share = Annotated[Number, Field(ge=0, le=1)]
Weight = Annotated[Number, Field(ge=0, le=1e6)]
Positive = Annotated[Number, Field(gt=0, le=1e6)]
Steps = Annotated[Count, Field(ge=1, le=10**11)]
Size = Annotated[Count, Field(ge=1, le=10**6)]
Seed = Annotated[Count, Field(ge=0, lt=2**32)]
Widths = Annotated[list[Annotated[Count, Field(ge=1, le=MAX_WIDTH)]], Field(max_length=MAX_LAYERS - 1)]


def trainer_name(name: Any) -> Any:
    """`Self-Play` is `selfplay`."""
    return plain_name(name).replace("_", "") if isinstance(name, str) else name


class Evaluation(Schema):
    """How checkpoints are compared with each other."""

    every: Steps = 1_000_000
    against: str = "strategist"
    matches: Size = 400


class Optimisation(Schema):
    """PPO's settings. The learning rate falls in a straight line to zero."""

    learning_rate: Positive = 3e-3
    epochs: Annotated[Count, Field(ge=1, le=100)] = 1
    minibatches: Annotated[Count, Field(ge=1, le=4096)] = 8
    gae_lambda: Share = 0.8
    clip_range: Positive = 0.2
    entropy_weight: Weight = 0.01
    max_grad_norm: Positive = 1.0


class Network(Schema):
    hidden: Widths = Field(default=[64, 64], min_length=1)
    critic_hidden: Widths = Field(default=[64, 64], min_length=1)


class _Recipe(Schema):
    version: Annotated[Count, Field(ge=1, le=RECIPE_VERSION)] = RECIPE_VERSION
    seed: Seed = 0
    init: Annotated[str, Field(min_length=1)] | None = None
    steps: Steps = 1_000_000
    device: Annotated[Literal["cpu", "cuda", "auto"], AnyCase] = "cpu"
    threads: Annotated[Count, Field(ge=1, le=MAX_THREADS)] = 1
    rules: RulesSchema = RulesSchema()
    ppo: Optimisation = Optimisation()
    evaluation: Evaluation = Evaluation()


class SB3Settings(Schema):
    policy: Annotated[Literal["scorer", "mlp"], AnyCase] = "scorer"
    observation: Annotated[Literal["planner", "basic"], AnyCase] = "planner"
    opponents: str = "strategist"
    games: Size = 256
    steps_per_game: Annotated[Count, Field(ge=2, le=10_000)] = 32

    def model_post_init(self, _context: Any) -> None:
        if self.policy == "scorer" and self.observation != "planner":
            raise MexitrainError(
                'observation: the scorer policy reads "planner". Use that, or policy = "mlp"'
            )


class SB3Recipe(_Recipe):
    trainer: Annotated[Literal["sb3"], BeforeValidator(trainer_name)]
    network: Network = Network()
    sb3: SB3Settings = SB3Settings()

    def model_post_init(self, _context: Any) -> None:
        rollout = self.sb3.games * self.sb3.steps_per_game
        if rollout % self.ppo.minibatches or rollout < 2 * self.ppo.minibatches:
            raise MexitrainError(
                f"ppo.minibatches: must split sb3.games x sb3.steps_per_game, which is {rollout}, "
                "into equal parts of 2 or more"
            )


class ScorerNetwork(Network):
    # Named, so that a stored recipe reads the same features when the catalogue grows.
    reads: list[Annotated[str, AnyCase]] = Field(
        default=["planner", "hand", "hurry", "rivals", "situation"], max_length=1000
    )
    without: list[Annotated[str, AnyCase]] = Field(default=[], max_length=1000)
    critic_sees_hands: Switch = True
    whiten: Switch = True

    @field_validator("reads", "without")
    @classmethod
    def _known_features(cls, names: list[str]) -> list[str]:
        for name in names:
            if name not in FEATURES and name not in FEATURE_GROUPS:
                raise unknown_name("feature or group", name, [*FEATURE_GROUPS, *FEATURES])
        return names

    def model_post_init(self, _context: Any) -> None:
        if not self.features:
            raise MexitrainError("reads and without leave no feature. Keep at least one")

    @property
    def features(self) -> tuple[str, ...]:
        read, dropped = (
            {feature for name in names for feature in FEATURE_GROUPS.get(name, [name])}
            for names in (self.reads, self.without)
        )
        return tuple(feature for feature in FEATURES if feature in read - dropped)


class OpponentWeights(Schema):
    """One seat always learns. Each other seat is drawn afresh for every round, by these weights."""

    current: Weight = 1.0
    snapshots: Weight = 0.0
    bots: dict[str, Weight] = Field(default={}, max_length=64)

    def model_post_init(self, _context: Any) -> None:
        if not self.current + self.snapshots + sum(self.bots.values()):
            raise MexitrainError("every weight is 0. Raise current, snapshots or one of bots")


class SelfPlaySettings(Schema):
    rounds_per_update: Size = 1024
    final_entropy_weight: Weight = 0.01
    varied_tables: Share = 0.0
    snapshot_every: Size = 50
    snapshots_kept: Annotated[Count, Field(ge=1, le=32)] = 4


class SelfPlayRecipe(_Recipe):
    trainer: Annotated[Literal["selfplay"], BeforeValidator(trainer_name)]
    network: ScorerNetwork = ScorerNetwork()
    selfplay: SelfPlaySettings = SelfPlaySettings()
    opponents: OpponentWeights = OpponentWeights()


Recipe = SB3Recipe | SelfPlayRecipe
RECIPE_TYPES: dict[str, type[Recipe]] = {"sb3": SB3Recipe, "selfplay": SelfPlayRecipe}
