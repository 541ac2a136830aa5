"""Steps a second through PettingZoo's parallel interface, against its own rock-paper-scissors."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from pettingzoo.classic import rps_v2

import gamespec
from benchmarks.harness import Row, best_time, cores

STEPS = 30_000
ROUNDS = 15  # in an episode of PettingZoo's game


def play(env: Any, script: list[dict[str, int]]) -> float:
    """The first agent's total reward. Resets are part of the work."""
    first, total = env.possible_agents[0], 0.0
    env.reset(seed=0)
    for actions in script:
        total += env.step(actions)[1][first]
        if not env.agents:
            env.reset()
    return total


def timed(env: Any) -> tuple[float, float]:
    agents = env.possible_agents
    draws = np.random.default_rng(0).integers(
        [env.action_space(a).n for a in agents], size=(STEPS, len(agents))
    )
    return best_time(partial(play, env, [dict(zip(agents, row, strict=True)) for row in draws.tolist()]))


def run() -> Iterator[Row]:
    payoffs = gamespec.load("rps").reward.reshape(1, 3, 3, 2)
    repeated = gamespec.Game.from_arrays(np.ones((1, 3, 3, 1)), payoffs, horizon=ROUNDS)
    cases = {
        f"rock-paper-scissors, {ROUNDS} rounds": gamespec.parallel_env(repeated),
        "rock-paper-scissors, a reset at every step": gamespec.parallel_env("rps"),
        "a grid, features": gamespec.parallel_env("turkey", observation="features"),
        "a ring, three local views": gamespec.parallel_env("ring-small", observation="view", distance=1),
    }
    with cores(1):
        theirs, their_total = timed(rps_v2.parallel_env(max_cycles=ROUNDS))
        results = {work: timed(env) for work, env in cases.items()}
    for work, (ours, total) in results.items():
        if work.startswith("rock") and total != their_total:
            raise AssertionError(f"{work}: the first player earns {total} here and {their_total} there")
        note = f"{STEPS / ours:,.0f} against {STEPS / theirs:,.0f} steps a second"
        yield Row(f"environment: {work}", "PettingZoo's rock-paper-scissors", ours, theirs, 5, note)
