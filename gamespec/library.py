"""The bundled games. Listing them imports nothing heavy."""

from pathlib import Path
from typing import NamedTuple

import yaml

import gamespec.games


class BundledGame(NamedTuple):
    name: str
    kind: str
    description: str
    source: str
    path: Path


def bundled_paths() -> dict[str, Path]:
    folder = Path(gamespec.games.__file__).parent
    return dict(sorted((path.stem, path) for path in folder.glob("*.yaml")))


def bundled_games() -> list[BundledGame]:
    games = []
    for name, path in bundled_paths().items():
        data = yaml.load(path.read_bytes(), getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        description, source = (data.get(key, "").strip() for key in ("description", "source"))
        games.append(BundledGame(name, data["kind"], description, source, path))
    return games
