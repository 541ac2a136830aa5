"""Writing a game in the format that a file's suffix names."""

import os
from pathlib import Path

from gamespec.errors import InputError, Location, Problem
from gamespec.files import write_atomically
from gamespec.game import Game
from gamespec.interop.matrix_yaml import write_matrix_yaml
from gamespec.interop.nfg import write_nfg
from gamespec.interop.npz import write_npz
from gamespec.limits import Limits

SUFFIXES = (".npz", ".nfg", ".yaml", ".yml", ".graphml")


def output_suffix(path: str | os.PathLike[str]) -> str:
    """The format that `path` asks for. Call it before the work whose result is to be saved."""
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        message = f"the name must end in one of {', '.join(SUFFIXES)}, which chooses the format"
        raise InputError(Problem(message, Location(os.fspath(path))))
    return suffix


def save_game(game: Game, path: str | os.PathLike[str], limits: Limits) -> None:
    suffix = output_suffix(path)
    with write_atomically(path) as stream:
        if suffix == ".npz":
            write_npz(game, stream)
        elif suffix == ".nfg":
            write_nfg(game, stream)
        elif suffix == ".graphml":
            from gamespec.interop.graph import write_graphml  # networkx is slow to import

            write_graphml(game, stream, limits)
        else:
            write_matrix_yaml(game, stream)
