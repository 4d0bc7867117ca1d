"""The core that `Batch` and the Gymnasium and Stable-Baselines3 envs are thin adapters over."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from gymnasium.vector import AutoresetMode

from ..bots.bot import Bot, BotError
from ..bots.chooser import can_choose
from ..bots.loading import BotLike, is_built_in, resolve
from ..core.table import Array
from ..errors import IllegalMove, MexitrainError, shown
from ..game.checks import check_integer, check_seed
from ..game.explain import illegal_move, reason_against
from ..game.game import Game
from ..simulation.buffers import BufferPool
from ..simulation.kernels import NOOP, RESET, SET_STATE, first_refused
from ..simulation.memory import check_memory
from ..simulation.opponents import OpponentPool
from ..simulation.simulator import BatchStep, Simulator
from ..simulation.threads import check_threads
from .config import EnvConfig, render_view, warn_of_no_render_mode

INTERRUPTED = "the last step or reset was interrupted, and may have been left half made"

# What Gymnasium's batched space takes for each float of an observation, in bounds, copies and flags.
_SPACE_BYTES = 20


class FinalStep(NamedTuple):
    """The last observations and infos of some games that were reset in the step that ended them."""

    games: Array
    observations: Array
    infos: dict[str, Array]


class AgentStep(NamedTuple):
    """The result of a step for the agent of each game."""

    observations: Array
    rewards: Array  # float32 (games,)
    terminated: Array
    truncated: Array
    final_steps: list[FinalStep]


class EnvCore:
    """Many games in a `Simulator`, with the caller's input checked and each episode's bookkeeping.

    Call `reset`, `step` and `advance` inside `with core.transaction():`.

    Args:
        config: The env's settings.
        self_play: Whether the caller plays every seat, as in `Batch`, so that there are no opponents and a
            game restarts as soon as it ends. Otherwise the caller is the agent in one seat of each game.
        keeps_rounds: Whether to keep the moves of finished rounds, which `game` needs.
    """

    def __init__(self, config: EnvConfig, *, self_play: bool = False, keeps_rounds: bool = False) -> None:
        self.config, self.layout, self.count = config, config.layout, int(config.num_envs)
        rules, layout, count, threads = config.rules, self.layout, self.count, check_threads(config.threads)
        self.bytes_per_game = Simulator.bytes_per_game(rules, keeps_rounds) + layout.actions
        if count > 1:
            step_bytes = 4 * (layout.size + rules.players) + layout.actions + 9
            space_bytes = 0 if self_play else _SPACE_BYTES * layout.size
            # A caller holds one step's arrays while the next are written.
            check_memory(count, self.bytes_per_game + 2 * step_bytes + space_bytes)
        self.simulator = Simulator(
            rules,
            count,
            threads,
            layout=layout,
            episode=config.episode,
            reward=config.reward,
            skip_forced=config.skip_forced,
            autoreset=self_play,
            keeps_rounds=keeps_rounds,
        )
        self.masks = np.zeros((count, layout.actions), np.int8)  # Callers get copies, which they may change.
        self.ended = np.zeros(count, np.bool_)  # The episode is over, and the next has not begun.
        self.started = False

        self._self_play = self_play
        self._same_step = AutoresetMode(config.autoreset_mode) is AutoresetMode.SAME_STEP
        self._observations = BufferPool((count, layout.size))
        self._steps, self._illegal_actions = np.zeros(count, np.int64), np.zeros(count, np.int64)
        self._positions: dict[int, Game] = {}  # where the episodes that were not dealt here began
        self._teachers: dict[BotLike, Bot] = {}
        self._warned = False
        self._fault: str | None = None  # why the games cannot be trusted until the next reset
        self._owner: dict[str, int] = {}  # Not a lock: one that Ctrl-C left held would shut out its thread.
        self._seated: OpponentPool | None = None
        if not self_play:
            self.pool = self._new_pool(config.opponents, config.opponent_pool, config.weights)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_owner": {}}

    def transaction(self, method: str = "reset") -> Self:
        """Open a `with` block that admits one thread at a time, and never lets a half-made step be played on.

        An exception before the first change to a game, such as an illegal action, leaves the env as it was.
        After any later one, Ctrl-C included, every call is refused until a reset has been completed.

        Args:
            method: The env's method that was called, for error messages.

        Raises:
            MexitrainError: If another thread is inside, or the env needs a reset first.
        """
        thread = threading.get_ident()
        if self._owner.setdefault("thread", thread) != thread:
            raise MexitrainError(
                "another thread is using these games. Step them from one thread at a time, or give each "
                "thread its own; threads= shares one step among cores"
            )
        if (self._fault or not self.started) and method != "reset":
            self._owner.clear()
            raise needs_reset(method, self._fault)
        return self  # `contextlib.contextmanager` would add a twentieth to a small batch's step.

    def __enter__(self) -> None:
        pass

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if error is None:
            self._fault = None
        self._owner.clear()

    # Starting episodes

    def set_opponents(
        self, opponents: BotLike | Sequence[BotLike] | None, pool: Sequence[BotLike] | None, weights: Any
    ) -> None:
        """Replace the opponents from each game's next episode. It is safe at any time, from any thread."""
        if opponents is None and pool is None:
            if weights is None:
                raise MexitrainError("set_opponents needs opponents, or an opponent_pool or its weights")
            pool = self.pool.pool
        self.pool = self._new_pool(opponents, pool, weights)

    def check_seeds(self, seed: Any) -> dict[int, int]:
        """Return the seed of each game that gets one: `seed + i` for game `i`, or `seed[i]` of a list.

        A game whose seed is `None` continues its run of episodes, or gets a random seed at the first reset.
        """
        if seed is None:
            return {}
        if not isinstance(seed, list | tuple) and np.ndim(seed) == 0:
            first = check_integer("seed", seed, 0)
            seed = range(first, first + self.count)
        if len(seed) != self.count:
            raise MexitrainError(f"there are {len(seed)} seeds for {self.count} envs. Give one, or one each")
        return {game: check_seed(one) for game, one in enumerate(seed) if one is not None or not self.started}

    def seed(self, seeds: Mapping[int, int]) -> None:
        """Start a new run of episodes, from its next reset, in each game that has a seed."""
        if games := list(seeds):
            episodes = self.simulator.episodes
            episodes["stream"][games], episodes["count"][games] = list(seeds.values()), 0

    def reset(self, seeds: Mapping[int, int], positions: Mapping[int, Game], mask: Any = None) -> BatchStep:
        """Begin a new episode in every game, or in those that `mask` marks.

        Args:
            seeds: Checked seeds, for some games.
            positions: Checked games to play on from, for some games. The others are dealt.
            mask: The user's `reset_mask`, or `None`.
        """
        games = self.simulator.everyone if mask is None else self._check_reset_mask(mask)
        commands = np.full(self.count, NOOP, np.int64)
        commands[games] = RESET
        self._seat_opponents()
        self._fault, self.started = INTERRUPTED, True
        self.seed(seeds if mask is None else {game: one for game, one in seeds.items() if mask[game]})
        self._clear_episodes(games)
        for game, position in positions.items():
            if commands[game] == RESET:
                self.set_game(game, position)
                commands[game] = SET_STATE
        return self.advance(commands)

    def set_game(self, game: int, position: Game) -> None:
        """Copy a position into a game."""
        self.simulator.adopt(game, position)
        if not self._self_play:
            self._positions[game] = position.clone()

    def _new_pool(self, opponents: Any, listed: Any, weights: Any) -> OpponentPool:
        return OpponentPool(self.config.rules, opponents, listed, weights, self.config.seat, self.count)

    def _check_reset_mask(self, mask: Any) -> Array:
        if not isinstance(mask, np.ndarray) or (mask.dtype, mask.shape) != (np.bool_, (self.count,)):
            raise MexitrainError(
                f"reset_mask must be a bool array of shape ({self.count},), not {shown(mask)}"
            )
        if (self._fault or not self.started) and not mask.all():
            when = f"{self._fault}, so this" if self._fault else "the first"
            raise MexitrainError(f"{when} reset() must reset every env: leave reset_mask out")
        return np.flatnonzero(mask)

    def _clear_episodes(self, games: Array) -> None:
        self.ended[games], self._steps[games], self._illegal_actions[games] = False, 0, 0
        for game in games.tolist() if self._positions else ():
            self._positions.pop(game, None)

    def _seat_opponents(self) -> None:
        """Hand the simulator the pool that `set_opponents` last made. This happens only between steps."""
        if not self._self_play and (pool := self.pool) is not self._seated:
            fault, self._fault = self._fault, "the opponents could not be seated"
            self.simulator.reseat(pool)
            self._seated, self._fault = pool, fault

    # Stepping

    def step(self, actions: Any) -> AgentStep:
        """Make each agent's action, and play on until each has another choice or its episode is over.

        A game that ended in the last step begins its next episode instead. Under same-step autoreset it
        began then, and its end was among that step's `final_steps`.
        """
        self._seat_opponents()
        commands, limit = self.check_actions(actions), self.config.max_episode_steps
        self._fault = INTERRUPTED
        self._steps += 1
        if len(restarting := self.ended.nonzero()[0]):
            self._clear_episodes(restarting)
        forfeited = commands == NOOP
        truncated = self._steps >= limit if limit else np.zeros(self.count, np.bool_)
        penalties = {
            game: self.config.forfeit_reward(self._positions.get(game))
            for game in forfeited.nonzero()[0].tolist()
        }
        seats = self.simulator.episodes["learner"].astype(np.int64)  # A restart may draw another seat.
        stopping, restarted, final_steps = truncated | forfeited, np.zeros(self.count, np.bool_), []

        def restart(step: BatchStep, waiting: Array) -> Array:
            games = waiting[(step.done[waiting] | stopping[waiting]) & ~restarted[waiting]]
            if len(games):
                final_steps.append(FinalStep(games, step.observation[games], self.infos(games)))
                restarted[games] = True
                self._clear_episodes(games)
            return games

        step = self.advance(commands, restart if self._same_step else None)
        rewards = step.rewards[self.simulator.everyone, seats]
        if penalties:
            rewards[list(penalties)] = list(penalties.values())
        if not self._same_step:
            self.ended = step.done | stopping
        return AgentStep(step.observation, rewards, step.done | forfeited, truncated, final_steps)

    def advance(
        self, commands: Array, restart: Callable[[BatchStep, Array], Array] | None = None
    ) -> BatchStep:
        """Give each game a legal action or another of the simulator's commands, and return what it shows.

        Args:
            commands: int64 (games,). They are not checked.
            restart: Called with games that have come back to the caller. It returns those to reset at once.

        Raises:
            MexitrainError: If an opponent fails to move.
        """
        self._fault, count, simulator = INTERRUPTED, self.count, self.simulator
        step = BatchStep(
            self._observations.take(),
            self.masks,
            np.empty(count, np.int64),
            np.zeros((count, simulator.rules.players), np.float32),
            np.zeros(count, np.bool_),
        )
        try:
            simulator.advance(
                simulator.everyone, commands, step, restart and (lambda games: restart(step, games))
            )
        except BotError as failure:
            self._fault = "an opponent failed to move"
            raise self._player_error("opponent", failure) from failure.__cause__
        return step

    def check_actions(self, actions: Any) -> Array:
        """Turn the caller's actions into commands, dealing with illegal ones as `on_illegal` says.

        A game whose episode has ended gets `RESET`, whatever its action, and one that is forfeited `NOOP`.

        Raises:
            IllegalMove: If an action is not an integer in range, or is masked under `on_illegal="raise"`.
        """
        commands = _as_integers(actions, self.count)
        if len(ended := self.ended.nonzero()[0]):
            commands[ended] = self.masks[ended].argmax(axis=1)
        if (game := first_refused(self.masks, commands)) >= 0:
            self._replace_illegal(commands, game)
        if len(ended):
            commands[ended] = RESET
        return commands

    def _replace_illegal(self, commands: Array, first: int) -> None:
        if self.config.on_illegal == "raise":
            raise IllegalMove(self._explain(first, commands.item(first)) + ". No game has advanced")
        for game in np.flatnonzero((commands < 0) | (commands >= self.layout.actions)).tolist():
            raise IllegalMove(self._explain(game, commands.item(game)) + ". No game has advanced")
        if not self._warned:
            self.config.warn_of_illegal_action(self._explain(first, commands.item(first)), stacklevel=5)
            self._warned = True
        illegal = self.masks[self.simulator.everyone, commands] == 0
        self._fault = INTERRUPTED
        self._illegal_actions += illegal
        commands[illegal] = (
            NOOP if self.config.on_illegal == "forfeit" else self.masks[illegal].argmax(axis=1)
        )

    def _explain(self, game: int, action: int) -> str:
        """Say why an action is illegal."""
        allowed = f"Its mask allows {np.flatnonzero(self.masks[game]).tolist()}"
        if not 0 <= action < self.layout.actions:
            return (
                f"game {game}: action {action} is outside the range 0 to {self.layout.actions - 1}. {allowed}"
            )
        view = self.simulator.view(game, self.simulator.tables["seat"].item(game))
        if view.over:
            return f"game {game}: action {action}: this episode ended before there was any choice. {allowed}"
        move = view.move_of(action)
        if self.count == 1:
            return f"action {action}: {illegal_move(view, move)}"
        reason = reason_against(view, move)
        return f"game {game}: action {action} ({move}) is illegal for seat {view.seat}: {reason}. {allowed}"

    def _player_error(self, role: str, failure: BotError) -> MexitrainError:
        game, seat, player = failure.row, failure.seat, failure.player
        return MexitrainError(
            f"game {game}: the {role} {player.name} in seat {seat}: the {player.noun} {failure.fault}"
        )

    # Reading the games

    def infos(self, games: Any = ...) -> dict[str, Array]:
        """Return the entries of the single env's `info`, each with a row for every one of these games."""
        players, episodes = self.config.rules.players, self.simulator.episodes
        illegal_actions = self._illegal_actions[games].copy()
        return {
            "action_mask": self.masks[games].copy(),
            "seat": episodes["learner"][games].astype(np.int64),
            "totals": self.simulator.tables["totals"][games, :players].astype(np.int64),
            "illegal_actions": illegal_actions,
            "forfeited": illegal_actions.astype(np.bool_) & (self.config.on_illegal == "forfeit"),
            "opponents": episodes["picks"][games, : players - 1].astype(np.int64),
        }

    def info(self, game: int) -> dict[str, Any]:
        """Return one game's row of `infos`, with Python scalars. This is quicker than indexing that."""
        players, episodes = self.config.rules.players, self.simulator.episodes
        illegal_actions = self._illegal_actions.item(game)
        return {
            "action_mask": self.masks[game].copy(),
            "seat": episodes["learner"].item(game),
            "totals": self.simulator.tables["totals"][game, :players].astype(np.int64),
            "illegal_actions": illegal_actions,
            "forfeited": illegal_actions > 0 and self.config.on_illegal == "forfeit",
            "opponents": episodes["picks"][game, : players - 1].astype(np.int64),
        }

    def action_masks(self, games: Any = ...) -> Array:
        """Return a copy of these games' action masks."""
        if self._fault or not self.started:
            raise needs_reset("action_masks", self._fault)
        return self.masks[games].copy()

    def state(self) -> Array:
        """Return the critic's view of each game."""
        with self.transaction("state"):
            return self.simulator.state()

    def hidden_hands(self) -> Array:
        """Return the tiles of the other seats of each game, in playing order from the one that observes."""
        with self.transaction("hidden_hands"):
            simulator = self.simulator
            seats = simulator.tables["seat"] if self._self_play else simulator.episodes["learner"]
            return hidden_hands(simulator.hands, seats)

    def scores(self, bot: BotLike) -> Array:
        """Return a player's scores for the decision that each game waits for."""
        with self.transaction("scores"):
            teacher = self._teacher(bot)
            teacher.check_table(self.config.rules)
            try:
                return self.simulator.scores(teacher, self.layout.actions)
            except BotError as failure:
                raise self._player_error("teacher", failure) from failure.__cause__

    def _teacher(self, source: BotLike) -> Bot:
        """Load a teacher. A file is read at each call, because training may have replaced it."""
        if is_built_in(source) and source in self._teachers:
            return self._teachers[source]
        teacher = resolve(source)
        if can_choose(source) or not (is_built_in(source) or teacher.is_recurrent):
            return teacher
        # A recurrent teacher's state belongs to one `Bot`, which must serve until its network changes.
        if source not in self._teachers or self._teachers[source].checksum != teacher.checksum:
            self._teachers[source] = teacher
        return self._teachers[source]

    def game(self, index: int) -> Game:
        """Return a copy of one game as it stands. The core must keep rounds.

        Raises:
            AttributeError: Before the first reset, so that `hasattr(env, "game")` is false.
        """
        if not self.started:
            raise AttributeError("there is no game yet: call reset() first")
        simulator = self.simulator
        if index in self._positions:
            return simulator.catch_up(index, self._positions[index].clone())
        only_round = simulator.tables["round"].item(index) if self.config.episode == "round" else None
        seed = simulator.episodes["seed"].item(index)
        return simulator.catch_up(index, Game(self.config.rules, seed, only_round=only_round))

    def render(self, game: int) -> Any:
        """Draw one game's table as its agent sees it."""
        if self.config.render_mode is None:
            return warn_of_no_render_mode()
        if self._fault or not self.started:
            raise needs_reset("render", self._fault)
        seat = self.simulator.episodes["learner"].item(game)
        return render_view(self.simulator.view(game, seat), self.config.render_mode)


