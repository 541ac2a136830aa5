"""A figure of learning curves with a panel for each game."""

from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure

from gamespec.analysis.learning import Learning
from gamespec.reports.curve_charts import lineups_chart
from gamespec.reports.rendering import draw_charts


def draw_curve_grid(
    panels: Mapping[str, Sequence[Learning]], *, seat: int = 0, columns: int | None = None
) -> Figure:
    """A panel for each title, with a line for what `seat` earns in each line-up, over its exact values."""
    return draw_charts([lineups_chart(title, each, seat) for title, each in panels.items()], columns)
