"""Playing frozen strategies in the real loop, and noting what the teams made of each step."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np

from gamespec.game import Game
from gamespec.limits import Limits
from gamespec.solvers.exact.policies import best_response_to_punishment, policy_values
from gamespec.solvers.exact.values import Values
from gamespec.solvers.learners.lineup import Entry
from gamespec.solvers.learners.match import Match
from gamespec.solvers.learners.protocol import LearnerFactory, Transition
from gamespec.solvers.learners.team import NOBODY, Team
from gamespec.solvers.strategies import SeatStrategy, Strategy, TeamStrategy, layer_at

MOST_STEPS = 5_000  # of one recording
_STAGES_SEARCHED, _STEPS_SEARCHED = 40, 400  # for the most tempting departure
_UNPLANNED_LENGTH = 10**6  # frozen strategies follow no schedule

Phase = Literal["plan", "offence", "punishment"]


class Record(NamedTuple):
    played: Transition
    phase: Phase
    offender: int | None  # who departs at this step, or is being punished
    planned: int | None  # what an offender should have played
    owed: float  # whole stages of punishment after this one
    serving: bool  # whether this stage is a whole one of punishment


def seat_strategies(
    game: Game,
    strategies: Sequence[Strategy],
    limits: Limits,
    guests: dict[int, LearnerFactory] | None = None,
) -> Match:
    """A guest takes its seat from whoever held it, and a team goes on without that seat."""
    entries: dict[int, Entry] = {}
    for strategy in strategies:
        if isinstance(strategy, SeatStrategy):
            entries[strategy.seat] = strategy
        else:
            rest = tuple(seat for seat in strategy.seats if seat not in (guests or ()))
            entries |= dict.fromkeys(rest, replace(strategy, seats=rest))
    entries |= guests or {}
    lineup = [entries[seat] for seat in range(game.player_count)]
    return Match(game, lineup, stages=_UNPLANNED_LENGTH, limits=limits)


def record(match: Match) -> Iterator[Record]:
    """The steps of a match, as they are asked for."""
    teams = match.parts(Team)
    for _ in range(MOST_STEPS):
        offences = [team.offences.copy() for team in teams]
        punisher = next((team for team in teams if team.victim != NOBODY), None)
        if punisher:
            victim, serving = punisher.victim, punisher.serving
            owed = float(punisher.owed[victim]) - serving
            yield Record(match.step(), "punishment", victim, None, owed, serving)
            continue
        found = Record(match.step(), "plan", None, None, 0.0, False)
        for team, before in zip(teams, offences, strict=True):
            for seat in np.flatnonzero(team.offences - before).tolist()[:1]:
                planned, owed = int(team.parts[team.expected, seat]), float(team.owed[seat])
                found = Record(found.played, "offence", seat, planned, owed, False)
        yield found


def scripted_departure(
    game: Game, strategies: Sequence[Strategy], team: TeamStrategy, seat: int, limits: Limits
) -> Match:
    """`seat` departs from the team's plan once, where that tempts most, and then bears its punishment as
    well as anyone could. A rehearsal with the same seed, in which it keeps to the plan, finds the place."""
    script = _Script(game, team, seat, limits)
    rehearsal = script.seated(strategies)
    for played, *_ in islice(record(rehearsal), _STEPS_SEARCHED):
        if played.stage >= _STAGES_SEARCHED:
            break
    script.is_rehearsal = False
    return script.seated(strategies)


class _Script:
    def __init__(self, game: Game, team: TeamStrategy, seat: int, limits: Limits) -> None:
        self._game, self._strategy, self._seat, self._limits = game, team, seat, limits
        self._punished, self._replies = best_response_to_punishment(
            game, team.punishments[seat], seat, limits
        )
        self._kept: dict[int, Values] = {}
        self._best = (-np.inf, (0, 0), 0)  # the gain, the stage and step, the action
        self.is_rehearsal = True

    def seated(self, strategies: Sequence[Strategy]) -> Match:
        self._match = seat_strategies(self._game, strategies, self._limits, {self._seat: lambda _: self})
        rest = [seat for seat in self._strategy.seats if seat != self._seat]
        self._team = next(team for team in self._match.parts(Team) if team.seats.tolist() == rest)
        return self._match

    def act(self, state: int, step: int) -> int:
        team, horizon = self._team, self._game.horizon
        if team.victim != NOBODY:
            return int(self._replies[layer_at(step, horizon, len(self._replies)), state])
        joint = int(team.plans[team.role, layer_at(step, horizon, team.plans.shape[1]), state])
        if self.is_rehearsal:
            self._weigh(state, step, joint)
        elif self._best[1] == (self._match.stage, step) and np.isfinite(self._best[0]):
            return self._best[2]
        return int(team.parts[joint, self._seat])

    def observe(self, transition: Transition) -> None:
        """The team's own counters say all that the script needs."""

    def _weigh(self, state: int, step: int, joint: int) -> None:
        game, role, actions = self._game, self._team.role, list(self._game.split_joint(joint))
        if role not in self._kept:
            self._kept[role] = policy_values(game, self._strategy.plans[role], self._limits)[self._seat]
        kept, planned = self._worth(state, step, joint, self._kept[role]), actions[self._seat]
        for action in range(game.action_counts[self._seat]):
            actions[self._seat] = action
            gain = self._worth(state, step, game.joint_index(actions), self._punished) - kept
            if action != planned and gain > self._best[0] + 1e-9 * game.reward_scale:
                self._best = gain, (self._match.stage, step), action

    def _worth(self, state: int, step: int, joint: int, later: Values) -> float:
        game, row = self._game, state * self._game.joint_count + joint
        outcomes, last = slice(*game.row_start[row : row + 2]), len(later.table) - 1
        values = later.table[min(game.horizon - step - 1, last) if game.horizon else last]
        worth = game.reward[outcomes, self._seat] + game.discount * values[game.next_state[outcomes]]
        return float(game.probability[outcomes] @ worth)
