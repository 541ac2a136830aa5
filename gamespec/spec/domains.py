"""The finite sets of values that actions and variables range over."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from gamespec.spec.evaluation import Array, Value, number_type
from gamespec.spec.expressions import Vocabulary
from gamespec.spec.literals import read_literal
from gamespec.spec.terms import Mistake, Term


@dataclass(frozen=True)
class Domain:
    """Either all numbers or all names. A name's value is its code in the vocabulary."""

    labels: Sequence[str]
    values: Sequence[Fraction | int]
    names: frozenset[str] = frozenset()

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def bound(self) -> float:
        is_whole = all(value.denominator == 1 for value in self.values)
        return float(max(map(abs, self.values))) if is_whole else math.inf

    @cached_property
    def array(self) -> Array:
        return np.array(self.values, dtype=number_type(self.bound))


def named_domain(labels: Sequence[str], vocabulary: Vocabulary) -> Domain:
    return Domain(labels, [vocabulary.code(label) for label in labels], frozenset(labels))


def action_domains(actions: Sequence[Sequence[str]], vocabulary: Vocabulary) -> list[Domain]:
    """Each player's actions: numbers if all are written as numbers, and otherwise names."""
    try:
        numbers = [[read_literal(label, vocabulary.limits) for label in labels] for labels in actions]
    except Mistake:
        numbers = [[None]]
    if any(None in values for values in numbers):
        return [named_domain(labels, vocabulary) for labels in actions]
    return [
        Domain(labels, [value for value in values if value is not None])
        for labels, values in zip(actions, numbers, strict=True)
    ]


def variable(name: str, domains: Sequence[Domain], *, personal: bool) -> Term:
    names = frozenset().union(*(domain.names for domain in domains))
    return Term("variable", name=name, names=names, personal=personal, bound=max(d.bound for d in domains))


class Seats:
    """The players and their actions, as expressions see them: `action`, `me` and `seat`.

    Arrays have an axis for each player who has a choice, and then one for states. What depends on only some
    of these stays small, and NumPy's inner loop runs along the states.
    """

    def __init__(self, players: tuple[str, ...], actions: Sequence[Domain], vocabulary: Vocabulary) -> None:
        self.players, self.actions = players, actions
        self.shape = tuple(len(domain) for domain in actions if len(domain) > 1)
        self.variables: dict[str, Sequence[Value]] = {}
        for word, domains in (
            ("action", actions),
            ("me", [named_domain([player], vocabulary) for player in players]),
            ("seat", [Domain([str(seat)], [seat]) for seat in range(len(players))]),
        ):
            self.variables[word] = [Value(self._along_axis(p, domain)) for p, domain in enumerate(domains)]
            if word not in vocabulary.terms:
                vocabulary.define(word, variable(word, domains, personal=True))

    def _along_axis(self, player: int, domain: Domain) -> Array:
        if len(domain) == 1:
            return domain.array[0]
        later_axes = sum(len(later) > 1 for later in self.actions[player + 1 :])
        return domain.array.reshape(-1, *[1] * (later_axes + 1))

    def first_case(self, mask: Array, state_count: int) -> tuple[int, int]:
        """The first state, and its first joint action, where `mask` holds."""
        flat = np.broadcast_to(mask, (*self.shape, state_count)).reshape(-1, state_count)
        state = int(flat.any(axis=0).argmax())
        return state, int(flat[:, state].argmax())

    def describe(self, joint: int) -> str:
        return describe_joint([domain.labels for domain in self.actions], joint)


def describe_joint(actions: Sequence[Sequence[str]], joint: int) -> str:
    names = []
    for labels in reversed(actions):
        joint, action = divmod(joint, len(labels))
        names.append(labels[action])
    return f"[{', '.join(reversed(names))}]"


def seated_vocabulary(params: Vocabulary, players: tuple[str, ...]) -> Vocabulary:
    """The params, plus the players' names and the aggregates over them."""
    return Vocabulary(
        params.limits, dict(params.terms), {name: i for i, name in enumerate(players)}, players, params.used
    )
