"""One Bellman backup of every state: the kernel behind all values of the tuned method.

With Q(s, joint) = r + discount * E[V(next)], a state's new value is the best Q among its own choices,
averaged over what the others play, or the value of the matrix game Q against them. The strategies chosen
bracket that value, and the bracket's distance from the number stored is the state's error. A state none of
whose successors changed keeps its value, its strategies and its error.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gamespec.array_types import Floats, Ints, Longs
from gamespec.errors import ConvergenceError
from gamespec.jit import inlined, kernel
from gamespec.solvers.exact.matrix_game import is_open, mixed_bracket, new_workspace, pure_bracket
from gamespec.solvers.exact.model import (
    Model,
    Policy,
    chance_at,
    continuation,
    joint_at,
    row_size,
    row_value,
    state_values,
)
from gamespec.solvers.exact.values import EPSILON

MAXIMISE = 0  # the first best choice
PLAN = 1  # among the best choices, the fewest expected steps, then the first
MINIMAX = 2  # the others choose too, from the joint actions that their policy lists

# A state's flags: whether its value, or its steps, changed in the last even and odd layer. Threads read the
# flags of the layer before while they write those of this one. TIED: its best choice was not alone.
VALUE, STEPS, EVEN, ODD, TIED = 0b0011, 0b1100, 0b0101, 0b1010, 0b10000

SETTLED = 16 * EPSILON  # a change this small, relative to a value's size, is only rounding
EQUAL_STEPS = 1e-10  # expected steps this close, relatively, are a tie
EVERY_STATE = np.empty(0, dtype=np.int32)


class Task(NamedTuple):
    kind: int
    own: Ints  # the choices, each as what it adds to the others' joint action
    others: Policy
    states: Ints = EVERY_STATE  # or else, with a horizon, some that lead only to each other
    tie: float = 1e-13  # values this close, relative to their sizes, are equally good
    largest: float = 0.0  # for PLAN: a bound on every size, which spares most choices a closer look


class Tables(NamedTuple):
    """Layer h is written to row h of each table, modulo its rows. With one row a sweep works in place."""

    value: Floats  # [layer, state or end]
    size: Floats  # [layer, state or end]
    steps: Floats  # [layer, state or end]; for PLAN
    choice: Ints  # [layer, state]; not for MINIMAX
    maximiser: Floats  # [state, own choice]; for MINIMAX, and only if it has rows
    minimiser: Floats  # [state, the others' choice]; likewise
    error: Floats  # [state]
    changed: NDArray[np.uint8]  # [state or end]: flags


class Span(NamedTuple):
    first_layer: int
    last_layer: int
    first_state: int  # counted among the task's states
    end_state: int
    backwards: bool = False
    frozen: bool = False  # choose strategies in every state, but keep every value and size
    settle: float = 0.0  # a change this small, relative to size + floor, is not made
    floor: float = 0.0
    rounding: float = 0.0  # added to the largest error, relative to size


class Scratch(NamedTuple):
    worth: Floats  # of each own choice, or for MINIMAX of each joint action
    payoff: Floats
    own_chances: Floats
    their_chances: Floats
    rows: Longs
    workspace: Floats


def new_tables(
    task: Task, states: int, layers: int = 1, choice_layers: int = 1, strategies: bool = False
) -> Tables:
    rolling, kept, deciding = min(layers, 2), states if strategies else 0, task.kind != MINIMAX
    return Tables(
        value=np.zeros((layers, states + 1)),
        size=np.zeros((rolling, states + 1)),
        steps=np.zeros((rolling, states + 1 if task.kind == PLAN else 0)),
        choice=np.zeros((choice_layers, states if deciding else 0), dtype=np.int32),
        maximiser=np.empty((kept, len(task.own))),
        minimiser=np.empty((kept, task.others.joints.shape[2])),
        error=np.zeros(states),
        changed=np.zeros(states + 1, dtype=np.uint8),
    )


def new_scratch(task: Task) -> Scratch:
    own, others = len(task.own), task.others.joints.shape[2]
    columns = others if task.kind == MINIMAX else 1
    return Scratch(
        worth=np.empty(own * columns),
        payoff=np.empty((own, columns)),
        own_chances=np.empty(own),
        their_chances=np.empty(others),
        rows=np.empty(others, dtype=np.int64),
        workspace=new_workspace(own, columns),
    )


def checked(number: float, label: str) -> float:
    """A change or an error that `sweep` returned, unless it failed."""
    if not np.isfinite(number):
        raise ConvergenceError(f"the {label} overflows, or has a matrix game that could not be certified")
    return number


@kernel
def sweep(model: Model, task: Task, tables: Tables, span: Span, scratch: Scratch) -> tuple[int, float, float]:
    """Back up the span's layers, stopping early at a fixed point.

    Returns the last layer done, its largest change, and the largest error met (NaN on failure).
    """
    change = worst = 0.0
    policy_layers = max(len(task.others.joints), len(task.others.chances))
    in_place = len(tables.value) == 1
    reads_all = task.kind == MINIMAX or len(task.own) == model.joint_count
    facing_plan = task.others.joints.shape[2] == 1
    for layer in range(span.first_layer, span.last_layer + 1):
        skipping = not span.frozen and (layer > policy_layers if reads_all else layer > 1 and facing_plan)
        later, value = tables.value[(layer - 1) % len(tables.value)], tables.value[layer % len(tables.value)]
        later_size, size = tables.size[(layer - 1) % len(tables.size)], tables.size[layer % len(tables.size)]
        later_steps = tables.steps[(layer - 1) % len(tables.steps)]
        steps = tables.steps[layer % len(tables.steps)]
        old_choice = tables.choice[(layer - 1) % len(tables.choice)]
        choice = tables.choice[layer % len(tables.choice)]
        now = ODD if layer % 2 else EVEN
        recent = EVEN | ODD if in_place else (EVEN | ODD) - now
        change = 0.0
        for place in range(span.first_state, span.end_state):
            state = span.first_state + span.end_state - 1 - place if span.backwards else place
            if len(task.states):
                state = task.states[state]
            stored, scale, flags = later[state], later_size[state], np.int64(tables.changed[state])
            # In place, the caller may have moved the state's own value since its last backup.
            news = VALUE
            if skipping and not (in_place and flags & VALUE):
                if reads_all:
                    first = state * model.joint_count
                    news = _news(model, first, first + model.joint_count, tables.changed, recent)
                else:
                    news = _plan_news(model, task, layer - 1, state, tables.changed, recent)
            flags &= ~now
            fewest = 0.0
            if not (news & VALUE or (news and flags & TIED)):
                if task.kind != MINIMAX:
                    choice[state] = old_choice[state]
                if task.kind == PLAN:
                    row = state * model.joint_count + old_choice[state]
                    fewest = 1.0 + continuation(model, row, later_steps) if news else later_steps[state]
            else:
                if reads_all:
                    state_values(model, state, later, span.backwards, scratch.worth)
                if task.kind == MINIMAX:
                    lower, upper, new_size = _play(model, task, state, later_size, scratch)
                    _keep_strategies(tables, state, scratch)
                    best = 0.5 * (lower + upper)
                else:
                    count = _gather(model, task.others, layer - 1, state, scratch)
                    if not reads_all:
                        _choice_values(model, task.own, count, later, scratch)
                    chosen = _first_best(scratch.worth, len(task.own))
                    best = upper = scratch.worth[chosen]
                    new_size = 0.0
                    for k in range(count if task.kind == PLAN or not span.frozen else 0):
                        row = scratch.rows[k] + task.own[chosen]
                        new_size += scratch.their_chances[k] * row_size(model, row, later_size)
                    if task.kind == PLAN:
                        good = best - task.tie * (new_size + abs(best))
                        chosen, fewest, tied = _break_tie(model, task, good, later_size, later_steps, scratch)
                        flags = flags | TIED if tied > 1 else flags & ~TIED
                    lower = scratch.worth[chosen]
                    choice[state] = chosen
                if not np.isfinite(best):
                    return layer, np.nan, np.nan
                if not span.frozen:
                    scale = max(new_size, abs(best))
                    if abs(best - stored) > span.settle * (scale + span.floor):
                        change, stored, flags = max(change, abs(best - stored)), best, flags | (now & VALUE)
                tables.error[state] = max(upper - stored, stored - lower, 0.0)
                worst = max(worst, tables.error[state] + span.rounding * scale)
            if task.kind == PLAN:
                if fewest != later_steps[state]:
                    change, flags = max(change, abs(fewest - later_steps[state])), flags | (now & STEPS)
                steps[state] = fewest
            value[state], size[state], tables.changed[state] = stored, scale, flags
        if change == 0.0 and layer >= policy_layers:
            return layer, change, worst
    return span.last_layer, change, worst


@inlined
def _news(model: Model, first_row: int, end_row: int, changed: NDArray[np.uint8], recent: int) -> int:
    """The recent flags of the rows' successors together, or some of them once a value has changed."""
    outcome, end = model.row_start[first_row], model.row_start[end_row]
    news, target, stop = 0, model.next_state, recent & VALUE
    while outcome + 4 <= end and not news & stop:  # four at a time: the test costs more than a read
        news |= changed[target[outcome]] | changed[target[outcome + 1]]
        news |= changed[target[outcome + 2]] | changed[target[outcome + 3]]
        outcome += 4
    while outcome < end and not news & stop:
        news |= changed[target[outcome]]
        outcome += 1
    return news & recent


