"""What a joint-action learner has seen, and where it should explore next.

Each (state, joint action) *pair* has a *novelty*: the larger of a bonus that falls with its tries and a share
of the best novelty where it leads. Following it heads for the least-tried pairs, however far away. A pair
that has shown two different outcomes needs more samples, so its bonus falls more slowly, and slowest while it
might be the best of its state.
"""

import numpy as np

from gamespec.array_types import Floats
from gamespec.jit import inlined, subroutine
from gamespec.solvers.learners.setting import Setting
from gamespec.solvers.learners.structs import Flags1, Floats1, Floats2, Ints1, Longs1, Struct

# How many times more often a pair with chance in it is tried: clearly beaten, as a rule, and in doubt.
BEATEN_EFFORT, NOISY_EFFORT, DOUBTFUL_EFFORT = 5.0, 12.0, 50.0
TRAVEL = 0.95  # the share of novelty that is felt one step earlier
UNTRIED = 1e6


class Experience(Struct):
    joints: int
    starts: Longs1  # [state]
    visits: Longs1  # [state]
    tries: Longs1  # [pair]
    noisy: Flags1  # [pair]

    # Each pair has a linked list of edges, one for each next state seen. Edge 0 ends a list.
    first_edge: Ints1  # [pair]
    edge_link: Ints1
    edge_pair: Ints1
    edge_target: Ints1
    edge_tries: Longs1
    edge_reward: Floats2  # [edge, player], the mean
    edge_count: int = 1

    effort: Floats1  # [pair], if it is noisy
    novelty: Floats1  # [pair]
    level: Floats1  # [state]: no pair of the state is more novel
    cursor: Longs1  # [state]: where the search for a novel pair resumes


def experience_size(setting: Setting) -> int:
    """In 8-byte numbers."""
    return 6 * setting.pairs + (3 + setting.players) * setting.outcomes


def new_experience(setting: Setting, seed: np.random.SeedSequence) -> Experience:
    edges = setting.outcomes + 1
    return Experience(
        joints=setting.joints,
        starts=np.zeros(setting.states, np.int64),
        visits=np.zeros(setting.states, np.int64),
        tries=np.zeros(setting.pairs, np.int64),
        noisy=np.zeros(setting.pairs, np.bool_),
        first_edge=np.zeros(setting.pairs, np.int32),
        edge_link=np.zeros(edges, np.int32),
        edge_pair=np.zeros(edges, np.int32),
        edge_target=np.zeros(edges, np.int32),
        edge_tries=np.zeros(edges, np.int64),
        edge_reward=np.zeros((edges, setting.players)),
        effort=np.full(setting.pairs, NOISY_EFFORT),
        novelty=np.full(setting.pairs, UNTRIED),
        level=np.append(np.full(setting.states, UNTRIED), 0.0),
        cursor=np.random.default_rng(seed.spawn(1)[0]).integers(setting.joints, size=setting.states),
    )


@inlined
def record(seen: Experience, state: int, pair: int, target: int, rewards: Floats) -> None:
    seen.visits[state] += 1
    seen.tries[pair] += 1
    edge = int(seen.first_edge[pair])
    while edge and seen.edge_target[edge] != target:
        edge = int(seen.edge_link[edge])
    if not edge:
        if seen.tries[pair] > 1:
            seen.noisy[pair] = True
        if seen.edge_count == len(seen.edge_link):
            return
        edge = seen.edge_count
        seen.edge_count += 1
        seen.edge_pair[edge], seen.edge_target[edge] = pair, target
        seen.edge_link[edge] = seen.first_edge[pair]
        seen.first_edge[pair] = edge
    seen.edge_tries[edge] += 1
    means, tries = seen.edge_reward, seen.edge_tries[edge]
    for player in range(len(rewards)):
        surprise = rewards[player] - means[edge, player]
        if surprise != 0.0:
            means[edge, player] += surprise / tries
            if tries > 1 and abs(surprise) > 1e-12 * abs(rewards[player]):
                seen.noisy[pair] = True


@inlined
def update_novelty(seen: Experience, state: int, pair: int, target: int, at_horizon: bool) -> None:
    # Past the horizon nothing can be tried, however novel.
    onward = 0.0 if at_horizon else TRAVEL * seen.level[target]
    bonus = 1.0 / seen.tries[pair]
    if seen.noisy[pair]:
        onward = 0.3 * onward + 0.7 * seen.novelty[pair]
        bonus *= seen.effort[pair]
    novelty = onward if onward > bonus * bonus else bonus * bonus
    seen.novelty[pair] = novelty
    if novelty > seen.level[state]:
        seen.level[state] = novelty


@subroutine
def most_novel_joint(seen: Experience, state: int) -> int:
    """Resuming the search where it last stopped makes a round of J equally novel actions cost J, not J^2."""
    joints, novelty, joint = seen.joints, seen.novelty, seen.cursor[state]
    enough, best, highest = 0.99 * seen.level[state], 0, -1.0
    for _ in range(joints):
        joint = joint + 1 if joint + 1 < joints else 0
        value = novelty[state * joints + joint]
        if value > highest:
            best, highest = joint, value
            if value >= enough:
                break
    if highest < enough:
        seen.level[state] = highest
    seen.cursor[state] = best
    return best
