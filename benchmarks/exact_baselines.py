"""The peers of the exact solvers, used as a skilled user would. Building their inputs is not timed."""

import sys
from functools import partial

import mdpsolver
import numba
import numpy as np
import pyspiel
from open_spiel.python.algorithms.value_iteration import value_iteration
from quantecon.markov import DiscreteDP
from quantecon.optimize import minmax
from scipy import sparse


@numba.njit
def _minmax_sweeps(row_start, next_state, probability, reward, joints, discount, horizon, tolerance):
    """Backward induction to its fixed point, or Gauss-Seidel sweeps until the error is within tolerance."""
    states = len(reward) // joints.size
    value, payoff = np.zeros(states + 1), np.empty(joints.shape)
    for _ in range(horizon or 10**9):
        later = value.copy() if horizon else value
        change = 0.0
        for state in range(states - 1, -1, -1):
            for i in range(joints.shape[0]):
                for k in range(joints.shape[1]):
                    row, future = state * joints.size + joints[i, k], 0.0
                    for outcome in range(row_start[row], row_start[row + 1]):
                        future += probability[outcome] * later[next_state[outcome]]
                    payoff[i, k] = reward[row] + discount * future
            new = minmax(payoff)[0]
            change = max(change, abs(new - value[state]))
            value[state] = new
        if change <= (tolerance / horizon if horizon else tolerance * (1 - discount) / discount):
            break
    return value[:-1]


def minimax_loop(game, players, tolerance=1e-9):
    """A job that gives those players' minimax values at every state, by a loop over QuantEcon's minmax."""
    inputs = []
    for player in players:
        joints = np.moveaxis(np.arange(game.joint_count).reshape(game.action_counts), player, 0)
        matrix = np.ascontiguousarray(joints.reshape(len(joints), -1))
        inputs.append((np.ascontiguousarray(game.expected_reward[:, player]).copy(), matrix))
    tensors = game.row_start.view(np.uint32), game.next_state.view(np.uint32), game.probability
    settings = game.discount, game.horizon or 0, tolerance
    return lambda: np.array([_minmax_sweeps(*tensors, *each, *settings) for each in inputs])


def openspiel_soccer(threshold):
    """The undiscounted value of each state by its printed form, as OpenSpiel's own example computes it."""
    sys.setrecursionlimit(10_000)
    return value_iteration(pyspiel.load_game("markov_soccer"), -1, threshold, cyclic_game=True)


def _welfare_process(game):
    """Transitions and rewards by row, with the end of the stage as one more state of one action."""
    states = game.state_count
    moves = sparse.csr_matrix(
        (game.probability, game.next_state, game.row_start), (game.row_count, states + 1), copy=True
    )
    moves = sparse.vstack([moves, sparse.csr_matrix(([1.0], [states], [0, 1]))], format="csr")
    moves.sum_duplicates()
    return moves, np.append(game.expected_reward.sum(axis=1), 0.0)


def quantecon_jobs(game, tolerance, with_policy_iteration):
    """Jobs by name, each giving the best welfare at every state."""
    moves, reward = _welfare_process(game)
    process = DiscreteDP(reward, moves, game.discount, *np.divmod(np.arange(len(reward)), game.joint_count))

    def run(method, max_iter=100_000, **options):
        return process.solve(method, epsilon=tolerance, max_iter=max_iter, **options).v[:-1]

    jobs = {f"QuantEcon modified policy iteration (k={k})": partial(run, "mpi", k=k) for k in (5, 20)}
    jobs["QuantEcon value iteration"] = partial(run, "vi")
    if with_policy_iteration:
        jobs["QuantEcon policy iteration"] = partial(
            run, "pi", max_iter=60
        )  # ties can keep it going for ever
    return jobs


def mdpsolver_runs(game, tolerance):
    """The name, solving time and values of each mdpsolver method. It times itself, without its loading."""
    moves, reward = _welfare_process(game)

    def by_state(rows):
        return [rows[at : at + game.joint_count] for at in range(0, len(rows), game.joint_count)]

    def by_row(entries):
        flat, edges = entries.tolist(), moves.indptr.tolist()
        return by_state([flat[edges[row] : edges[row + 1]] for row in range(len(reward))])

    lists = {
        "rewards": by_state(reward.tolist()),
        "tranMatProbs": by_row(moves.data),
        "tranMatColumns": by_row(moves.indices),
    }
    for algorithm, update in (("mpi", "standard"), ("mpi", "gs"), ("pi", "standard")):
        model = mdpsolver.model()
        model.mdp(discount=game.discount, **lists)
        model.solve(algorithm=algorithm, update=update, tolerance=tolerance, parallel=False)
        yield (
            f"mdpsolver {algorithm} ({update})",
            model.getRuntime() / 1000,
            np.array(model.getValueVector()[:-1]),
        )
