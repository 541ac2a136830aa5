"""Sweeps, repeated until the values are exact.

With a horizon: backward induction, one layer per step left, up to the horizon or to a fixed point.

Without one: sweeps in place until one changes nothing. When they make slow progress, the values of the
current strategies are solved for directly. For one decision maker that is policy iteration, and for a
minimax it is Newton's method, which can cycle. So its steps are halved while they do not help, and are then
interspersed with exact best responses to the current punishment (Hoffman and Karp), which converge from above.

Either way, let e be the largest distance between a stored value and the bracket that its strategies give,
rounding included. No stage lasts more than T steps on average, so every value is within e T of the truth,
and the strategies secure it to within e T.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import count, pairwise

import numpy as np

from gamespec.array_types import Floats, Ints
from gamespec.errors import ConvergenceError
from gamespec.game import Game
from gamespec.limits import DEFAULT_LIMITS, Limits
from gamespec.parallel import Progress, map_in_threads, silent
from gamespec.solvers.exact.chains import ENDLESS, Chain, build_chain, solve_chain
from gamespec.solvers.exact.model import Model, listed, nobody, offsets, others_of, planned, weighted_model
from gamespec.solvers.exact.sweep import MAXIMISE, MINIMAX, PLAN, Span, Tables, Task, new_scratch, sweep
from gamespec.solvers.exact.values import EPSILON, Values, certified, noise, without_repeats

SETTLED = 16 * EPSILON
WORK_PER_CALL = 20_000_000  # outcomes that a kernel may read before it returns to Python
WORK_PER_THREAD = 1_000_000
PATIENCE = 16  # sweeps without progress before a safer step is taken
SAFE_STEPS = 4


@dataclass(frozen=True)
class Iteration:
    game: Game
    limits: Limits = DEFAULT_LIMITS
    progress: Progress = silent

    def solve(self, model: Model, task: Task, label: str) -> tuple[Values, Ints]:
        """The values of a task, and its choices as [layer, state] (none for MINIMAX)."""
        if self.game.horizon is not None:
            return self._induct(model, task, self.game.horizon, label)
        plain = task._replace(kind=MAXIMISE) if task.kind == PLAN else task
        tables = self.new_tables(plain, 1, strategies=task.kind == MINIMAX)
        self._converge(model, plain, tables, label)
        # What each state's residual can do to the states before it counts towards their noise.
        chain, size, precision = self._chain(model, plain, tables), tables.size[0, :-1], noise(self.duration)
        sources = chain.reward_size + tables.error / precision
        np.maximum(size, solve_chain(chain, sources, np.abs(tables.value[0, :-1]), 0.05).values, out=size)
        if task.kind == PLAN:
            self._fewest_steps(model, task._replace(tie=min(precision, 1e-11)), tables)
        return self._certified(tables.value, tables.size[0], tables.error.max(), 0.0, label), tables.choice

    @cached_property
    def duration(self) -> float:
        """A bound on the expected steps of a stage, from any state and however it is played."""
        game = self.game
        by_discount = 1.0 / (1.0 - game.discount) if game.discount < 1.0 else np.inf
        if game.horizon is not None or by_discount < 1e4:
            return min(by_discount, game.horizon or np.inf)
        model = weighted_model(game, np.zeros(game.player_count))
        model.row_reward.fill(1.0)
        task = Task(MAXIMISE, offsets(game, others_of(game, None)), nobody())
        tables = self.new_tables(task, 1)
        self._converge(model, task, tables, "length of a stage")
        longest = tables.value.max()
        residual = tables.error.max() + SETTLED * longest
        if not (tables.value.min() >= 0.0 and residual < 0.5):
            raise ConvergenceError(ENDLESS)
        return float(longest / (1.0 - residual))

    def new_tables(self, task: Task, layers: int, strategies: bool = False) -> Tables:
        states, rolling = self.game.state_count, min(layers, 2)
        kept = states if strategies else 0
        return Tables(
            value=np.zeros((layers, states + 1)),
            size=np.zeros((rolling, states + 1)),
            steps=np.zeros((rolling, states + 1 if task.kind != MINIMAX else 0)),
            choice=np.zeros((layers, states if task.kind != MINIMAX else 0), dtype=np.int32),
            maximiser=np.empty((kept, len(task.own))),
            minimiser=np.empty((kept, task.others.joints.shape[2])),
            error=np.zeros(states),
            changed=np.zeros(states + 1, dtype=np.uint8),
        )

    def _induct(self, model: Model, task: Task, horizon: int, label: str) -> tuple[Values, Ints]:
        states, work = self.game.state_count, len(model.next_state)
        # Memory is touched only up to the fixed point, so the limit applies only once it is reached.
        layer_bytes = (states + 1) * (8 if task.kind == MINIMAX else 12)
        room = min(horizon, self.limits.table_bytes // layer_bytes)
        tables = self.new_tables(task, room + 1)
        edges = np.linspace(0, states, min(1 + work // WORK_PER_THREAD, states) + 1).astype(int).tolist()
        stride = max(1, WORK_PER_CALL // work) if len(edges) == 2 else 1
        settle = SETTLED if task.kind == MINIMAX else 0.0  # mixed strategies jitter in the last digits

        def run(span: Span) -> tuple[int, float, float]:
            return sweep(model, task, tables, span, new_scratch(task))

        layer, worst = 0, 0.0
        while layer < horizon:
            if layer == room:
                needed = layer_bytes * (room + 1)
                what = f"the {label} still changes after {room:,} steps and needs over {needed - 1:,} bytes"
                self.limits.check("table_bytes", needed, what)
            span = partial(Span, layer + 1, min(layer + stride, room), settle=settle)
            done = map_in_threads(run, [span(*part) for part in pairwise(edges)])
            layer, errors = done[0][0], [error for _, _, error in done]
            worst = max(worst, *map(partial(_finite, label), errors))
            self.progress(label, layer, horizon)
            if layer >= task.others.layers and not any(change for _, change, _ in done):
                break
        values = self._certified(tables.value[: layer + 1], tables.size[layer % 2], worst, settle, label)
        return values, without_repeats(tables.choice[1 : layer + 1])

    def _converge(self, model: Model, task: Task, tables: Tables, label: str) -> None:
        """Iterate in place, from the values in `tables`, until a sweep changes nothing."""
        states, scratch = self.game.state_count, new_scratch(task)
        value, size = tables.value[0, :-1], tables.size[0, :-1]
        previous, least, stalled, lenience = np.inf, np.inf, 0, 0
        ceiling, circulates = np.full(states, np.inf), len(model.next_state) > 1.5 * len(model.row_reward)
        model = model._replace(weights=np.empty(0))  # sizes can do without the players' own rewards here
        for sweeps in count(1):
            # A floor under the sizes lets values that tend to 0 converge.
            largest = float(np.abs(value, out=size).max())
            settle, floor = SETTLED * 2**lenience, largest * min(1e-9 * 1e3**lenience, 1.0)
            # Updating in place carries news far, but where play circulates it misleads the choices.
            frozen = circulates and task.kind != MINIMAX and not stalled and previous > 1e-7 * largest
            span = Span(sweeps, sweeps, 0, states, sweeps % 2 == 1, frozen, settle, floor)
            _, change, residual = sweep(model, task, tables, span, scratch)
            if frozen:
                change = residual
                tables.changed[:-1] = 3
                if change <= SETTLED * size.min():
                    return
            elif change == 0.0:
                return
            _finite(label, change)
            self.progress(label, sweeps, None)
            stalled = 0 if change < 0.9 * least else stalled + 1
            if stalled > 500 + 2 * states:
                raise ConvergenceError(f"the {label} did not converge in {sweeps:,} sweeps")
            if stalled and change < 1e-12 * largest:  # rounding allows no better
                lenience = min(lenience + 1, 12)
            elif frozen or sweeps > 2 or change > 0.1 * previous:
                if task.kind == MINIMAX and stalled % (PATIENCE + SAFE_STEPS) >= PATIENCE:
                    better = ceiling = np.minimum(ceiling, self._response_values(model, task, tables, label))
                else:
                    chain = self._chain(model, task, tables)
                    reduction = change / max(largest, 100 * change) if stalled < PATIENCE else 0.0
                    better, slow = solve_chain(chain, chain.reward, value, reduction)
                    circulates = slow or (circulates and sweeps > 2)
                    if task.kind == MINIMAX and stalled:
                        better = np.minimum(ceiling, 0.5 * (value + better))
                moved = np.abs(better - value) > settle * (size + floor)
                np.copyto(value, better, where=moved)
                tables.changed[:-1] |= moved * np.uint8(1 << sweeps % 2)
            previous, least = change, min(least, change)

    def _response_values(self, model: Model, task: Task, tables: Tables, label: str) -> Floats:
        """The most that the maximiser can get against the current punishment."""
        response = Task(
            MAXIMISE, task.own, listed(self.game, task.others.joints[0, 0], tables.minimiser[None])
        )
        inner = self.new_tables(response, 1)
        inner.value[:] = tables.value
        replace(self, progress=silent)._converge(model, response, inner, label)
        return inner.value[0, :-1]

    def _chain(self, model: Model, task: Task, tables: Tables) -> Chain:
        """The chain of the strategies that the last sweep chose."""
        if task.kind != MINIMAX:
            return build_chain(model, planned(self.game, task.own[tables.choice]), task.others)
        own = listed(self.game, task.own, tables.maximiser[None])
        return build_chain(model, own, listed(self.game, task.others.joints[0, 0], tables.minimiser[None]))

    def _fewest_steps(self, model: Model, task: Task, tables: Tables) -> None:
        """Apply the tie rule to converged values: policy iteration on the steps, among the best choices."""
        states, scratch = self.game.state_count, new_scratch(task)
        steps, ones = tables.steps[0, :-1], np.ones(states)
        known = np.full(states, np.inf)
        for sweeps in count(1):
            exact = solve_chain(self._chain(model, task, tables), ones, steps, 1e-14).values
            if not (exact < known * (1.0 - 1e-9)).any() or sweeps > 500 + 2 * states:
                return
            steps[:] = known = exact
            before = tables.choice.copy()
            span = Span(sweeps, sweeps, 0, states, sweeps % 2 == 1, frozen=True)
            sweep(model, task, tables, span, scratch)
            if np.array_equal(before, tables.choice):
                return

    def _certified(self, table: Floats, size: Floats, error: float, settle: float, label: str) -> Values:
        return certified(
            self.game, table, size, error=error, relative=settle, duration=self.duration, label=label
        )


def _finite(label: str, number: float) -> float:
    if not np.isfinite(number):
        raise ConvergenceError(f"the {label} overflows, or has a matrix game that could not be certified")
    return number
