"""Distinct names from other tools' labels, which may be empty or repeated."""

from collections import Counter
from collections.abc import Sequence


def distinct_names(labels: Sequence[str], defaults: Sequence[str] | None = None) -> tuple[str, ...]:
    """An empty label takes its default, or its position from 1. Repeats become `x`, `x_2`, `x_3`."""
    taken = set(labels)
    uses: Counter[str] = Counter()
    names = []
    for place, label in enumerate(labels):
        name = stem = label or (defaults[place] if defaults else str(place + 1))
        if not label or uses[stem]:
            while name in taken:
                uses[stem] = max(uses[stem], 1) + 1
                name = f"{stem}_{uses[stem]}"
        uses[name] = max(uses[name], 1)
        taken.add(name)
        names.append(name)
    return tuple(names)
