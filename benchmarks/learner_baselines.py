"""Q against Q, written for JAX and for OpenSpiel as a skilled user would."""

from collections.abc import Callable

import numpy as np

from gamespec import Game

EPSILON, STEP_SIZE, DISCOUNT = 0.1, 0.1, 0.95


def jax_q_against_q(game: Game, runs: int, steps: int) -> Callable[[], np.ndarray]:
    """A job that plays `runs` seeds in lockstep, and returns each player's mean reward per step.

    It uses 32-bit floats, draws a block of random numbers at a time, and skips the sampling of outcomes in a
    game without chance.
    """
    import jax
    import jax.numpy as jnp

    counts = np.diff(game.row_start)
    outcome = game.row_start[:-1, None] + np.minimum(np.arange(counts.max()), counts[:, None] - 1)
    thresholds = jnp.asarray(np.cumsum(game.probability[outcome], axis=1)[:, :-1], jnp.float32)
    following, paid = jnp.asarray(game.next_state[outcome]), jnp.asarray(game.reward[outcome], jnp.float32)
    end, actions, start, seats = (
        game.state_count,
        game.action_counts[0],
        int(game.start.argmax()),
        jnp.arange(2),
    )
    block = 500

    def step(carry, noise):
        q, state, clock, total = carry
        rows = q[seats, state]
        explored = (noise[:2] * (actions / EPSILON)).astype(jnp.int32)
        chosen = jnp.where(explored < actions, explored, rows.argmax(axis=1))
        row = (state * actions + chosen[0]) * actions + chosen[1]
        drawn = (noise[-1] >= thresholds[row]).sum() if counts.max() > 1 else 0
        reached, reward = following[row, drawn], paid[row, drawn]
        error = reward + DISCOUNT * q[seats, reached].max(axis=1) - rows[seats, chosen]
        q = q.at[seats, state, chosen].add(STEP_SIZE * error, unique_indices=True, mode="promise_in_bounds")
        over = (reached == end) | (clock + 1 == game.horizon)
        return (q, jnp.where(over, start, reached), jnp.where(over, 0, clock + 1), total + reward), None

    def one_run(key):
        def many(carry, key):
            return jax.lax.scan(step, carry, jax.random.uniform(key, (block, 2 + (counts.max() > 1))))

        first = (jnp.zeros((2, end + 1, actions)), jnp.int32(start), jnp.int32(0), jnp.zeros(2))
        return jax.lax.scan(many, first, jax.random.split(key, steps // block))[0][3] / steps

    compiled = jax.jit(jax.vmap(one_run))
    keys = jax.random.split(jax.random.key(0, impl="rbg"), runs)
    return lambda: np.asarray(compiled(keys)).mean(axis=0)


def openspiel_q_against_q(steps: int) -> np.ndarray:
    """Its prisoner's dilemma, the cheapest game for it to step. Returns each player's greedy action."""
    from open_spiel.python import rl_environment, rl_tools
    from open_spiel.python.algorithms.tabular_qlearner import QLearner

    np.random.seed(0)  # noqa: NPY002 (its learner draws from the global stream)
    environment = rl_environment.Environment("matrix_pd")
    agents = [QLearner(seat, 2, STEP_SIZE, rl_tools.ConstantSchedule(EPSILON), DISCOUNT) for seat in range(2)]
    for _ in range(steps):
        seen = environment.reset()
        seen = environment.step([agent.step(seen).action for agent in agents])
        for agent in agents:
            agent.step(seen)
    return np.array([agent.step(environment.reset(), is_evaluation=True).action for agent in agents])
