"""When two numbers of a game count as equal.

Numbers are compared in pairs, relative to their own size, so a small payoff keeps its precision beside a
large one. Nothing is rounded into buckets, whose edges would part numbers that differ only by noise.
"""

import math

import numpy as np

from gamespec.array_types import Floats, Ints
from gamespec.jit import inlined, subroutine

RELATIVE = 1e-10  # of the numbers compared
SUMMATION = 1e-14  # of the terms that were added to get them
RESIDUE = 1e-13  # of the game's largest reward: the most that a cancellation is taken to leave

_CHUNK = 1 << 18


@inlined
def close(x: float, y: float, terms: float) -> bool:
    """Whether two sums agree, given the total size of their terms."""
    return abs(x - y) <= RELATIVE * max(abs(x), abs(y)) + SUMMATION * terms


@subroutine
def both_residues(x: float, y: float, scale: float) -> bool:
    """Whether each number is 0 or what a cancellation such as 0.1 + 0.2 - 0.3 leaves of 0.

    Size alone cannot tell: 1e-9 is a real payoff beside 1e9. But residues are not short decimals, and
    unequal ones do not share their first three digits.
    """
    size = max(abs(x), abs(y))
    if size > RESIDUE * scale or abs(x - y) < 1e-3 * size:
        return False
    for number in (abs(x), abs(y)):
        if number > 0.0:
            nine_digits = number * math.pow(10.0, 8.0 - np.floor(math.log10(number)))
            if abs(nine_digits - np.rint(nine_digits)) < 1e-6:
                return False
    return True


def value_classes(values: Floats, floor: float) -> Ints:
    """Number the values so that any two within RELATIVE, plus `floor`, of each other share a number.

    Classes part only at gaps in the sorted values. A class may be wider than the tolerance, so equal
    classes never prove equality. The class of 0 is 0.
    """
    flat = values.reshape(-1)
    chunks = [slice(at, at + _CHUNK) for at in range(0, len(flat), _CHUNK)]
    distinct = np.unique(np.concatenate([[0.0], *(np.unique(flat[chunk]) for chunk in chunks)]))
    lower, upper = distinct[:-1], distinct[1:]
    firsts = upper[upper - lower > 2 * (RELATIVE * np.maximum(-lower, upper) + floor)]
    zero = np.searchsorted(firsts, 0.0, side="right")
    classes = np.empty(len(flat), dtype=np.int32)
    for chunk in chunks:
        classes[chunk] = np.searchsorted(firsts, flat[chunk], side="right") - zero
    return classes.reshape(values.shape)
