"""`compare`, the main job: verify, solve, train, audit, and say what it all comes to."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Any

from gamespec.analysis.auditing import Audit, Auditor
from gamespec.analysis.conclusion import conclude
from gamespec.analysis.diagnostics import Diagnostics
from gamespec.analysis.learning import Learning, PlayerLearning, summarise
from gamespec.analysis.seating import check_seeds, prepare_training
from gamespec.analysis.solving import solve
from gamespec.analysis.statistics import mean_and_interval, show_interval
from gamespec.analysis.verification import Verification, verify
from gamespec.game import Game
from gamespec.limits import DEFAULT_LIMITS, Limits
from gamespec.loading import GameSource, as_game
from gamespec.parallel import Progress, silent
from gamespec.results import Result, Table, show_number
from gamespec.solvers.exact.solution import Solution
from gamespec.solvers.strategies import Strategy

SELFISH = ("q", "pg")


@dataclass(frozen=True, kw_only=True)
class Comparison(Result):
    """`audit` and `diagnostics` belong to the first of `learnings`, and to the very same runs."""

    game: Game
    verification: Verification = field(repr=False)
    solution: Solution = field(repr=False)
    learnings: tuple[Learning, ...] = field(repr=False)
    audit: Audit = field(repr=False)
    diagnostics: Diagnostics = field(repr=False)
    conclusion: tuple[str, ...]

    @property
    def verdict(self) -> str:
        return self.verification.verdict

    @property
    def against_fcl(self) -> bool:
        """Whether each learner took the last seat against a team of FCL, rather than every seat."""
        return self.learnings[0].lineup == "fcl"

    @property
    def results(self) -> tuple[PlayerLearning, ...]:
        """The seats that are compared."""
        return tuple(player for learning in self.learnings for player in learning.players[self._seats])

    @property
    def strategies(self) -> tuple[Strategy, ...]:
        """The frozen agents of the first line-up's first run."""
        return self.audit.strategies

    def tables(self) -> tuple[Table, ...]:
        learned = self.diagnostics.tables()[:1] if self.against_fcl else ()
        warnings = tuple(map(str, self.verification.warnings))
        return (
            self._exact_table(),
            *([Table("Warnings", notes=warnings)] if warnings else ()),
            self.returns_table(),
            *learned,
            Table("Conclusion", notes=self.conclusion),
        )

    def records(self) -> list[dict[str, Any]]:
        """One row for each line-up, player and seed."""
        return [record for learning in self.learnings for record in learning.records()]

    def to_dict(self) -> dict[str, Any]:
        exact, first = self.solution.to_dict(), self.learnings[0]
        lineups = [learning.to_dict() for learning in self.learnings]
        return {
            "game": self.game.name,
            "verdict": self.verdict,
            "reason": self.verification.reason,
            **{key: exact[key] for key in ("states", "welfare", "error_bound", "players")},
            "stages": first.stages,
            "seeds": len(first.runs),
            "seed": first.seed,
            "against_fcl": self.against_fcl,
            "results": [player for each in lineups for player in each["players"][self._seats]],
            "lineups": lineups,
            "audit": self.audit.to_dict(),
            "diagnostics": self.diagnostics.to_dict(),
            "warnings": list(map(str, self.verification.warnings)),
            "conclusion": " ".join(self.conclusion),
        }

    @property
    def _seats(self) -> slice:
        return slice(-1, None) if self.against_fcl or self.game.is_team_game else slice(None)

    def _exact_table(self) -> Table:
        (table,), game = self.solution.tables(), self.game
        players: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)
        for name, *values in table.rows:
            players[tuple(values)].append(name)
        size = f"{game.state_count:,} state{'s' * (game.state_count > 1)}"
        rows = tuple((", ".join(names), *values) for values, names in players.items())
        return Table(
            f"{game.name} is {self.verdict}, with {size}. Exact values per stage:", table.columns, rows
        )

    def returns_table(self) -> Table:
        rows = [
            {
                "learner": player.learner,
                "player": player.name,
                "return": show_number(player.mean_return, 4),
                "95% interval": show_interval(player.ci95),
                "egalitarian": show_number(player.egalitarian, 4),
                "punished": f"{player.punished:.0%}",
            }
            for player in self.results
        ]
        title, hidden = "With the same learner in every seat", {"punished"}
        if self.against_fcl:
            title, hidden = f"What {self.game.players[-1]} earns against FCL", {"player"}
            mean, interval = mean_and_interval(self.audit.players[-1].best_deviation_by_seed)
            best = {"return": show_number(mean, 4), "95% interval": show_interval(interval)}
            rows.append(rows[0] | best | {"learner": "best possible (audit)", "punished": "-"})
        elif self.game.is_team_game:
            hidden.add("player")
        columns = tuple(key for key in rows[0] if key not in hidden)
        cells = tuple(tuple(row[key] for key in columns) for row in rows)
        return Table(title, columns, cells, (self.learnings[0].method,))


def compare(
    game: GameSource,
    *,
    seeds: int = 20,
    stages: int | None = None,
    seed: int = 0,
    limits: Limits = DEFAULT_LIMITS,
    progress: Progress = silent,
) -> Comparison:
    """Set what FCL, Q-learning and policy gradient earn against FCL beside the exact values, and audit FCL.

    A team game gets Friend-Q in FCL's place. Players who cannot take turns get only the selfish learners.
    """
    check_seeds(seeds, seed)
    game = as_game(game, limits, progress)
    game = replace(game, expect=None) if game.expect else game  # checking it would solve the game twice
    verification = verify(game, limits=limits, progress=progress)
    first, *rest = (prepare_training(game, lineup, stages, limits) for lineup in _lineups(verification))
    solution = solve(game, limits=limits, progress=progress)
    audit, runs = Auditor(first, solution, diagnose=True).train(seeds, seed, progress)
    learnings = [summarise(first, runs, seed, solution)]
    for training in rest:
        learnings.append(
            summarise(training, training.run_seeds(seeds, seed, progress=progress), seed, solution)
        )
    assert audit.diagnostics is not None
    return Comparison(
        game=game,
        verification=verification,
        solution=solution,
        learnings=tuple(learnings),
        audit=replace(audit, diagnostics=None),
        diagnostics=audit.diagnostics,
        conclusion=conclude(verification, solution, learnings, audit, audit.diagnostics),
    )


def _lineups(verification: Verification) -> list[list[str]]:
    game, alone = verification.game, [[learner] for learner in SELFISH]
    if game.is_team_game:
        return [["friend-q"], *alone]
    if verification.cycle is None:
        return alone
    return [["fcl"] * (game.player_count - 1) + [learner] for learner in ("fcl", *SELFISH)]
