"""Charts over training time: what learners earn, how much they are punished, and what they have learned."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from gamespec.analysis.diagnostics import OF_A_PLAN, QUANTITIES, Diagnostics, Reading
from gamespec.analysis.learning import Learning, PlayerLearning
from gamespec.analysis.statistics import mean_and_margin
from gamespec.array_types import Floats
from gamespec.reports.chart import Chart, Level, Series
from gamespec.reports.palette import DEFECTION, EGALITARIAN, MINIMAX, Look, look_of, looks_of
from gamespec.results import show_number

MOST_SEATS = 6
PER_STAGE = "return per stage"

Line = tuple[str, Learning, int]
"""A label, a line-up and one of its seats."""

_LEARNED = (
    ("Cooperation, V^c", {"egalitarian": "estimate", "greedy_return": "greedy policy"}, EGALITARIAN),
    ("Retaliation, V^r", {"minimax": "estimate", "punished_return": "best return if punished"}, MINIMAX),
    ("Defection, V^d", {"defection": "estimate"}, DEFECTION),
    ("Stages of punishment", {"k_formula": "K (Eq. 5), estimate", "k": "k, estimate"}, EGALITARIAN),
)
_CAPTIONS = {
    "greedy_return": "The greedy policy is frozen at each checkpoint and valued exactly.",
    "punished_return": "The best return is exact, against the punishment as learned so far.",
    "defection": OF_A_PLAN,
}


def returns_chart(title: str, lines: Sequence[Line], team: bool = False) -> Chart:
    """The exact lines are those of the first seat given."""
    _, first, seat = lines[0]
    return Chart(
        name="curves",
        title=title,
        x_label="stage",
        y_label=PER_STAGE,
        series=_series(lines, [[run.returns[:, seat] for run in each.runs] for _, each, seat in lines]),
        levels=exact_levels(first.players[seat].egalitarian, first.players[seat].minimax, team),
    )


def lineups_chart(title: str, learnings: Sequence[Learning], seat: int, team: bool = False) -> Chart:
    """One line a line-up, for one seat."""
    names = [learning.lineup for learning in learnings]
    labels = [
        f"{name} ({index + 1}; {learning.stages:,} stages)" if names.count(name) > 1 else name
        for index, (name, learning) in enumerate(zip(names, learnings, strict=True))
    ]
    lines = [(label, learning, seat) for label, learning in zip(labels, learnings, strict=True)]
    return returns_chart(title, lines, team)


def seat_charts(learning: Learning, team: bool) -> list[Chart]:
    """One line a seat. Seats with the same exact values share a chart."""
    if team:
        return [returns_chart("What the team earns", [(learning.lineup, learning, 0)], team)]
    groups: defaultdict[tuple[str, str], list[Line]] = defaultdict(list)
    for seat, player in list(enumerate(learning.players))[-MOST_SEATS:]:
        exact = show_number(player.egalitarian), show_number(player.minimax)
        groups[exact].append((_seated(player), learning, seat))
    return [
        returns_chart(
            f"What {learning.players[lines[0][2]].name if len(lines) == 1 else 'each seat'} earns", lines
        )
        for lines in groups.values()
    ]


def punished_charts(learnings: Sequence[Learning]) -> list[Chart]:
    """Nothing if nobody was ever punished."""
    lines = [
        (_seated(player) if len(learnings) == 1 else learning.lineup, learning, seat)
        for learning in learnings
        for seat, player in enumerate(learning.players)
        if any(run.punished[:, seat].any() for run in learning.runs)
    ][:MOST_SEATS]
    shares = [[100 * run.punished[:, seat] for run in learning.runs] for _, learning, seat in lines]
    chart = Chart(
        name="punished",
        title="Time spent being punished",
        x_label="stage",
        y_label="% of stages",
        series=_series(lines, shares, (0, 100)),
        y_range=(0, 100),
        caption="Whole stages of punishment during training. A seat that was never punished has no line.",
    )
    return [chart] if lines else []


def learned_charts(diagnostics: Diagnostics, learners: dict[str, str], team: bool) -> Iterator[Chart]:
    """`learners` has the players to show, and who sat in each one's seat."""
    courses: defaultdict[tuple[str, str], list[Reading]] = defaultdict(list)
    for reading in diagnostics.readings:
        courses[reading.player, reading.quantity].append(reading)
    for title, labels, exact_look in _LEARNED:
        for player, learner in learners.items():
            shown = {name: courses[player, name] for name in labels if len(courses[player, name]) > 1}
            if not any(math.isfinite(each.mean) for course in shown.values() for each in course):
                continue
            counts = "k" in labels
            exact = {QUANTITIES[name].exact: course[0].exact for name, course in shown.items()}
            names = {"k_formula": "exact K", "k": "exact k"}
            look = look_of(learner)
            looks = (look._replace(dashes=(3, 1.5), hollow=True), look)[-len(shown) :]
            yield Chart(
                name="learned",
                title=f"{'The team' if team else title}{f', of {player}' * (not team)}",
                x_label="stage",
                y_label="stages" if counts else PER_STAGE,
                series=tuple(map(_course, (labels[name] for name in shown), shown.values(), looks)),
                levels=tuple(
                    Level(names.get(name, "exact"), value, MINIMAX if name == "k_formula" else exact_look)
                    for name, value in exact.items()
                ),
                y_range=(0, 1) if counts else None,
                caption=_count_caption(shown.values()) if counts else _CAPTIONS.get(list(shown)[-1], ""),
            )


def exact_levels(egalitarian: float | None, minimax: float | None, team: bool = False) -> tuple[Level, ...]:
    named = [("optimum" if team else "egalitarian", egalitarian, EGALITARIAN)]
    named += [] if team else [("minimax", minimax, MINIMAX)]
    return tuple(Level(label, value, look) for label, value, look in named if value is not None)


def _seated(player: PlayerLearning) -> str:
    return f"{player.name}: {player.learner}"


def _series(
    lines: Sequence[Line],
    samples: Sequence[Sequence[Floats]],
    bounds: tuple[float, float] = (-math.inf, math.inf),
) -> tuple[Series, ...]:
    series = []
    looks = looks_of(learning.players[seat].learner for _, learning, seat in lines)
    for (label, learning, _), by_seed, look in zip(lines, samples, looks, strict=True):
        mean, margin = mean_and_margin(np.array(by_seed))
        low, high = np.clip([mean - margin, mean + margin], *bounds)
        series.append(Series(label, learning.runs[0].stages, mean, look, (low, high)))
    return tuple(series)


def _course(label: str, readings: Sequence[Reading], look: Look) -> Series:
    means = [each.mean if math.isfinite(each.mean) else math.nan for each in readings]
    low, high = np.array([each.ci95 or (math.nan, math.nan) for each in readings]).T
    return Series(label, [each.stage for each in readings], means, look, (low, high))


def _count_caption(courses: Iterable[Sequence[Reading]]) -> str:
    readings = [each for course in courses for each in course]
    words = ["Means are over the seeds whose estimate is finite."] * any(r.infinite_seeds for r in readings)
    words += ["An infinite exact value has no line."] * any(math.isinf(each.exact) for each in readings)
    return " ".join(words)
