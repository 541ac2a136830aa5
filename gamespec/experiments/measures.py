"""What is measured of a run's frozen agents, beyond its returns. Each measure has one number per player."""

from gamespec.analysis.view_measures import measure_driving
from gamespec.road_layout import road_of
from gamespec.solvers.exact.audit import best_deviation, long_run_returns
from gamespec.solvers.learners.lineup import seats_outside_punishers
from gamespec.solvers.learners.match import Match
from gamespec.solvers.learners.training import AnyTraining, Training


def measure(training: AnyTraining, match: Match, audit: bool) -> dict[str, list[float]]:
    found: dict[str, list[float]] = {}
    seats = range(training.game.player_count)
    if road_of(training.game) and not seats_outside_punishers(training.entries):
        driving = measure_driving(training, match)._asdict()
        found |= {name: [value for _ in seats] for name, value in driving.items()}
    if audit:
        assert isinstance(training, Training)
        game, frozen = training.game, match.freeze()
        found["on_path"] = long_run_returns(game, frozen, training.limits).tolist()
        found["best_deviation"] = [
            best_deviation(game, frozen, seat, training.limits).value for seat in seats
        ]
    return found
