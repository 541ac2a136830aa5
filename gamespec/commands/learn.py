"""`gamespec learn`"""

from gamespec.commands.learners import LearnerNames, seated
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
    learner: LearnerNames = None,
    seeds: Seeds = 20,
    stages: Stages = None,
    seed: Seed = 0,
    settings: Settings = None,
    limit: LimitSettings = None,
    as_json: Json = False,
) -> None:
    """Train one line-up of learners, beside the exact values."""
    limits = read_limits(limit)
    with working() as progress, seated(learner) as learners:
        loaded = load_game(game, settings, limits, progress)
        from gamespec.analysis.learning import learn

        learning = learn(
            loaded, learners, seeds=seeds, stages=stages, seed=seed, limits=limits, progress=progress
        )
    print_result(learning, as_json)
