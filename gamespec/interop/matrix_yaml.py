"""A one-step game written as a `matrix` spec that a person can read and edit."""

import json
import sys
from collections.abc import Iterator
from typing import BinaryIO

import yaml

from gamespec.errors import InputError, Problem
from gamespec.game import Game
from gamespec.interop.normal_form import number_texts, payoff_table
from gamespec.spec.ranges import is_range


def write_matrix_yaml(game: Game, stream: BinaryIO) -> None:
    numbers = number_texts(payoff_table(game, "a matrix spec"), exponents=True)
    if ranged := next((name for names in game.actions for name in names if is_range(name)), None):
        message = f"a spec would read the action '{ranged}' as a range"
        raise InputError(Problem(message, None, "Rename it without the dots, or use the game as it is."))
    shared = len(set(game.actions)) == 1
    own_actions = {player: list(names) for player, names in zip(game.players, game.actions, strict=True)}
    settings = {
        "version": 1,
        "name": game.name,
        "description": game.description,
        "source": game.source,
        "kind": "matrix",
        "players": list(game.players),
        "actions": list(game.actions[0]) if shared else own_actions,
    }
    header = yaml.safe_dump(
        {key: value for key, value in settings.items() if value},
        sort_keys=False,
        allow_unicode=True,
        default_flow_style=None,
        width=sys.maxsize,
    )
    players = game.player_count
    cells = ["[" + ", ".join(numbers[at : at + players]) + "]" for at in range(0, len(numbers), players)]
    lines = _payoff_lines(game, cells, 0, min(max(map(len, cells)), 24))
    stream.write((header + "payoffs:\n" + "".join(f"  {line}\n" for line in lines)).encode())


def _payoff_lines(game: Game, cells: list[str], player: int, width: int) -> Iterator[str]:
    """A list item for each action of `player`. The last player's actions run along a line."""
    size = len(cells) // len(game.actions[player])
    for index, action in enumerate(game.actions[player]):
        part = cells[index * size : (index + 1) * size]
        remark = f"{game.players[player]}: {action}"
        remark = remark if remark.isprintable() else json.dumps(remark)
        if player < game.player_count - 2:
            yield f"- # {remark}"
            yield from (f"  {line}" for line in _payoff_lines(game, part, player + 1, width))
        else:
            row = ", ".join(cell.rjust(width) for cell in part)
            yield f"- [{row}]  # {remark}" if game.player_count > 1 else f"- {row}  # {remark}"
