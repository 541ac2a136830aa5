"""`gamespec solve`"""

from typing import Annotated

import typer

from gamespec.commands.options import GameName, Json, LimitSettings, Settings, load_game, read_limits
from gamespec.commands.output import print_result
from gamespec.commands.progress import working


def command(
    game: GameName,
    method: Annotated[
        str, typer.Option(metavar="tuned|lp", help="lp is a slower second opinion, through cvxpy.")
    ] = "tuned",
    settings: Settings = None,
    limit: LimitSettings = None,
    as_json: Json = False,
) -> None:
    """Compute the exact egalitarian and minimax values, and K."""
    limits = read_limits(limit)
    with working() as progress:
        loaded = load_game(game, settings, limits, progress)
        from gamespec.analysis.solving import solve

        solution = solve(loaded, method=method, limits=limits, progress=progress)
    print_result(solution, as_json)
