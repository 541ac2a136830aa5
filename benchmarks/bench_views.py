"""Cars with local views on a ring too large to enumerate, against a budget of a million steps a second."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import gamespec
from benchmarks.harness import Row, best_time, cores
from gamespec.analysis.seating import prepare_any

HIGHWAY = "{kind: ring, lanes: 5, length: 20, max_speed: 5, cars: 5, collision_reward: -10, horizon: 20}"


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "highway.yaml")).write_text(HIGHWAY)
        ring = gamespec.load_learnable(path)
    for learner in ("pja:d=1", "pja:d=2", "fja:d=2", "pja:d=5", "fja"):
        training = prepare_any(ring, learner)
        with cores(1):
            seconds, found = best_time(lambda training=training: training.run(0, 0))
        assert found.final[0] > 0.95 * ring.road.free_flow_return
        work = f"a million steps of {learner}, 5 cars on 5 x 20 cells, one core"
        yield Row(
            work, "a second", seconds * 1e6 / found.steps[-1], 1.0, 1, f"earns {found.final[0]:.1f} of 90"
        )
