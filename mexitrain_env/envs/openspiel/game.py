"""The `pyspiel.Game` and `pyspiel.State` of Mexican Train."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import pyspiel

from ...core.history import MAX_ROUND_MOVES
from ...core.scoring import DOUBLE_BLANK_PENALTY
from ...core.table import MAX_PLAYERS
from ...encoding.layout import Layout
from ...encoding.observations import OBSERVERS
from ...encoding.rewards import PIPS_PER_REWARD
from ...errors import IllegalMove, MexitrainError
from ...game.checks import check_action, check_choice, check_integer
from ...game.game import Game, View
from ...game.rules import RULES, Rules
from ...game.state import NO_LOG, observation_of
from .node import CHANCE, TERMINAL, TILES, Node, Round
from .observers import Observer, RecallingObserver, table_text

# OpenSpiel's parameters cannot be None, so these values stand for it.
_USUAL, EVERY_ROUND = 0, -1


def parameters_for(rules: Rules, only_round: int, observation: str) -> dict[str, Any]:
    """Return the parameters that `pyspiel.load_game` takes for some rules."""
    settings = {name: _USUAL if getattr(rules, name) is None else getattr(rules, name) for name in RULES}
    return settings | {"only_round": only_round, "observation": observation}


GAME_TYPE = pyspiel.GameType(
    short_name="mexican_train",
    long_name="Mexican Train",
    dynamics=pyspiel.GameType.Dynamics.SEQUENTIAL,
    chance_mode=pyspiel.GameType.ChanceMode.EXPLICIT_STOCHASTIC,
    information=pyspiel.GameType.Information.IMPERFECT_INFORMATION,
    utility=pyspiel.GameType.Utility.ZERO_SUM,
    reward_model=pyspiel.GameType.RewardModel.TERMINAL,
    max_num_players=MAX_PLAYERS,
    min_num_players=2,
    provides_information_state_string=True,
    provides_information_state_tensor=True,
    provides_observation_string=True,
    provides_observation_tensor=True,
    parameter_specification=parameters_for(Rules(), EVERY_ROUND, "planner"),
)


class MexicanTrainGame(pyspiel.Game):
    """The game that `pyspiel.load_game("mexican_train")` returns.

    Its actions are those of the envs, and a seat's return is the sum of its `margin` rewards.

    Args:
        parameters: Every parameter. `load_game` checks their names and types, and fills in the defaults.
        root: The initial state, for a match that is joined at a later round.
        earlier: The rounds before `root`, which only information states show.
    """

    def __init__(
        self, parameters: dict[str, Any], root: Node | None = None, earlier: tuple[Round, ...] = ()
    ) -> None:
        unset = [name for name, rule in RULES.items() if rule.default is None and parameters[name] == _USUAL]
        rules = Rules(**{name: parameters[name] for name in RULES if name not in unset})
        only_round = None if parameters["only_round"] == EVERY_ROUND else parameters["only_round"]
        root = root or Node.before_the_deal(Game(rules, seed=0, only_round=only_round))
        observation = check_choice("observation", parameters["observation"], OBSERVERS)
        layout = Layout.of(observation, rules.players, rules.max_pip)
        rounds = rules.round_count if only_round is None else 1
        most = rounds * (rules.set_size * rules.max_pip + DOUBLE_BLANK_PENALTY) / PIPS_PER_REWARD
        info = pyspiel.GameInfo(
            num_distinct_actions=layout.actions,
            max_chance_outcomes=rules.set_size,
            num_players=rules.players,
            min_utility=-most,
            max_utility=most / (rules.players - 1),
            utility_sum=0.0,
            max_game_length=rounds * MAX_ROUND_MOVES,
        )
        super().__init__(GAME_TYPE, info, parameters)
        self.rules, self.layout, self.rounds, self.earlier, self._root = rules, layout, rounds, earlier, root

    def new_initial_state(self) -> MexicanTrainState:
        """Return the state before the first tile is dealt."""
        return MexicanTrainState(self, self._root)

    def max_chance_nodes_in_history(self) -> int:
        """Return the number of tiles that can be dealt or drawn in a game."""
        return self.rounds * self.rules.deck_size

    def make_py_observer(self, kind: Any = None, parameters: Any = None) -> Observer | None:
        """Return an observer of the table and the seat's own hand, or None for any other kind."""
        if isinstance(kind, dict):  # OpenSpiel's C++ leaves out a kind that was not given.
            kind, parameters = None, kind
        if parameters:
            raise MexitrainError('observers take no parameters. Give load_game an "observation" instead')
        if kind and not (kind.public_info and kind.private_info == pyspiel.PrivateInfoType.SINGLE_PLAYER):
            return None
        if kind and kind.perfect_recall:
            return RecallingObserver(self.layout, self.rounds)
        return Observer(self.layout)

    def __reduce__(self) -> tuple[Any, ...]:
        """OpenSpiel's own pickling loses the attributes of a game that is written in Python."""
        return MexicanTrainGame, (self.get_parameters(),)


