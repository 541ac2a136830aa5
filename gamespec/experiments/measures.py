"""What is measured of a run's frozen agents, beyond its returns. Each measure has one number per player."""

from gamespec.solvers.exact.audit import best_deviation, long_run_returns
from gamespec.solvers.learners.match import Match
from gamespec.solvers.learners.training import Training


def measure(training: Training, match: Match, audit: bool) -> dict[str, list[float]]:
    game, found = training.game, {}
    if audit:
        frozen, seats = match.freeze(), range(game.player_count)
        found["on_path"] = long_run_returns(game, frozen, training.limits).tolist()
        found["best_deviation"] = [
            best_deviation(game, frozen, seat, training.limits).value for seat in seats
        ]
    return found
