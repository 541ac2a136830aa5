"""Telling an earlier output of ours, which may be replaced, from a user's own file. Imports nothing heavy."""

import re
from collections.abc import Sequence
from pathlib import Path

from gamespec.errors import InputError, Location, Problem

MAKER = "gamespec reports"
FORMATS = ("png", "svg", "pdf")
FIGURE_NAMES = ("curves", "punished", "learned", "seats", "region", "timeline", "views", "collisions")

_MARKS = re.compile(
    rb'\A<!doctype html>\n<html lang="en">\n<head>\n<meta name="generator" content="%(maker)s">'
    rb"|\Agame,(?:lineup,player,learner,stage,steps|lineup,quantity,player,stage|learner,distance),"
    rb"|tEXtSoftware\0%(maker)s|<dc:title>%(maker)s</dc:title>|/Creator \(%(maker)s\)"
    % {b"maker": MAKER.encode()}
)
_LARGEST_OUTPUT = 2**25


def figure_format(given: str) -> str:
    if (kind := given.strip().lower().removeprefix(".")) not in FORMATS:
        raise InputError(Problem(f"'{given}' is not a figure format", None, "Choose png, svg or pdf."))
    return kind


def figure_formats(given: str | Sequence[str]) -> tuple[str, ...]:
    """One or several, without repeats."""
    return tuple(dict.fromkeys(map(figure_format, [given] if isinstance(given, str) else given)))


def is_ours(path: Path) -> bool:
    try:
        if not path.is_file():
            return False
        with path.open("rb") as stream:
            return bool(_MARKS.search(stream.read(_LARGEST_OUTPUT)))
    except OSError:
        return False


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(Problem(f"cannot write: {error.strerror}", Location(str(folder)))) from None


def file_stem(name: str) -> str:
    """A game's or an experiment's name, as the start of a file's."""
    return re.sub(r"\W+", "-", name)[:48].strip("-") or "game"


def figure_files(folder: Path, name: str, kinds: tuple[str, ...]) -> list[Path]:
    """The files in a folder whose names the figures of a game or an experiment could be given."""
    pattern = rf"{file_stem(name)}-({'|'.join(FIGURE_NAMES)})(-.+)?\.({'|'.join(kinds)})"
    return [path for path in sorted(folder.glob("*")) if re.fullmatch(pattern, path.name)]
