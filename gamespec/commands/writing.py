"""The checks before a command writes a file."""

import os
from pathlib import Path

from gamespec.errors import InputError, Location, Problem


def check_output(path: str | Path, *, replace: bool, source: str | None = None) -> None:
    """Refuse, before any work, an output that cannot be written or that would destroy a user's file."""
    target, place = Path(path), Location(os.fspath(path))
    try:
        if target.is_dir():
            raise InputError(Problem("this is a folder", place, "Name a file."))
        if not target.resolve().parent.is_dir():
            raise InputError(Problem(f"there is no folder '{target.parent}'", place, "Create it first."))
        if not target.exists():
            return
    except OSError as error:
        raise InputError(Problem(f"cannot write: {error.strerror}", place)) from None
    if source and _reads(source, target):
        raise InputError(Problem("the output is the input", place, "Choose another name."))
    if not replace:
        raise InputError(Problem("this file exists", place, "Choose another name, or add --force."))


def _reads(game: str, file: Path) -> bool:
    from gamespec.loading import find_file

    try:
        return file.samefile(find_file(game))
    except InputError:
        return False
