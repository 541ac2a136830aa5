"""Freezing on a ring too large to enumerate: the cars drive fresh stages without learning or exploring."""

from typing import Any

import numpy as np

from gamespec.road_layout import LargeRing
from gamespec.solvers.learners.driver import Driver
from gamespec.solvers.learners.loop import new_play, play_steps
from gamespec.solvers.learners.match import Match
from gamespec.solvers.learners.randomness import new_stream
from gamespec.solvers.learners.seat_policy import SeatPolicy
from gamespec.solvers.learners.structs import Struct
from gamespec.solvers.learners.world import new_world

_STEPS_A_CALL = 100_000


def try_out(ring: LargeRing, match: Match, stages: int) -> tuple[float, float]:
    """The mean return, and the share of stages that end in a collision. The run itself is not disturbed.

    A run's trials all draw from one seed, which its training never uses.
    """
    seed = np.random.SeedSequence(match.seed, spawn_key=(match.run, 1 + ring.player_count))
    world = new_world(ring, new_stream(seed))
    drivers = [_changed(driver, learns=False, seen=driver.seen.copy()) for driver in match.parts(Driver)]
    policies = [_changed(policy, stream=new_stream(seed)) for policy in match.parts(SeatPolicy)]
    play = new_play(world, [*drivers, *policies])
    while play.step.stage < stages:
        play_steps(play, _STEPS_A_CALL, stages)
    return float(play.earned[0]) / stages, world.traffic[0].collisions / stages


def _changed(part: Struct, **changes: Any) -> Struct:
    return type(part)(**{name: getattr(part, name) for name in type(part).__annotations__} | changes)
