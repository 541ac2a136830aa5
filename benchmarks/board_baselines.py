"""Breadth-first searches in plain Python, each written for its one game and no more general than that."""

from collections.abc import Callable, Hashable, Iterable
from itertools import permutations, product
from typing import Any, NamedTuple

Outcome = tuple[Hashable | None, float, tuple[float, ...]]


class Tensors(NamedTuple):
    states: list[Any]
    row_start: list[int]
    next_state: list[int]  # -1 for the end
    probability: list[float]
    reward: list[tuple[float, ...]]


def search(starts: Iterable[Any], joints: list[Any], step: Callable[[Any, Any], list[Outcome]]) -> Tensors:
    found = states, row_start, next_state, probability, reward = Tensors(list(starts), [0], [], [], [])
    numbers = {None: -1} | {state: number for number, state in enumerate(states)}
    for state in states:
        for joint in joints:
            for after, chance, paid in step(state, joint):
                number = numbers.get(after)
                if number is None:
                    number = numbers[after] = len(states)
                    states.append(after)
                next_state.append(number)
                probability.append(chance)
                reward.append(paid)
            row_start.append(len(next_state))
    return found


def search_grid(rows: list[str]) -> Tensors:
    """Any map with the default conflict rules, a cost of 1 a move, and a goal worth 100 for each player."""
    marks = {(r, c): mark for r, row in enumerate(rows) for c, mark in enumerate(row) if mark != "#"}
    starts = sorted((mark, cell) for cell, mark in marks.items() if mark.isupper())
    goals, players = [mark.lower() for mark, _ in starts], range(len(starts))

    def step(state: Any, joint: Any) -> list[Outcome]:
        aims = {}
        for player, (down, right) in enumerate(joint):
            aim = (state[player][0] + down, state[player][1] + right)
            if (down or right) and aim in marks:
                aims[player] = aim
        rivals: dict[Any, list[int]] = {}
        for player, aim in aims.items():
            if aim not in state or aims.get(state.index(aim)) != state[player]:
                rivals.setdefault(aim, []).append(player)
        draws = list(product(*rivals.values()))
        chances: dict[Any, float] = {}
        for winners in draws:
            moving = set(winners)
            while stuck := [p for p in moving if aims[p] in state and state.index(aims[p]) not in moving]:
                moving.difference_update(stuck)
            after: Any = list(state)
            paid, ended = [0.0 if move == (0, 0) else -1.0 for move in joint], False
            for player in moving:
                after[player] = aims[player]
                if marks[aims[player]] == goals[player]:
                    paid[player] += 100
                    ended = True
            key = (None if ended else tuple(after), tuple(paid))
            chances[key] = chances.get(key, 0.0) + 1 / len(draws)
        return [(after, chance, paid) for (after, paid), chance in chances.items()]

    joints = list(product([(0, 0), (-1, 0), (1, 0), (0, -1), (0, 1)], repeat=len(players)))
    return search([tuple(cell for _, cell in starts)], joints, step)


def search_ring(lanes: int, length: int, max_speed: int, cars: int, collision_reward: float) -> Tensors:
    crash: list[Outcome] = [(None, 1.0, (collision_reward,) * cars)]

    def step(state: Any, joint: Any) -> list[Outcome]:
        places = [
            (lane + shift if 0 <= lane + shift < lanes else lane, position)
            for (lane, position, _), shift in zip(state, joint, strict=True)
        ]
        if len(set(places)) < cars:
            return crash
        after, total = [], 0
        for (lane, position), car in zip(places, state, strict=True):
            speed = min(car[2] + 1, max_speed)
            for other_lane, other_position in places:
                if other_lane == lane and (free := (other_position - position - 1) % length) < speed:
                    speed = free
            after.append((lane, (position + speed) % length, speed))
            total += speed
        return [(tuple(after), 1.0, (total / cars,) * cars)]

    starts = permutations(product(range(lanes), range(length), [0]), cars)
    return search(starts, list(product([0, -1, 1], repeat=cars)), step)