@inlined
def _plan_news(
    model: Model, task: Task, layer: int, state: int, changed: NDArray[np.uint8], recent: int
) -> int:
    """`_news` of the rows that the others' plan leaves open. A change of plan counts as one of value."""
    joint, news = joint_at(task.others, layer, state, 0), 0
    if joint != joint_at(task.others, layer - 1, state, 0):
        return VALUE
    for i in range(len(task.own)):
        row = state * model.joint_count + joint + task.own[i]
        news |= _news(model, row, row + 1, changed, recent)
    return news


@inlined
def _gather(model: Model, others: Policy, layer: int, state: int, scratch: Scratch) -> int:
    """List the rows that the others play with a positive chance, and count them."""
    count = 0
    for k in range(others.joints.shape[2]):
        chance = chance_at(others, layer, state, k)
        if chance > 0.0:
            scratch.rows[count] = state * model.joint_count + joint_at(others, layer, state, k)
            scratch.their_chances[count] = chance
            count += 1
    return count


@inlined
def _choice_values(model: Model, own: Ints, count: int, later: Floats, scratch: Scratch) -> None:
    for i in range(len(own)):
        total = 0.0
        for k in range(count):
            total += scratch.their_chances[k] * row_value(model, scratch.rows[k] + own[i], later)
        scratch.worth[i] = total


