"""Turning the worlds of a `rules` step into rows of outcomes."""

from gamespec.array_types import Floats, Ints, Longs
from gamespec.jit import kernel

_LOOK_BACK = 64  # a row may keep equal outcomes apart, so the search for them need not be complete


@kernel
def pack_rows(
    keys: Longs,
    weights: Floats,
    rewards: Floats,
    count: Ints,
    next_key: Longs,
    probability: Floats,
    reward: Floats,
) -> int:
    """From keys and weights [world, joint, state] and rewards [world, player, joint, state].

    Outcomes of no weight are dropped and equal ones merged. Returns how many are left.
    """
    world_count, player_count, joint_count, state_count = rewards.shape
    size = 0
    for state in range(state_count):
        for joint in range(joint_count):
            first = size
            for world in range(world_count):
                weight = weights[world, joint, state]
                if weight <= 0:
                    continue
                key = keys[world, joint, state]
                is_new = True
                for earlier in range(max(first, size - _LOOK_BACK), size):
                    if next_key[earlier] == key:
                        is_new = False
                        for player in range(player_count):
                            is_new |= reward[earlier, player] != rewards[world, player, joint, state]
                        if not is_new:
                            probability[earlier] += weight
                            break
                if is_new:
                    next_key[size] = key
                    probability[size] = weight
                    for player in range(player_count):
                        reward[size, player] = rewards[world, player, joint, state] + 0.0  # no negative zero
                    size += 1
            if size == first + 1:
                probability[first] = 1.0
            count[state * joint_count + joint] = size - first
    return size
