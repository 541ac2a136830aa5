"""What a comparison comes to, in plain words. Every claim is computed from the numbers."""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from gamespec.analysis.auditing import TOLERANCE, Audit, in_seeds, yardstick
from gamespec.analysis.diagnostics import Diagnostics
from gamespec.analysis.learning import Learning
from gamespec.analysis.statistics import mean_and_margin
from gamespec.analysis.verification import Verification
from gamespec.game import Game
from gamespec.results import show_number
from gamespec.solvers.exact.solution import Solution

NAMES = {"fcl": "FCL", "friend-q": "Friend-Q", "q": "Q-learning", "pg": "policy gradient"}
_WIDEST_LEVEL = 10  # tolerances, to each side of the mean
_AGAINST_FCL = {
    "above": "earn{} more than FCL does",
    "below": "earn{} less than FCL does",
    "at": "earn{} about as much as FCL does",
    "unclear": "differ{} too much between seeds to rank against FCL",
}


def conclude(
    verification: Verification,
    solution: Solution,
    learnings: Sequence[Learning],
    audit: Audit,
    diagnostics: Diagnostics,
) -> tuple[str, ...]:
    """`audit` and `diagnostics` are those of the first line-up."""
    game, (first, *rest) = verification.game, learnings
    if first.lineup == "fcl":
        said = [_self_play(game, solution, audit, diagnostics, "egalitarian value")]
        said += [_opponents(game, solution, first, rest), _deviators(audit)]
    elif game.is_team_game:
        said = [_self_play(game, solution, audit, diagnostics, "optimum"), _deviators(audit)]
        said += [_alone(game, solution, learning) for learning in rest]
    else:
        said = [f"FCL was not run: it needs players who can take turns at each role. {verification.reason}"]
        said += [*(_alone(game, solution, learning) for learning in learnings), _deviators(audit)]
    said += _deterrence(solution)
    if audit.seeds == 1:
        said.append("One seed gives no interval, so a difference may be chance.")
    return tuple(sentence[0].upper() + sentence[1:] for sentence in said)


def _self_play(game: Game, solution: Solution, audit: Audit, diagnostics: Diagnostics, goal: str) -> str:
    exact, name = solution.players[0], NAMES[audit.lineup]
    returns = np.array([player.on_path_by_seed for player in audit.players])
    short = int((returns.min(axis=0) < exact.egalitarian - TOLERANCE * yardstick(game, exact)).sum())
    target = f"the {goal}, {_show(exact.egalitarian)}"
    if not short:
        return f"{name} learns {target}, to within {TOLERANCE:.0%}{in_seeds(audit.seeds, audit.seeds)}."
    mean = _show(float(returns.mean()))
    costly = diagnostics.losses[:1] if game.state_count > 1 else ()
    place = "".join(f" It loses most in the state {loss.state}." for loss in costly)
    return (
        f"{name} falls short of {target}, by more than {TOLERANCE:.0%}{in_seeds(short, audit.seeds)}: its "
        f"policy is worth {mean} on average.{place} More stages may help."
    )


def side_of(leads: ArrayLike, allowed: float) -> str:
    """Where some seeds' leads stand. A difference must be past both the tolerance and the sampling error.

    A mean within the tolerance counts as level only if the seeds are not scattered widely around it.
    """
    lead, margin = map(float, mean_and_margin(leads))
    if abs(lead) <= allowed:
        return "unclear" if margin > _WIDEST_LEVEL * allowed else "at"
    return "unclear" if abs(lead) <= margin else "above" if lead > 0 else "below"


def _opponents(game: Game, solution: Solution, fcl: Learning, others: Sequence[Learning]) -> str:
    allowed, own = TOLERANCE * yardstick(game, solution.players[-1]), fcl.players[-1]
    groups: dict[str, list[str]] = {side: [] for side in _AGAINST_FCL}
    for opponent in (learning.players[-1] for learning in others):
        side = side_of(np.subtract(opponent.by_seed, own.by_seed), allowed)
        groups[side].append(f"{NAMES[opponent.learner]} ({_show(opponent.mean_return)})")
    claims = [
        f"{_listed(names)} {_AGAINST_FCL[side].format('s' * (len(names) == 1))}"
        for side, names in groups.items()
        if names
    ]
    return f"Against it, {', and '.join(claims)} ({_show(own.mean_return)})."


def _deviators(audit: Audit) -> str:
    weakest, name = audit.weakest, NAMES[audit.lineup]
    if not audit.ok:
        options = f"-l {audit.lineup} --seeds {audit.seeds} --stages {audit.stages}"
        options += f" --seed {audit.seed}" if audit.seed else ""
        return (
            f"{name} fails the exact audit{in_seeds(len(audit.failed_seeds), audit.seeds)}: a deviator in "
            f"{weakest.name}'s seat can gain up to {_show(weakest.worst_gain)} a stage. "
            f"To see how, give the same game to `gamespec audit {options}`."
        )
    most = f"more than {_show(weakest.worst_gain)} a stage" if weakest.worst_gain > 0 else "anything"
    return (
        f"{name} passes the exact audit{in_seeds(audit.seeds, audit.seeds)}: once it is frozen, no "
        f"strategy in any one seat can gain {most} in the long run."
    )


def _alone(game: Game, solution: Solution, learning: Learning) -> str:
    groups: dict[str, list[str]] = {"below": [], "at": [], "above": [], "unclear": []}
    for player, exact in zip(learning.players, solution.players, strict=True):
        side = side_of(np.subtract(player.by_seed, exact.egalitarian), TOLERANCE * yardstick(game, exact))
        groups[side].append(player.name)
    named = {
        side: "everyone" if len(names) == game.player_count else _listed(names)
        for side, names in groups.items()
        if names
    }
    goal, who = "optimum" if game.is_team_game else "egalitarian value", NAMES[learning.lineup]
    unclear = named.pop("unclear", None)
    if not named:
        return f"{who} in every seat varies too much between seeds to place against the {goal}."
    sides = ", and ".join(f"{names} {side}" for side, names in named.items())
    doubt = f" For {unclear} the seeds vary too much to tell." if unclear else ""
    return f"{who} in every seat leaves {sides} the {goal}.{doubt}"


def _deterrence(solution: Solution) -> Iterator[str]:
    everyone = len(solution.players)
    if free := [player.name for player in solution.players if math.isinf(player.k)]:
        yield (
            f"No finite punishment deters {'anyone' if len(free) == everyone else _listed(free)} here (k is "
            "infinite): a departure gains, and being punished costs nothing. A long punishment only spreads "
            "that gain thin."
        )
    if weak := [player for player in solution.players if player.k_formula < player.k < math.inf]:
        whom = "" if len(weak) == everyone else f" {_listed(player.name for player in weak)}"
        worst = max(weak, key=lambda player: player.k - player.k_formula)
        counts = f"it gives K = {worst.k_formula:,}, where it takes k = {worst.k:,}"
        yield f"The FCL paper's Eq. 5 would not deter{whom}: {counts}."


def _listed(names: Iterable[str]) -> str:
    *most, last = names
    return f"{', '.join(most)} and {last}" if most else last


def _show(value: float) -> str:
    return show_number(value, 4)
