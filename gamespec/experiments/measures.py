"""What is measured of a run's frozen agents, beyond its returns. Each measure has one number per player."""

from collections.abc import Callable

from gamespec.analysis.view_sweep import Recorder
from gamespec.road_layout import road_of
from gamespec.solvers.exact.audit import best_deviation, long_run_returns
from gamespec.solvers.learners.lineup import seats_outside_punishers
from gamespec.solvers.learners.match import Match
from gamespec.solvers.learners.training import AnyTraining, Run, Training


def run_and_measure(
    training: AnyTraining, seed: int, run: int, audit: bool, check: Callable[[], None]
) -> tuple[Run, dict[str, list[float]]]:
    found: dict[str, list[float]] = {}
    drives = road_of(training.game) and not seats_outside_punishers(training.entries)
    recorder = Recorder(training) if drives else None

    def watch(match: Match) -> None:
        if recorder:
            recorder(match)
        if audit and match.stage == training.stages:
            assert isinstance(training, Training)
            found.update(_audit(training, match))

    record = training.run(seed, run, watch, recorder.checkpoints if recorder else (), lambda _: check())
    shared = recorder.outcome(run)._asdict() if recorder else {}
    return record, {name: [value] * training.game.player_count for name, value in shared.items()} | found


def _audit(training: Training, match: Match) -> dict[str, list[float]]:
    game, frozen, limits = training.game, match.freeze(), training.limits
    return {
        "on_path": long_run_returns(game, frozen, limits).tolist(),
        "best_deviation": [
            best_deviation(game, frozen, seat, limits).value for seat in range(game.player_count)
        ],
    }
