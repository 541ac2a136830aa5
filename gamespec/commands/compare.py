"""`gamespec compare`"""

from gamespec.commands.options import (
    GameName,
    Json,
    LimitSettings,
    Seed,
    Seeds,
    Settings,
    Stages,
    load_game,
    read_limits,
)
from gamespec.commands.output import print_result
from gamespec.commands.progress import working


def command(
    game: GameName,
    seeds: Seeds = 20,
    stages: Stages = None,
    seed: Seed = 0,
    settings: Settings = None,
    limit: LimitSettings = None,
    as_json: Json = False,
) -> None:
    """Verify, solve, train and audit: learned against exact."""
    limits = read_limits(limit)
    with working() as progress:
        loaded = load_game(game, settings, limits, progress)
        from gamespec.analysis.comparison import compare

        comparison = compare(loaded, seeds=seeds, stages=stages, seed=seed, limits=limits, progress=progress)
    print_result(comparison, as_json)
