"""Cars with local views on a ring too large to enumerate, against a budget of a million steps a second."""

import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path

import gamespec
from benchmarks.harness import Row, best_time, cores
from gamespec.analysis.seating import prepare_any

HIGHWAY = "{kind: ring, lanes: 5, length: 20, max_speed: 5, cars: 5, collision_reward: -10, horizon: 20}"


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "highway.yaml")).write_text(HIGHWAY)
        ring = gamespec.load_learnable(path)
    for learner, count in product(("pja:d=2", "fja:d=2", "pja:d=5", "fja"), (1, 2)):
        training = prepare_any(ring, learner)
        with cores(count):
            seconds, runs = best_time(partial(training.run_seeds, count))
        found, steps = runs[0], sum(each.steps[-1] for each in runs)
        assert found.final[0] > 0.95 * ring.road.free_flow_return
        work = f"a million steps of {learner}, 5 cars on 5 x 20, {'one core' if count == 1 else 'two cores'}"
        yield Row(work, "a second", seconds * 1e6 / steps, 1.0, 1, f"earns {found.final[0]:.1f} of 90")
