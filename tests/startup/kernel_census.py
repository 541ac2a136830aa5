"""Print how many signatures each kernel has after the warm-up, and again after other games and line-ups."""

import json
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import gamespec
from gamespec.jit_cache import KernelCache
from gamespec.warm_up import SHARES


def census():
    return {
        f"{name}.{key}": len(member.signatures)
        for name, module in list(sys.modules.items())
        if name.startswith("gamespec.")
        for key, member in vars(module).items()
        if isinstance(getattr(member, "_cache", None), KernelCache) and member.__module__ == name
    }


def import_kernels():
    root = Path(__file__).parents[2]
    for path in (*root.glob("gamespec/**/*.py"), *root.glob("solvers/**/*.py")):
        if "\n@kernel" in path.read_text(encoding="utf-8"):
            name = ".".join(path.relative_to(root).with_suffix("").parts)
            import_module(f"gamespec.{name.removeprefix('gamespec.')}")


def use_other_games():
    quick = {"seeds": 2, "stages": 30}
    names = (
        "ipd",
        "cake",
        "irrational",
        "rare-temptation",
        "grid-dilemma",
        "ring-small",
        "fishery",
        "soccer",
    )
    for game in map(gamespec.load, names):
        gamespec.verify(game)
        for learner in ("fcl", "fcl-planner", "q", "pg", "minimax-q", "friend-q", "folk", "random"):
            with suppress(gamespec.GamespecError):  # not every learner takes every game
                gamespec.learn(game, [learner] * (game.player_count - 1) + ["q"], **quick)
    for name in ("aipd", "asymmetric", "irrational", "overtake"):
        gamespec.compare(name, **quick)
    gamespec.learn("ring-small", "pja:d=1", limits=gamespec.Limits(states=100), seeds=1, stages=2000)
    gamespec.audit("cake", ["folk", "pg", "random"], diagnose=True, **quick)
    gamespec.evaluate("grid-dilemma", [lambda state: 0] * 2)
    gamespec.solve("turn-trap", method="lp")
    gamespec.save("grid-dilemma", "grid.npz")
    gamespec.learn("grid.npz", "fcl:preset=paper", **quick)


if __name__ == "__main__":
    import_kernels()
    for share in SHARES:
        for job in share:
            job()
    warmed = census()
    use_other_games()
    print(json.dumps({"warmed": warmed, "later": census()}))
