"""Tabular softmax policy gradient (REINFORCE), with one Adam step per stage in each state that it met.

An action's weight is the reward from its step on. That is the stage's return less what came before, so two
running sums per action replace a trajectory of unbounded length.
"""

import math

import numpy as np

from gamespec.jit import inlined, subroutine
from gamespec.solvers.learners.options import GradientOptions
from gamespec.solvers.learners.randomness import Stream, draw
from gamespec.solvers.learners.setting import Setting, Step
from gamespec.solvers.learners.structs import Floats1, Floats2, Longs1, Struct
from gamespec.solvers.strategies import SeatStrategy

_MOMENTUM, _MEMORY = 0.9, 0.999  # Adam's beta 1 and beta 2
_BASELINE_RATE = 0.05


class GradientLearner(Struct):
    seat: int
    stream: Stream
    learning_rate: float
    baseline_rate: float
    logits: Floats2  # [state, action], as are the next five
    policy: Floats2
    mean: Floats2
    square: Floats2
    taken: Floats2  # in this stage
    earned_before: Floats2  # summed over those times
    mean_weight: Floats1  # [state]: Adam's bias corrections
    square_weight: Floats1
    baseline: Floats1
    visits: Longs1  # [state], in this stage
    met: Longs1  # the states with visits
    met_count: int = 0
    earned: float = 0.0
    scale: float = 0.0


def new_gradient_learner(
    setting: Setting, seat: int, options: GradientOptions, stream: Stream
) -> GradientLearner:
    states, actions = shape = (setting.states, setting.action_counts[seat])
    return GradientLearner(
        seat=seat,
        stream=stream,
        learning_rate=options.rate,
        baseline_rate=_BASELINE_RATE if options.baseline else 0.0,
        logits=np.zeros(shape),
        policy=np.full(shape, 1 / actions),
        mean=np.zeros(shape),
        square=np.zeros(shape),
        taken=np.zeros(shape),
        earned_before=np.zeros(shape),
        mean_weight=np.zeros(states),
        square_weight=np.zeros(states),
        baseline=np.zeros(states),
        visits=np.zeros(states, np.int64),
        met=np.zeros(states, np.int64),
    )


def freeze_gradient(learner: GradientLearner) -> SeatStrategy:
    return SeatStrategy(learner.seat, learner.policy[None].copy())


@inlined
def gradient_act(learner: GradientLearner, step: Step) -> None:
    step.actions[learner.seat] = draw(learner.stream, learner.policy[step.state])


@subroutine
def gradient_learn(learner: GradientLearner, step: Step) -> None:
    state, action, reward = step.state, step.actions[learner.seat], step.rewards[learner.seat]
    if learner.visits[state] == 0:
        learner.met[learner.met_count] = state
        learner.met_count += 1
    learner.visits[state] += 1
    learner.taken[state, action] += 1.0
    learner.earned_before[state, action] += learner.earned
    learner.earned += reward
    if abs(reward) > learner.scale:
        learner.scale = abs(reward)
    if step.stage_over:
        for index in range(learner.met_count):
            _ascend(learner, learner.met[index])
        learner.met_count = 0
        learner.earned = 0.0


@inlined
def _ascend(learner: GradientLearner, state: int) -> None:
    logits, policy, mean, square = learner.logits, learner.policy, learner.mean, learner.square
    taken, before = learner.taken, learner.earned_before
    actions = policy.shape[1]
    surplus = learner.earned - learner.baseline[state]
    advantage = 0.0
    for action in range(actions):
        advantage += taken[state, action] * surplus - before[state, action]
    learner.baseline[state] += learner.baseline_rate * advantage / learner.visits[state]
    learner.visits[state] = 0
    learner.mean_weight[state] += (1 - _MOMENTUM) * (1 - learner.mean_weight[state])
    learner.square_weight[state] += (1 - _MEMORY) * (1 - learner.square_weight[state])

    # Gradients are in units of the largest reward, so that nothing depends on the scale of payoffs.
    unit = learner.scale if learner.scale > 0.0 else 1.0
    highest = -math.inf
    for action in range(actions):
        own = taken[state, action] * surplus - before[state, action]
        gradient = (own - policy[state, action] * advantage) / unit + 1e-30  # keeps off subnormal numbers
        taken[state, action] = before[state, action] = 0.0
        mean[state, action] += (1 - _MOMENTUM) * (gradient - mean[state, action])
        square[state, action] += (1 - _MEMORY) * (gradient * gradient - square[state, action])
        spread = math.sqrt(square[state, action] / learner.square_weight[state]) + 1e-8
        logits[state, action] += (
            learner.learning_rate * mean[state, action] / learner.mean_weight[state] / spread
        )
        if logits[state, action] > highest:
            highest = logits[state, action]
    total = 0.0
    for action in range(actions):
        policy[state, action] = math.exp(logits[state, action] - highest)
        total += policy[state, action]
    for action in range(actions):
        policy[state, action] /= total