def needs_reset(method: str, fault: str | None) -> MexitrainError:
    """Return the error for a call that is made before the first reset, or after a `fault`."""
    if fault:
        return MexitrainError(f"{fault}. Call reset() before {method}()")
    return MexitrainError(f"call reset() before the first {method}()")


def hidden_hands(hands: Array, seats: Array) -> Array:
    """Return int8 (games, players - 1, tiles): a flag for each tile that the other seats hold.

    Args:
        hands: int32 (games, players, numbers). Bit `b` of `hands[game, seat, a]` stands for the tile a-b.
        seats: The observing seat of each game. The rows follow it in playing order.
    """
    games, players, numbers = hands.shape
    others = (seats[:, None] + np.arange(1, players)) % players
    high, low = np.tril_indices(numbers)
    rows = hands[np.arange(games)[:, None], others].take(high, axis=2)
    return (rows >> low.astype(np.int32) & 1).astype(np.int8)


def _as_integers(actions: Any, count: int) -> Array:
    """Return the actions as a new int64 array of shape (count,)."""
    try:
        array = np.asarray(actions)
    except (ValueError, TypeError, RuntimeError):
        raise IllegalMove(f"actions must be an array of integers on the CPU, not {shown(actions)}") from None
    if array.shape != (count,):
        raise IllegalMove(f"actions must have shape ({count},), one for each game, not {array.shape}")
    if array.dtype.kind not in "iu":
        entries = enumerate(actions if isinstance(actions, list | tuple) else array.tolist())
        game, action = next(((game, one) for game, one in entries if type(one) is not int), (0, array[0]))
        raise IllegalMove(f"game {game}: action {shown(action)} is not an integer ({array.dtype} was given)")
    return array.astype(np.int64)
