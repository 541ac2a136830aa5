"""The game's side of the play loop: the only part of it that holds the tensors."""

import numpy as np

from gamespec.game import Game
from gamespec.jit import inlined
from gamespec.solvers.learners.randomness import Stream, draw, uniform
from gamespec.solvers.learners.setting import Step
from gamespec.solvers.learners.structs import Floats1, Floats2, Ints1, Longs1, Struct

NO_HORIZON = 2**62


class World(Struct):
    stream: Stream
    horizon: int
    discount: float
    action_counts: Longs1
    joints: int
    end: int
    start_states: Longs1
    start_cumulative: Floats1
    row_start: Ints1
    next_state: Ints1
    probability: Floats1
    reward: Floats2


def new_world(game: Game, stream: Stream) -> World:
    starts = np.flatnonzero(game.start)
    return World(
        stream=stream,
        horizon=game.horizon or NO_HORIZON,
        discount=game.discount,
        action_counts=np.array(game.action_counts),
        joints=game.joint_count,
        end=game.state_count,
        start_states=starts,
        start_cumulative=np.cumsum(game.start[starts]),
        row_start=game.row_start,
        next_state=game.next_state,
        probability=game.probability,
        reward=game.reward,
    )


@inlined
def begin_stage(world: World, step: Step) -> None:
    low, high = 0, len(world.start_states) - 1
    if high > 0:
        drawn = uniform(world.stream)
        while low < high:
            middle = (low + high) >> 1
            if world.start_cumulative[middle] > drawn:
                high = middle
            else:
                low = middle + 1
    step.state = world.start_states[low]
    step.number = 0
    step.steps_left = world.horizon


@inlined
def resolve(world: World, step: Step) -> None:
    """Draw what follows from the actions chosen."""
    actions, rewards = step.actions, step.rewards
    joint = 0
    for seat in range(len(actions)):
        joint = joint * world.action_counts[seat] + actions[seat]
    row = step.state * world.joints + joint
    outcome, stop = int(world.row_start[row]), int(world.row_start[row + 1])
    if stop - outcome > 1:
        outcome += draw(world.stream, world.probability[outcome:stop])
    for seat in range(len(rewards)):
        rewards[seat] = world.reward[outcome, seat]
    step.joint = joint
    step.next_state = world.next_state[outcome]
    step.stage_over = (
        step.next_state == world.end
        or step.steps_left == 1
        or (world.discount < 1.0 and uniform(world.stream) >= world.discount)
    )
