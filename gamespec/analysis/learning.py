"""`learn`: one line-up over many seeds, beside the exact values."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gamespec.analysis.seating import Learners, check_seeds, parse_learners, prepare_any
from gamespec.analysis.solving import solve
from gamespec.analysis.statistics import mean_and_interval, mean_and_margin, show_interval
from gamespec.limits import DEFAULT_LIMITS, Limits
from gamespec.loading import GameSource, load_learnable
from gamespec.parallel import Progress, silent
from gamespec.results import Result, Table, finite_or_none, show_number, show_share
from gamespec.road_layout import LargeRing
from gamespec.solvers.exact.solution import Solution
from gamespec.solvers.learners.lineup import seats_outside_punishers
from gamespec.solvers.learners.training import AnyTraining, Run


@dataclass(frozen=True)
class PlayerLearning:
    """One seat's return per stage, over the last tenth of the stages."""

    name: str
    learner: str
    mean_return: float
    ci95: tuple[float, float] | None  # Student's interval over seeds; None with one seed
    by_seed: tuple[float, ...]
    punished: float  # the share of those stages that it spent being punished
    egalitarian: float | None
    minimax: float | None


@dataclass(frozen=True, kw_only=True)
class Learning(Result):
    game: str
    lineup: str
    stages: int
    seed: int
    players: tuple[PlayerLearning, ...]
    notes: tuple[str, ...]
    free_flow: float | None = None  # on a ring too large to solve: an upper bound on any return
    runs: tuple[Run, ...] = field(repr=False, compare=False)
    solution: Solution | None = field(default=None, repr=False, compare=False)
    training: AnyTraining | None = field(default=None, repr=False, compare=False)  # a replay repeats run 0

    def curves(self) -> Iterator[dict[str, Any]]:
        """Tidy learning curves: for each player and bin of stages, the mean over seeds and its interval."""
        mean, margin = mean_and_margin([run.returns for run in self.runs])
        steps = np.mean([run.steps for run in self.runs], axis=0)
        punished = np.mean([run.punished for run in self.runs], axis=0)
        for seat, player in enumerate(self.players):
            for index, stage in enumerate(self.runs[0].stages.tolist()):
                centre, spread = float(mean[index, seat]), float(margin[index, seat])
                yield {
                    "game": self.game,
                    "lineup": self.lineup,
                    "player": player.name,
                    "learner": player.learner,
                    "stage": stage,
                    "steps": float(steps[index]),
                    "mean_return": centre,
                    "ci95_low": finite_or_none(centre - spread),
                    "ci95_high": finite_or_none(centre + spread),
                    "punished": float(punished[index, seat]),
                }

    def tables(self) -> tuple[Table, ...]:
        columns: tuple[str, ...]
        columns = ("player", "learner", "return", "95% interval", "egalitarian", "minimax", "punished")
        rows: tuple[tuple[str, ...], ...] = tuple(
            (
                player.name,
                player.learner,
                show_number(player.mean_return, 4),
                show_interval(player.ci95),
                show_number(player.egalitarian, 4),
                show_number(player.minimax, 4),
                f"{player.punished:.0%}",
            )
            for player in self.players
        )
        if self.free_flow is not None:
            # The cars all earn the same, and may be many.
            columns = (*columns[2:4], "free-flow bound", "share")
            share = show_share(self.players[0].mean_return, self.free_flow)
            rows = ((*rows[0][2:4], show_number(self.free_flow, 4), share),)
        return (Table(f"{self.lineup} in {self.game}", columns, rows, (self.method, *self.notes)),)

    @property
    def method(self) -> str:
        seeds = f"{len(self.runs)} seed{'s' * (len(self.runs) != 1)}"
        return f"Returns are per stage, over the last tenth of {self.stages:,} stages and {seeds}."

    def records(self) -> list[dict[str, Any]]:
        """One row for each player and seed."""
        return [
            {
                "game": self.game,
                "lineup": self.lineup,
                "player": player.name,
                "learner": player.learner,
                "run": run,
                "mean_return": earned,
                "egalitarian": player.egalitarian,
                "minimax": player.minimax,
            }
            for player in self.players
            for run, earned in enumerate(player.by_seed)
        ]

    def to_dict(self) -> dict[str, Any]:
        return {
            "game": self.game,
            "lineup": self.lineup,
            "stages": self.stages,
            "seeds": len(self.runs),
            "seed": self.seed,
            "players": [
                vars(player) | {"ci95": player.ci95 and list(player.ci95), "by_seed": list(player.by_seed)}
                for player in self.players
            ],
            "free_flow": self.free_flow,
            "notes": list(self.notes),
        }


def learn(
    game: GameSource,
    learners: Learners = "fcl",
    *,
    seeds: int = 20,
    stages: int | None = None,
    seed: int = 0,
    limits: Limits = DEFAULT_LIMITS,
    progress: Progress = silent,
) -> Learning:
    """Train one learner in every seat, or one in each, `seeds` times over from the master `seed`.

    A learner is a name with options, such as "q:epsilon=0.1", or your own class. By default the number of
    stages follows from the game's size.
    """
    check_seeds(seeds, seed)
    parse_learners(learners)  # a misspelt name should not wait for a large game to compile
    game = load_learnable(game, limits=limits, progress=progress)
    training = prepare_any(game, learners, stages, limits)
    solution = None if isinstance(game, LargeRing) else solve(game, limits=limits, progress=progress)
    return summarise(training, training.run_seeds(seeds, seed, progress=progress), seed, solution)


def lineup_notes(training: AnyTraining) -> tuple[str, ...]:
    if (outside := seats_outside_punishers(training.entries)) > 1:
        return (f"{outside} seats are outside the punishing team. Its guarantee covers only one.",)
    if isinstance(training.game, LargeRing):
        return (f"There are no exact values: {training.game.reason}.",)
    return ()


def summarise(training: AnyTraining, runs: tuple[Run, ...], seed: int, solution: Solution | None) -> Learning:
    exact = [(player.egalitarian, player.minimax) for player in solution.players] if solution else None
    return Learning(
        game=training.game.name,
        lineup=training.title,
        stages=training.stages,
        seed=int(seed),
        players=summarise_players(training.game.players, training.labels, runs, exact),
        notes=lineup_notes(training),
        free_flow=training.free_flow,
        runs=runs,
        solution=solution,
        training=training,
    )


def summarise_players(
    names: Sequence[str],
    learners: Sequence[str],
    runs: Sequence[Run],
    exact: Sequence[tuple[float, float]] | None,
) -> tuple[PlayerLearning, ...]:
    """`exact` has each player's egalitarian and minimax values."""
    players = []
    for seat, (name, learner) in enumerate(zip(names, learners, strict=True)):
        by_seed = tuple(float(run.final[seat]) for run in runs)
        punished = float(np.mean([run.final_punished[seat] for run in runs]))
        baselines = exact[seat] if exact else (None, None)
        players.append(
            PlayerLearning(name, learner, *mean_and_interval(by_seed), by_seed, punished, *baselines)
        )
    return tuple(players)
