"""Tiny jobs that between them call every kernel. The first run after an install does them all.

Each job imports what it needs itself, so that a worker loads only its own share.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

import gamespec.first_run
from gamespec.game import Game
from gamespec.library import starter
from gamespec.loading import loads


def work(index: int, count: int) -> None:
    """Do one of `count` workers' shares."""
    gamespec.first_run.is_worker = True
    for share in SHARES[index::count]:
        for job in share:
            with suppress(Exception):  # whoever needs that kernel will compile it, and see the error
                job()


def _four_rooms() -> Game:
    """A game with chance, whose symmetry takes a search: each room has a mirror image, and a twin."""
    room = np.array([[[3, 2], [0, 4]], [[5, 0], [1, 1]]])
    mirrored = room.transpose(1, 0, 2)[..., ::-1]
    return Game.from_arrays(np.full((4, 2, 2, 5), 0.2), [room, mirrored] * 2, start=[0.25] * 4)


def _check_symmetry() -> None:
    from gamespec.symmetry.search import classify

    classify(_four_rooms())


def _learn() -> None:
    from gamespec.relabelling import Relabelling
    from gamespec.solvers.learners.match import Match
    from gamespec.solvers.learners.options import parse_learner

    mirror = Relabelling((1, 0), np.array([1, 0, 3, 2], np.int32), ((0, 1), (0, 1)))
    Match(_four_rooms(), [parse_learner("fcl")] * 2, stages=1, cycle=mirror).beliefs()


def _solve() -> None:
    from gamespec.solvers.exact.policies import occupancy
    from gamespec.solvers.exact.solver import solve_game

    game = _four_rooms()
    occupancy(game, solve_game(game, None).plans[0])
    solve_game(replace(game, horizon=2), None)


def _compile_each_kind() -> None:
    from gamespec.key_table import KeyTable
    from gamespec.kinds import KINDS

    for kind in KINDS:
        loads(starter(kind))
    KeyTable().number(np.zeros(1, dtype=np.int64), np.zeros(1, dtype=np.int32))  # for games with large keys


def _observe() -> None:
    from gamespec.views import view_tables

    one_car = np.zeros((1, 1), dtype=np.int32)
    view_tables(one_car, one_car, one_car, length=1, distance=0)


def _drive() -> None:
    from gamespec.solvers.learners.match import Match
    from gamespec.solvers.learners.options import parse_learner
    from gamespec.solvers.learners.row_table import grow

    ring = loads(starter("ring"))
    car = Match(ring, [parse_learner("pja")] * ring.player_count, stages=1).cars[0]
    car.greedy_actions()
    grow(car.driver.views, 1, 1)


# Two shares that take about as long as each other, and have few kernels in common.
SHARES: tuple[tuple[Callable[[], None], ...], ...] = (
    (_learn, _drive, _observe),
    (_compile_each_kind, _check_symmetry, _solve),
)