class MexicanTrainState(pyspiel.State):
    """A state. Chance picks each tile that is dealt or drawn, and its actions are 0-0, 1-0, 1-1, 2-0, ..."""

    def __init__(self, game: MexicanTrainGame, node: Node) -> None:
        super().__init__(game)
        self.node = node

    def view(self, seat: int) -> View:
        """Return all that a seat may know.

        Args:
            seat: The seat.

        Returns:
            Its view, which this package's bots take.

        Raises:
            MexitrainError: If tiles are still being dealt.
        """
        if self.node.round.dealt is None:
            raise MexitrainError("there is no view while tiles are being dealt. Apply chance's actions first")
        return self.node.game.view(seat)

    def current_player(self) -> int:
        """Return the seat to move, or OpenSpiel's number for chance or for the end."""
        return self.node.player

    def is_terminal(self) -> bool:
        """Return whether the match is over."""
        return self.node.player == TERMINAL

    def chance_outcomes(self) -> list[tuple[int, float]]:
        """Return each tile that is left, with its probability."""
        if self.node.player != CHANCE:
            raise MexitrainError("this is not a chance node, so it has no chance outcomes")
        share = 1 / len(self.node.undecided)
        return [(tile, share) for tile in self.node.undecided]

    def returns(self) -> list[float]:
        """Return each seat's margin in hundreds of pips, or zeros until the match is over."""
        game = self.node.game
        totals, players = game.totals if game.over else [0] * game.rules.players, game.rules.players
        return [(sum(totals) - own * players) / ((players - 1) * PIPS_PER_REWARD) for own in totals]

    def resample_from_infostate(self, seat: int, sampler: Callable[[], float]) -> MexicanTrainState:
        """Return a state that the seat cannot tell from this one, with this round's deal drawn uniformly."""
        seat = check_integer("seat", seat, 0, self.num_players() - 1)
        state = self.get_game().new_initial_state()
        for action in self.node.resampled_actions(seat, int(sampler() * 2**53)):
            state.apply_action(action)
        return state

    def __str__(self) -> str:
        node = self.node
        if node.round.dealt is None:
            dealt = (str(TILES[tile]) for tile in node.round.tiles)
            return " ".join([f"round {node.game.round}, totals {node.game.totals}, dealing:", *dealt])
        seats = range(node.game.rules.players)
        hands = [" ".join([f"hand {seat}:", *map(str, node.game.hand(seat))]) for seat in seats]
        waiting = [f"a tile is due after: {node.waiting.move}"] if node.waiting else []
        return "\n".join([table_text(node.game.view(0)), *hands, *waiting])

    def _legal_actions(self, seat: int) -> list[int]:
        game = self.node.game
        _, mask = observation_of(
            self._basic_layout(), game.state.tables, game.state.hands[seat], seat, NO_LOG
        )
        return mask.nonzero()[0].tolist()

    def _apply_action(self, action: int) -> None:
        node = self.node
        if node.player != CHANCE:
            check_action(action, self._basic_layout().actions)
        elif action not in node.undecided:
            raise IllegalMove(f"chance action {action} is no tile that is left. See chance_outcomes()")
        self.node = node.after(action)

    def _action_to_string(self, player: int, action: int) -> str:
        game = self.node.game
        if player == CHANCE:
            return f"tile {TILES[check_action(action, game.rules.set_size)]}"
        return str(game.view(player).move_of(action))

    def _basic_layout(self) -> Layout:
        rules = self.node.game.rules
        return Layout.of("basic", rules.players, rules.max_pip)
