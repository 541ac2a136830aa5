"""Setting a game against its spec's `expect:` block."""

from gamespec.analysis.solving import solve
from gamespec.errors import Problem
from gamespec.expectation import Expected
from gamespec.game import Game
from gamespec.limits import Limits
from gamespec.parallel import Progress
from gamespec.results import show_number
from gamespec.symmetry.tolerance import digits_apart

DEFAULT_TOLERANCE = 1e-6  # of the game's largest reward
_EXACT = ("verdict", "states", "k_formula", "k")


def unmet_expectations(game: Game, verdict: str, limits: Limits, progress: Progress) -> tuple[Problem, ...]:
    """One problem for each claim that is wrong. The game is solved only if a claim needs it."""
    if game.expect is None:
        return ()
    entries, tolerance = game.expect.entries, game.expect.tolerance
    if tolerance is None:
        tolerance = DEFAULT_TOLERANCE * game.reward_scale
    actual: dict[tuple[str, int | None], str | float] = {
        ("verdict", None): verdict,
        ("states", None): game.state_count,
    }
    if any((entry.key, entry.player) not in actual for entry in entries):
        solution = solve(game, limits=limits, progress=progress)
        tolerance += solution.error_bound
        for entry in entries:
            if (entry.key, entry.player) not in actual:
                holder = solution if entry.player is None else solution.players[entry.player]
                actual[entry.key, entry.player] = getattr(holder, entry.key)
    problems = (_compare(game, entry, actual[entry.key, entry.player], tolerance) for entry in entries)
    return tuple(problem for problem in problems if problem)


def _compare(game: Game, entry: Expected, actual: str | float, tolerance: float) -> Problem | None:
    expected, advice = entry.value, None
    if expected == actual:
        return None
    if not isinstance(expected, str) and not isinstance(actual, str):
        if entry.key not in _EXACT:
            if abs(expected - actual) <= tolerance:
                return None
            advice = f"They are {abs(expected - actual):.3g} apart, and the tolerance is {tolerance:.3g}."
        digits = max(9, digits_apart(expected, actual))
        expected, actual = show_number(expected, digits), show_number(actual, digits)
    whose = "" if entry.player is None else f" of {game.players[entry.player]}"
    return Problem(
        f"`{entry.key}`{whose} is {actual}, but the spec expects {expected}", entry.location, advice
    )
