"""Values without a horizon: sweeps in place, until one changes nothing.

Between sweeps, the values of the current strategies are solved for directly. For one decision maker that is
policy iteration. For a minimax it is Newton's method, which can cycle, so its steps are halved while they do
not help. If that is not enough they alternate with exact best responses to the current punishment (Hoffman
and Karp), which converge from above.
"""

from collections.abc import Callable
from itertools import count

import numpy as np

from gamespec.array_types import Floats
from gamespec.errors import ConvergenceError
from gamespec.game import Game
from gamespec.solvers.exact.chains import Chain, build_chain, solve_chain
from gamespec.solvers.exact.model import Model, Policy, listed, planned
from gamespec.solvers.exact.sweep import (
    EVEN,
    MAXIMISE,
    MINIMAX,
    ODD,
    PLAN,
    SETTLED,
    VALUE,
    Span,
    Task,
    checked,
    new_scratch,
    new_tables,
    sweep,
)

PATIENCE = 16  # sweeps without progress before safer steps are taken
SAFE_STEPS = 4
MOST_LENIENCE = 12


class Stationary:
    """One task on its way to convergence. `report` is told of each sweep."""

    def __init__(
        self, game: Game, model: Model, task: Task, label: str, report: Callable[[int], None]
    ) -> None:
        self.game, self.model, self.task, self.label, self.report = game, model, task, label, report
        self.tables = new_tables(task, game.state_count, strategies=task.kind == MINIMAX)
        self.value, self.size = self.tables.value[0, :-1], self.tables.size[0, :-1]
        self.most_stalls = 500 + 2 * game.state_count  # news may have to cross the states one by one
        self._scratch = new_scratch(task)
        self._ceiling = np.full(game.state_count, np.inf)
        self._circulates = len(model.next_state) > 1.5 * game.row_count  # a guess, until a chain is solved

    def converge(self, enough: float = 0.0) -> None:
        """Sweep until only rounding is left, or until no residual is larger than `enough`."""
        task = self.task._replace(kind=MAXIMISE) if self.task.kind == PLAN else self.task
        model = self.model._replace(weights=np.empty(0))  # spares reading the players' own rewards
        previous, least, stalled, lenience = np.inf, np.inf, 0, 0
        for sweeps in count(1):
            largest = float(np.abs(self.value, out=self.size).max())
            if stalled >= PATIENCE:  # where the rewards cancel, rounding follows their size, not the values'
                largest = max(largest, float(self._chain(self.model).reward_size.max()))
            # A floor under the sizes lets values that tend to 0 converge.
            settle, floor = SETTLED * 2**lenience, largest * min(1e-9 * 1e3**lenience, 1.0)
            # Updating in place carries news far, but where play circulates it misleads the choices.
            frozen = self._circulates and task.kind != MINIMAX and not stalled and previous > 1e-7 * largest
            span = Span(
                sweeps, sweeps, 0, len(self.value), sweeps % 2 == 1 and not frozen, frozen, settle, floor
            )
            _, change, residual = sweep(model, task, self.tables, span, self._scratch)
            change = checked(residual if frozen else change, self.label)
            if change <= (SETTLED * self.size.min() if frozen else 0.0):
                return
            if change <= enough:  # a sweep that keeps the values measures their residuals
                sweep(model, task, self.tables, span._replace(frozen=True), self._scratch)
                return
            self.report(sweeps)
            stalled = 0 if change < 0.9 * least else stalled + 1
            if stalled > self.most_stalls:
                raise ConvergenceError(f"the {self.label} did not converge in {sweeps:,} sweeps")
            if stalled and change < 1e-12 * largest:  # rounding allows no better
                lenience = min(lenience + 1, MOST_LENIENCE)
            elif frozen or sweeps > 2 or change > 0.1 * previous:
                better = self._leap(model, change / max(largest, 100 * change), stalled, sweeps)
                moved = np.abs(better - self.value) > settle * (self.size + floor)
                np.copyto(self.value, better, where=moved)
                self.tables.changed[:-1] |= moved * np.uint8(VALUE & (ODD if sweeps % 2 else EVEN))
            if frozen:
                self.tables.changed[:-1] = VALUE
            previous, least = change, min(least, change)

    def measure_sizes(self, precision: float) -> None:
        """Raise each size to the rewards met from there on, and to what the residuals met can add."""
        chain = self._chain(self.model)
        sources = chain.reward_size + self.tables.error / precision
        np.maximum(self.size, solve_chain(chain, sources, np.abs(self.value), 0.05).values, out=self.size)

    def break_ties(self, tie: float) -> None:
        """Apply the tie rule to converged values: policy iteration on the steps, among the best choices."""
        states, task = len(self.value), self.task._replace(tie=tie)
        steps, known = self.tables.steps[0, :-1], np.full(states, np.inf)
        for sweeps in range(1, self.most_stalls):
            exact = solve_chain(self._chain(self.model), np.ones(states), steps, 1e-14).values
            if not (exact < known * (1.0 - 1e-9)).any():
                return
            steps[:] = known = exact
            before = self.tables.choice.copy()
            span = Span(sweeps, sweeps, 0, states, sweeps % 2 == 1, frozen=True)
            sweep(self.model, task, self.tables, span, self._scratch)
            if np.array_equal(before, self.tables.choice):
                return
        raise ConvergenceError(f"the ties in the {self.label} did not settle")

    def _leap(self, model: Model, reduction: float, stalled: int, sweeps: int) -> Floats:
        """Values nearer the answer than another sweep would bring."""
        contested = self.task.kind == MINIMAX
        if contested and stalled % (PATIENCE + SAFE_STEPS) >= PATIENCE:
            task = Task(MAXIMISE, self.task.own, self._punishment())
            response = Stationary(self.game, model, task, self.label, lambda _: self.report(sweeps))
            response.value[:] = self.value
            response.converge()
            np.minimum(self._ceiling, response.value, out=self._ceiling)
            return self._ceiling
        chain = self._chain(model)
        fully = stalled >= PATIENCE or reduction < 1e-6  # so near the end, the strategies seldom change again
        better, slow = solve_chain(chain, chain.reward, self.value, 0.0 if fully else reduction)
        self._circulates = slow or (self._circulates and sweeps > 2)
        return np.minimum(self._ceiling, 0.5 * (self.value + better)) if contested and stalled else better

    def _punishment(self) -> Policy:
        return listed(self.game, self.task.others.joints[0, 0], self.tables.minimiser[None])

    def _chain(self, model: Model) -> Chain:
        """The chain of the strategies that the last sweep chose."""
        game, task, tables = self.game, self.task, self.tables
        if task.kind == MINIMAX:
            return build_chain(model, listed(game, task.own, tables.maximiser[None]), self._punishment())
        return build_chain(model, planned(game, task.own[tables.choice]), task.others)
