"""What a result has to show, whatever its type: its parts, its charts and its replays."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, runtime_checkable

from gamespec.analysis.auditing import Audit
from gamespec.analysis.comparison import Comparison
from gamespec.analysis.diagnostics import Diagnostics
from gamespec.analysis.evaluation import Evaluation
from gamespec.analysis.learning import Learning
from gamespec.errors import InputError, Problem
from gamespec.game import Game
from gamespec.reports import curve_charts, outcome_charts
from gamespec.reports.chart import Chart
from gamespec.reports.curve_charts import MOST_SEATS
from gamespec.reports.programme import Frozen, replays_of
from gamespec.reports.replays import Replay
from gamespec.results import Result
from gamespec.solvers.exact.solution import Solution


class _Case(Protocol):
    @property
    def learning(self) -> Learning: ...


@runtime_checkable
class _Experiment(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def cases(self) -> Sequence[_Case]: ...


@dataclass(frozen=True, kw_only=True)
class Contents:
    result: Result
    name: str
    solution: Solution | None = None
    learnings: tuple[Learning, ...] = ()
    audit: Audit | None = None
    diagnostics: Diagnostics | None = None

    @property
    def game(self) -> Game | None:
        return self.solution.playbook.game if self.solution else None

    @property
    def charts(self) -> tuple[Chart, ...]:
        """All that need no play."""
        return (*self.curves, *self.punished, *self.learned, *self.seats, *self.region)

    @cached_property
    def curves(self) -> tuple[Chart, ...]:
        result, learnings, team = self.result, self.learnings, self._is_team
        if isinstance(result, Learning):
            return tuple(curve_charts.seat_charts(result, team))
        if not isinstance(result, Comparison):
            games: defaultdict[str, list[Learning]] = defaultdict(list)
            for learning in learnings:
                games[learning.game].append(learning)
            return tuple(
                curve_charts.lineups_chart(f"{game}, for {each[0].players[0].name}", each, 0)
                for game, each in games.items()
            )
        players = result.game.players
        if team:
            titles = {0: "What the team earns"}
        elif result.against_fcl:
            titles = {
                -1: f"What {players[-1]} earns against FCL",
                0: f"What FCL earns meanwhile, as {players[0]}",
            }
        else:
            titles = {seat: f"What {name} earns" for seat, name in enumerate(players[:MOST_SEATS])}
        return tuple(
            curve_charts.lineups_chart(title, learnings, seat, team) for seat, title in titles.items()
        )

    @cached_property
    def punished(self) -> tuple[Chart, ...]:
        return (
            ()
            if isinstance(self.result, _Experiment)
            else tuple(curve_charts.punished_charts(self.learnings))
        )

    @cached_property
    def learned(self) -> tuple[Chart, ...]:
        """FCL's players are alike, as are a team's, so one of them stands for all."""
        if not self.diagnostics:
            return ()
        learners = {reading.player: self.diagnostics.lineup for reading in self.diagnostics.readings}
        learners |= {player.name: player.learner for player in (self.audit.players if self.audit else ())}
        alike = self._is_team or self.diagnostics.lineup.partition(":")[0] in ("fcl", "fcl-planner")
        alike &= len(set(learners.values())) == 1
        shown = dict(list(learners.items())[-1 if alike else -MOST_SEATS :])
        return tuple(curve_charts.learned_charts(self.diagnostics, shown, self._is_team))

    @cached_property
    def seats(self) -> tuple[Chart, ...]:
        if isinstance(self.result, Evaluation):
            return (outcome_charts.evaluation_chart(self.result),)
        if isinstance(self.result, Solution):
            return (outcome_charts.exact_chart(self.result),)
        return (
            (outcome_charts.audit_chart(self.audit, self.solution),) if self.audit and self.solution else ()
        )

    @cached_property
    def region(self) -> tuple[Chart, ...]:
        if not self.solution or len(self.solution.players) != 2 or self._is_team:
            return ()
        return (outcome_charts.region_chart(self.solution, self.learnings, self.audit),)

    @cached_property
    def replays(self) -> tuple[Replay | str, ...]:
        """A sentence stands for one that cannot be made."""
        return tuple(self._replays(self.solution)) if self.solution else ()

    @property
    def timelines(self) -> tuple[Chart, ...]:
        return tuple(each.timeline for each in self.replays if isinstance(each, Replay) and each.timeline)

    @property
    def _is_team(self) -> bool:
        return self.game is not None and self.game.is_team_game

    def _replays(self, solution: Solution) -> Iterator[Replay | str]:
        frozen = Frozen(self.audit.lineup, self.audit.strategies) if self.audit else None
        if isinstance(self.result, Learning) and (training := self.result.training):
            match = training.match(self.result.seed, 0)  # the very same run again
            match.play(training.stages)
            try:
                frozen = Frozen(training.title, match.freeze())
            except InputError as error:
                yield f"The learned play is not replayed: {error.problems[0].message}."
        yield from replays_of(solution, frozen, self.audit)


def contents_of(result: Result | Contents) -> Contents:
    match result:
        case Contents():
            return result
        case Comparison():
            return Contents(
                result=result,
                name=result.game.name,
                solution=result.solution,
                learnings=result.learnings,
                audit=result.audit,
                diagnostics=result.diagnostics,
            )
        case Learning():
            return Contents(result=result, name=result.game, solution=result.solution, learnings=(result,))
        case Audit():
            return Contents(
                result=result,
                name=result.game,
                solution=result.solution,
                audit=result,
                diagnostics=result.diagnostics,
            )
        case Solution():
            return Contents(result=result, name=result.name, solution=result)
        case Diagnostics():
            return Contents(result=result, name=result.game, diagnostics=result)
        case Evaluation():
            return Contents(result=result, name=result.name)
        case _Experiment():
            return Contents(
                result=result, name=result.name, learnings=tuple(c.learning for c in result.cases)
            )
        case Result():
            return Contents(result=result, name=type(result).__name__)
    advice = "Pass what solve, learn, audit, compare or run_experiment returns."
    raise InputError(Problem(f"a {type(result).__name__} is not a result", None, advice))
