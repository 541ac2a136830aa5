"""The default method: dynamic programming, with a compiled simplex for each state's matrix game."""

import numpy as np

from gamespec.array_types import Floats, Ints
from gamespec.game import Game
from gamespec.limits import DEFAULT_LIMITS, Limits
from gamespec.parallel import Progress, silent
from gamespec.solvers.exact.departures import largest_gain
from gamespec.solvers.exact.iteration import Iteration
from gamespec.solvers.exact.model import (
    Model,
    Policy,
    listed,
    nobody,
    offsets,
    others_of,
    planned,
    weighted_model,
)
from gamespec.solvers.exact.reach import reachable
from gamespec.solvers.exact.sweep import MAXIMISE, MINIMAX, PLAN, Span, Task, new_scratch, new_tables, sweep
from gamespec.solvers.exact.values import Estimate, Values

SPARE_ROWS = 4_000_000  # of weighted rewards, kept in case they are wanted again


class Tuned:
    """A `Method`, and the same sweeps for policies of any other origin."""

    def __init__(self, game: Game, limits: Limits = DEFAULT_LIMITS, progress: Progress = silent) -> None:
        self.game = game
        self._iteration = Iteration(game, limits, progress)
        self._models: dict[tuple[float, ...], Model] = {}  # by weights, the last used last

    def best_values(self, weights: Floats) -> tuple[Values, Ints]:
        """The best weighted values in every layer, and a plan that achieves them, without the tie rule."""
        return self._iteration.solve(self._model(weights), self._together(MAXIMISE), "best welfare")

    def best_plan(self, weights: Floats) -> tuple[Values, Ints]:
        largest = float(np.abs(weights).sum()) * self.game.reward_scale * self._iteration.duration
        task = self._together(PLAN)._replace(largest=largest)
        return self._iteration.solve(self._model(weights), task, "best welfare", values=False)

    def best_return(self, player: int) -> Estimate:
        task, model = self._together(MAXIMISE), self._player_model(player)
        return self._iteration.solve(model, task, "best return", values=False, choices=False)[0].estimate

    def values(self, policy: Policy, player: int) -> Values:
        """The player's returns under a policy that fills every seat."""
        task = Task(MAXIMISE, offsets(self.game, []), policy)
        return self._iteration.solve(self._player_model(player), task, "value of a policy", choices=False)[0]

    def respond(self, others: Policy, player: int) -> tuple[Values, Ints]:
        """The player's best returns against the others, and its own action for each [layer, state]."""
        task = Task(MAXIMISE, offsets(self.game, [player]), others)
        return self._iteration.solve(self._player_model(player), task, "best response")

    def plan_values(self, plan: Ints, player: int) -> Values:
        return self._from_start(plan, player, None, "value of the plan")

    def response_values(self, plan: Ints, player: int) -> Values:
        return self._from_start(plan, player, player, "best response")

    def minimax(self, player: int) -> Values:
        return self._iteration.solve(
            self._player_model(player), self._contest(player), "minimax value", choices=False
        )[0]

    def minimax_strategies(self, player: int, later: Floats) -> tuple[Floats, Floats]:
        states, model, task = self.game.state_count, self._player_model(player), self._contest(player)
        tables, scratch = new_tables(task, states), new_scratch(task)
        own, others = (np.empty((len(later), states, count)) for count in scratch.payoff.shape)
        for layer, values in enumerate(later):
            tables.value[0] = values
            filled = tables._replace(maximiser=own[layer], minimiser=others[layer])
            sweep(model, task, filled, Span(1, 1, 0, states, frozen=True), scratch)
        return own, others

    def largest_gain(self, plan: Ints, player: int, followed: Values, punished: Values) -> Estimate:
        return largest_gain(self.game, self._player_model(player), plan, player, followed, punished)

    def _from_start(self, plan: Ints, player: int, free: int | None, label: str) -> Values:
        game, model = self.game, self._player_model(player)
        task = Task(MAXIMISE, offsets(game, [] if free is None else [free]), planned(game, plan, free))
        if (game.horizon or 1) > 1:
            task = task._replace(states=reachable(game, model, task.own, task.others))
        return self._iteration.solve(model, task, label, values=free is None, choices=False)[0]

    def _together(self, kind: int) -> Task:
        return Task(kind, np.arange(self.game.joint_count, dtype=np.int32), nobody())

    def _contest(self, player: int) -> Task:
        theirs = offsets(self.game, others_of(self.game, player))
        return Task(MINIMAX, offsets(self.game, [player]), listed(self.game, theirs, np.zeros((1, 1, 0))))

    def _player_model(self, player: int) -> Model:
        return self._model(np.eye(self.game.player_count)[player])

    def _model(self, weights: Floats) -> Model:
        key = tuple(weights.tolist())
        model = self._models.pop(key, None)
        while len(self._models) > min(self.game.player_count, SPARE_ROWS // self.game.row_count):
            del self._models[next(iter(self._models))]  # frees a number per row before the next are made
        self._models[key] = model or weighted_model(self.game, weights)
        return self._models[key]
