"""One step of the joint-action learner whose tables `tables` describes."""

from gamespec.solvers.learners.experience import record, update_novelty
from gamespec.solvers.learners.setting import Step
from gamespec.solvers.learners.state_values import (
    choose_greedy,
    publish_values,
    value_cooperation,
    value_duel,
)
from gamespec.solvers.learners.step_size import rate
from gamespec.solvers.learners.tables import FIRST_ROLE, STEPS, WELFARE, Tables

from gamespec.jit import inlined, subroutine


@inlined
def joint_learn(tables: Tables, step: Step) -> None:
    """Learn the step, and its relabelled copies: in a symmetric game they are just as true."""
    seen, frames, rewards = tables.seen, tables.frames, tables.rewards
    if step.number >= tables.longest_stage:
        tables.longest_stage = step.number + 1
    at_horizon = step.steps_left == 1
    for frame in range(tables.shared_frames):
        state, target = int(frames.states[frame, step.state]), int(frames.states[frame, step.next_state])
        pair = state * seen.joints + frames.joints[frame, step.joint]
        for player in range(len(rewards)):
            rewards[frames.players[frame, player]] = step.rewards[player]
        if step.number == 0:
            seen.starts[state] += 1
        record(seen, state, pair, target, rewards)
        update_novelty(seen, state, pair, target, at_horizon)
        if len(tables.signal) == 0:
            continue

        # A pair without chance, whose next state has not changed, already holds its target.
        settled = tables.version_used[pair] == tables.version[target] and not seen.noisy[pair]
        if tables.textbook or not settled:
            tables.version_used[pair] = tables.version[target]
            _update(tables, state, pair, len(seen.visits) if at_horizon and tables.horizon_ends else target)
        elif tables.waiting[state] == 0:
            continue
        tables.waiting[state] += 1
        if _batch_is_full(tables, state):
            tables.waiting[state] = 0
            if tables.cooperates:
                choose_greedy(tables, state)
                value_cooperation(tables, state)
            for duel in tables.duels:
                value_duel(tables, duel, state)
            publish_values(tables, state)


@inlined
def _batch_is_full(tables: Tables, state: int) -> bool:
    """Valuing a state costs as much as updating all its pairs, so it waits for about that many updates.

    It waits less in a state that is new, and more once the step sizes are small.
    """
    waiting, visits = tables.waiting[state], tables.seen.visits[state]
    if tables.textbook:
        return True
    if waiting < tables.seen.joints:
        return bool(4 * waiting >= visits)
    return bool(4.0 * tables.span * waiting >= visits)


@subroutine
def _update(tables: Tables, state: int, pair: int, target: int) -> None:
    rewards, signal, rates, seen = tables.rewards, tables.signal, tables.rates, tables.seen
    welfare = 0.0
    for player in range(len(rewards)):
        welfare += rewards[player]
        if abs(rewards[player]) > tables.scale:
            tables.scale = abs(rewards[player])
    if tables.cooperates:
        signal[WELFARE], signal[STEPS] = welfare, 1.0
    for player in range(tables.tracked):
        signal[FIRST_ROLE + player] = signal[FIRST_ROLE + tables.tracked + player] = rewards[player]
    for duel in tables.duels:
        signal[duel.channel] = rewards[duel.player]

    layers = len(rates)
    if tables.textbook or seen.noisy[pair]:
        # The longer the chain of estimates behind a target, the faster old targets must be forgotten.
        chain = float(tables.longest_stage - 1)
        inertia = chain / 3 if chain / 3 < tables.span else tables.span
        if inertia < 10.0:
            inertia = chain if chain < 10.0 else 10.0
        for layer in range(layers):
            bounded = layer < inertia and (layer < layers - 1 or tables.handover == 1.0)
            own = float(layer) if bounded else inertia
            rates[layer] = rate(tables.step_size, seen.tries[pair], seen.visits[state], own)
    else:
        for layer in range(layers):
            rates[layer] = 1.0
    for channel in range(len(signal)):
        q, ahead, reward = tables.q[pair, channel], tables.ahead[target, channel], signal[channel]
        for layer in range(layers):
            q[layer] = (1.0 - rates[layer]) * q[layer] + rates[layer] * (reward + ahead[layer])
