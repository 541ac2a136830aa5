"""Exact long-run returns of frozen agents, and the best that a deviator can do against them.

`strategies` fill every seat between them, as `Match.freeze` returns them. A long-run return is the limit of
the expected mean return per stage, from the first stage of the rotation with nothing owed.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from gamespec.array_types import Floats
from gamespec.game import Game
from gamespec.limits import DEFAULT_LIMITS, Limits
from gamespec.solvers.exact.audit_process import Outcome, Process
from gamespec.solvers.exact.audit_rules import Rules
from gamespec.solvers.exact.audit_stage import Stages
from gamespec.solvers.strategies import Strategy


@dataclass(frozen=True, eq=False)
class BestDeviation:
    process: Process
    outcome: Outcome

    @property
    def value(self) -> float:
        return float(self.outcome.gains[0, 0])


def long_run_returns(game: Game, strategies: Sequence[Strategy], limits: Limits = DEFAULT_LIMITS) -> Floats:
    """[player], with every punishment that the agents bring on one another."""
    process = Process(Stages(Rules(game, strategies), limits))
    return process.evaluate(process.obedient).gains[:, 0]


def greedy_returns(game: Game, strategies: Sequence[Strategy], limits: Limits = DEFAULT_LIMITS) -> Floats:
    """[player], if the teams kept to their plans whatever the other seats did."""
    rules = Rules(game, strategies)
    return Stages(rules, limits).quiet_returns(rules.first)


def punished_return(
    game: Game, strategies: Sequence[Strategy], seat: int, limits: Limits = DEFAULT_LIMITS
) -> float | None:
    """The most that a seat can get in a stage of its punishment, or None if nobody would punish it."""
    rules = Rules(game, strategies, seat)
    situation = rules.punishing(seat)
    return None if situation is None else float(Stages(rules, limits).quiet_returns(situation)[0])


def best_deviation(
    game: Game, strategies: Sequence[Strategy], seat: int, limits: Limits = DEFAULT_LIMITS
) -> BestDeviation:
    """The best of all ways to play `seat`, which leaves its team, while the others keep to their rules."""
    process = Process(Stages(Rules(game, strategies, seat), limits))
    return BestDeviation(process, process.optimise())