@inlined
def _first_best(worth: Floats, count: int) -> int:
    chosen, best = 0, -np.inf
    for i in range(count):
        if worth[i] > best:
            chosen, best = i, worth[i]
    return chosen


@inlined
def _break_tie(
    model: Model, task: Task, good: float, later_size: Floats, later_steps: Floats, scratch: Scratch
) -> tuple[int, float, int]:
    """Of the choices worth `good`, up to their noise: the first of the quickest, its steps, and how many."""
    chosen, fewest, tied = 0, np.inf, 0
    for i in range(len(task.own)):
        row, shortfall = scratch.rows[0] + task.own[i], good - scratch.worth[i]
        if shortfall <= 0.0 or (
            shortfall <= task.tie * task.largest and shortfall <= task.tie * row_size(model, row, later_size)
        ):
            steps, tied = 1.0 + continuation(model, row, later_steps), tied + 1
            if steps < fewest * (1.0 - EQUAL_STEPS):
                chosen, fewest = i, steps
    return chosen, fewest, tied


@inlined
def _play(
    model: Model, task: Task, state: int, later_size: Floats, scratch: Scratch
) -> tuple[float, float, float]:
    """Solve the state's matrix game. Returns its bracket, and the size of the entries in play."""
    payoff, maximiser, minimiser = scratch.payoff, scratch.own_chances, scratch.their_chances
    first, theirs = state * model.joint_count, task.others.joints[0, 0]
    for i in range(len(task.own)):
        for k in range(len(theirs)):
            payoff[i, k] = scratch.worth[task.own[i] + theirs[k]]
    lower, upper = pure_bracket(payoff, maximiser, minimiser)
    width = size = 0.0
    if is_open(lower, upper):
        width = upper - lower  # the simplex is accurate relative to this
        lower, upper = mixed_bracket(payoff, lower, upper, maximiser, minimiser, scratch.workspace)
    for i in range(len(task.own)):
        if maximiser[i] > 0.0:
            for k in range(len(theirs)):
                if minimiser[k] > 0.0:
                    row = first + task.own[i] + theirs[k]
                    size += maximiser[i] * minimiser[k] * row_size(model, row, later_size)
    return lower, upper, max(size, width)


@inlined
def _keep_strategies(tables: Tables, state: int, scratch: Scratch) -> None:
    if len(tables.maximiser) > 0:
        for i in range(len(scratch.own_chances)):
            tables.maximiser[state, i] = scratch.own_chances[i]
        for k in range(len(scratch.their_chances)):
            tables.minimiser[state, k] = scratch.their_chances[k]
