"""The `rules` kind: variables, and rules that change them and pay the players."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from gamespec.array_types import Floats, Longs
from gamespec.errors import Problem
from gamespec.kinds.rules_machine import Machine, Model, TooWide, World
from gamespec.kinds.rules_origin import RulesOrigin
from gamespec.kinds.rules_program import ProgramReader
from gamespec.kinds.rules_spec import RulesSpec
from gamespec.kinds.rules_state import StartReader, read_variables
from gamespec.kinds.rules_values import ValueReader
from gamespec.spec.document import KeyPath
from gamespec.spec.domains import Seats, seated_vocabulary
from gamespec.spec.evaluation import select
from gamespec.spec.reading import Reading
from gamespec.step_rule import END, Header, Labels, Outcomes

_BATCH_ROWS = (
    100_000  # enough to hide Python's cost for each array operation, and little enough for the cache
)


class RulesRule:
    def __init__(
        self,
        header: Header,
        model: Model,
        opening: tuple[Longs, Floats],
        uneven_starts: Sequence[KeyPath],
        warnings: tuple[Problem, ...],
    ) -> None:
        self.header, self.model, self.opening = header, model, opening
        self.uneven_starts, self.warnings = uneven_starts, warnings
        self.joint_count = math.prod(model.seats.shape)
        self.taken: set[KeyPath] = set()
        self.batch_size = max(1, _BATCH_ROWS // self.joint_count)

    def start(self) -> tuple[Longs, Floats]:
        return self.opening

    def step(self, keys: Longs) -> Outcomes:
        parts, size = [], 0
        for batch, worlds in self.worlds(keys):
            parts.append(self._outcomes(worlds, len(batch)))
            size += len(parts[-1].probability)
            what = f"the game has {size:,} outcomes or more"
            self.model.document.limits.check("outcomes", size, what, self.header.location)
        return parts[0] if len(parts) == 1 else Outcomes(*map(np.concatenate, zip(*parts, strict=True)))

    def label(self, keys: Longs) -> Labels:
        origin = RulesOrigin(self.model, keys, frozenset(self.taken), self.uneven_starts, self.warnings)
        return Labels(origin, *origin.features()) if self.model.space.variables else Labels(origin)

    def worlds(self, keys: Longs) -> Iterator[tuple[Longs, list[World]]]:
        while len(keys):
            batch = keys[: self.batch_size]
            try:
                yield batch, Machine(self.model, batch, lambda path, _: self.taken.add(path)).run()
                keys = keys[len(batch) :]
            except TooWide:
                self.batch_size = max(1, len(batch) // 4)

    def _outcomes(self, worlds: Sequence[World], state_count: int) -> Outcomes:
        from gamespec.kinds.rules_packing import (
            pack_rows,
        )  # only now, so that a bad spec never waits for numba

        world_count, player_count = len(worlds), len(self.header.players)
        cases = (*self.model.seats.shape, state_count)
        keys, weights = np.empty((world_count, *cases), dtype=np.int64), np.empty((world_count, *cases))
        rewards = np.empty((world_count, player_count, *cases))
        for index, world in enumerate(worlds):
            keys[index] = select(world.ended, np.int8(END), self.model.space.pack(world.variables))
            weights[index] = world.weight
            for player, reward in enumerate(world.rewards):
                rewards[index, player] = reward
        most, flat = keys.size, (self.joint_count, state_count)
        count = np.empty(math.prod(flat), dtype=np.int32)
        next_key, probability, reward = (
            np.empty(most, np.int64),
            np.empty(most),
            np.empty((most, player_count)),
        )
        size = pack_rows(
            keys.reshape(-1, *flat),
            weights.reshape(-1, *flat),
            rewards.reshape(world_count, -1, *flat),
            count,
            next_key,
            probability,
            reward,
        )
        if 2 * size < most:  # let go of the unused room
            return Outcomes(count, next_key[:size].copy(), probability[:size].copy(), reward[:size].copy())
        return Outcomes(count, next_key[:size], probability[:size], reward[:size])


def build(spec: RulesSpec, reading: Reading) -> RulesRule:
    if isinstance(spec.actions, dict):
        players, _ = reading.players_and_actions(dict.fromkeys(spec.actions, ("",)))
        written: dict[KeyPath, str | list[str]] = {
            ("actions", player): spec.actions[player] for player in players
        }
    else:
        players = reading.players()
        written = {("actions",): spec.actions}
    vocabulary = seated_vocabulary(reading.numbers.vocabulary, players)
    values = ValueReader(reading, vocabulary)
    actions = values.read_actions(written)
    actions *= len(players) // len(actions)
    header = reading.header(players, [domain.labels for domain in actions])
    seats = Seats(players, actions, vocabulary)
    space = read_variables(spec, values)
    starts = StartReader(values, seats)
    opening = starts.read(spec, space)
    reader = ProgramReader(values, space)
    model = Model(reading.document, vocabulary, seats, space, reader.read(spec.let, spec.rules))
    reading.document.raise_problems()
    rule = RulesRule(header, model, opening, starts.uneven, (*reading.warnings(), *reader.warnings()))
    list(rule.worlds(opening[0][:1]))  # most mistakes show in the first step
    return rule
