"""Sweeps, repeated until the values are exact.

With a horizon this is backward induction: one layer per step left, up to the horizon or to a fixed point.
Without one, see `stationary`.

Either way, let e be the largest distance between a stored value and the bracket that its strategies give,
rounding included. No stage lasts more than T steps on average, so every value is within e T of the truth,
and the strategies secure it to within e T.
"""

from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise

import numpy as np

from gamespec.array_types import Floats, Ints
from gamespec.errors import ConvergenceError
from gamespec.game import Game
from gamespec.limits import DEFAULT_LIMITS, Limits
from gamespec.parallel import Progress, map_in_threads, silent
from gamespec.solvers.exact.chains import ENDLESS
from gamespec.solvers.exact.model import Model, nobody, offsets, others_of, weighted_model
from gamespec.solvers.exact.stationary import Stationary
from gamespec.solvers.exact.sweep import (
    MAXIMISE,
    MINIMAX,
    PLAN,
    SETTLED,
    Span,
    Task,
    checked,
    new_scratch,
    new_tables,
    sweep,
)
from gamespec.solvers.exact.values import Values, certified, noise, rounding, without_repeats

WORK_PER_CALL = 20_000_000  # outcomes that a kernel may read before it returns to Python
WORK_PER_THREAD = 1_000_000
WIDEST_TIE = 1e-11


@dataclass(frozen=True)
class Iteration:
    game: Game
    limits: Limits = DEFAULT_LIMITS
    progress: Progress = silent

    def solve(
        self, model: Model, task: Task, label: str, *, values: bool = True, choices: bool = True
    ) -> tuple[Values, Ints]:
        """The values of a task, and its choices as [layer, state]. The flags say whose layers to keep."""
        if self.game.horizon is not None:
            return self._induct(model, task, self.game.horizon, label, values, choices)
        if self.game.always_ends:
            return self._induct(model, task, 1, label, False, True)
        run, precision = self._converged(model, task, label), noise(self.duration)
        run.measure_sizes(precision)
        if task.kind == PLAN:
            run.break_ties(min(precision, WIDEST_TIE))
        tables = run.tables
        error = tables.error.max() + rounding(self.game) * run.size.max()
        return self._certified(tables.value, tables.size[0], error, 0.0, label), tables.choice

    @cached_property
    def duration(self) -> float:
        """A bound on the expected steps of a stage, from any state and however it is played."""
        game = self.game
        if game.always_ends:
            return 1.0
        by_discount = 1.0 / (1.0 - game.discount) if game.discount < 1.0 else np.inf
        if game.horizon is not None or by_discount < 1e4:
            return min(by_discount, game.horizon or np.inf)
        if game.discount < 1.0 and not game.can_end:
            return by_discount
        model = weighted_model(game, np.zeros(game.player_count))
        model.row_reward.fill(1.0)
        task = Task(MAXIMISE, offsets(game, others_of(game, None)), nobody())
        tables = self._converged(model, task, "length of a stage", enough=0.01).tables
        longest = tables.value.max()
        residual = tables.error.max() + SETTLED * longest
        if not (tables.value.min() >= 0.0 and residual < 0.5):
            raise ConvergenceError(ENDLESS)
        return min(by_discount, float(longest / (1.0 - residual)))

    def _induct(
        self, model: Model, task: Task, horizon: int, label: str, values: bool, choices: bool
    ) -> tuple[Values, Ints]:
        states = self.game.state_count
        swept = len(task.states) or states
        work = 1 + len(model.next_state) * swept // states
        # Memory is touched only up to the fixed point, so the limit applies only once it is reached.
        layer_bytes = (states + 1) * (8 * values + 4 * choices)
        room = min(horizon, self.limits.table_bytes // layer_bytes) if layer_bytes else horizon
        tables = new_tables(task, states, 1 + max(room * values, 1), 1 + max(room * choices, 1))
        parts = min(1 + work // WORK_PER_THREAD, swept)
        edges = [swept * part // parts for part in range(parts + 1)]
        stride = max(1, WORK_PER_CALL // work) if parts == 1 else 1
        settle = SETTLED if task.kind == MINIMAX else 0.0  # mixed strategies jitter in the last digits

        def run(span: Span) -> tuple[int, float, float]:
            return sweep(model, task, tables, span, new_scratch(task))

        layer, worst = 0, 0.0
        while layer < horizon:
            if layer == room:
                needed = layer_bytes * (room + 1)
                what = f"the {label} still changes after {room:,} steps and needs over {needed - 1:,} bytes"
                self.limits.check("table_bytes", needed, what)
            span = partial(
                Span, layer + 1, min(layer + stride, room), settle=settle, rounding=rounding(self.game)
            )
            done = map_in_threads(run, [span(*part) for part in pairwise(edges)])
            layer, worst = done[0][0], max(worst, *(checked(error, label) for _, _, error in done))
            self.progress(label, layer, horizon)
            if layer >= task.others.layers and not any(change for _, change, _ in done):
                break
        table = tables.value[: layer + 1] if values else tables.value[layer % 2, None]
        choice = without_repeats(tables.choice[1 : layer + 1]) if choices else tables.choice[:0]
        return self._certified(table, tables.size[layer % 2], worst, settle, label), choice

    def _converged(self, model: Model, task: Task, label: str, enough: float = 0.0) -> Stationary:
        run = Stationary(self.game, model, task, label, lambda sweeps: self.progress(label, sweeps, None))
        run.converge(enough)
        return run

    def _certified(self, table: Floats, size: Floats, error: float, settle: float, label: str) -> Values:
        return certified(
            self.game, table, size, error=error, relative=settle, duration=self.duration, label=label
        )
