"""Replays: a bounded selection of recorded steps, each with its words."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np

from gamespec.game import Game
from gamespec.reports.chart import Chart, Series, Span
from gamespec.reports.curve_charts import exact_levels
from gamespec.reports.palette import GREY, INK, OFFENCE_TINT, PUNISHMENT_TINT, Look
from gamespec.reports.recording import MOST_STEPS, Record
from gamespec.solvers.exact.solution import Solution

MOST_FRAMES = 96
_STAGE_FRAMES = 16  # a longer stage is cut
_QUIET_STEPS, _QUIET_STAGES = 24, 6
_PUNISHED_STAGES_SHOWN = 2
_STAGES_AROUND = 3  # on the timeline, before the offence and after the punishment

Stage = Sequence[Record]


class Frame(NamedTuple):
    record: Record
    stage: int  # from 1 at the start of the replay
    earned: tuple[float, ...]  # in the stage, with this step
    words: str
    skipped: str  # what was left out just before it


@dataclass(frozen=True)
class Replay:
    title: str
    caption: str
    frames: tuple[Frame, ...]
    marked: int | None = None  # the deviator's seat
    timeline: Chart | None = None


def quiet_replay(game: Game, records: Iterable[Record], roles: int, title: str, caption: str) -> Replay:
    """A stage for each role, or more if they are short."""
    stages: list[Stage] = []
    for stage in islice(_stages(records), _QUIET_STAGES):
        stages.append(stage)
        if len(stages) >= roles and sum(map(len, stages)) >= _QUIET_STEPS:
            break
    return Replay(title, caption, _frames(game, stages, range(len(stages)), None))


def punishment_replay(
    solution: Solution, records: Iterable[Record], seat: int, title: str, caption: str
) -> Replay | None:
    """The seat's first offence, what follows, and the first stage after that. None if it never offends."""
    game, later = solution.playbook.game, _stages(records)
    before: deque[Stage] = deque(maxlen=_STAGES_AROUND)
    for offence in later:
        if any(each.phase == "offence" and each.offender == seat for each in offence):
            break
        before.append(offence)
    else:
        return None
    served, after = [], []
    for stage in later:
        if not stage[0].serving:
            after = [stage, *islice(later, _STAGES_AROUND - 1)]
            break
        served.append(stage)
    stages, at = [*before, offence, *served, *after], len(before)
    shown = [at, *range(at + 1, at + 1 + min(len(served), _PUNISHED_STAGES_SHOWN))]
    shown += [at + 1 + len(served)] if after else []
    if not after:
        caption += f" The recording stops after {MOST_STEPS:,} steps, before any forgiveness."
        stages = stages[: at + 2 + 4 * _STAGES_AROUND]
    frames = _frames(game, stages, shown, seat)
    return Replay(title, caption, frames, seat, _timeline(solution, stages, seat))


def _stages(records: Iterable[Record]) -> Iterator[Stage]:
    return (list(steps) for _, steps in groupby(records, lambda each: each.played.stage))


def _frames(game: Game, stages: Sequence[Stage], shown: Iterable[int], seat: int | None) -> tuple[Frame, ...]:
    frames: list[Frame] = []
    last_stage = None
    for index in shown:
        stage, last_step = stages[index], -1
        earned = np.cumsum([each.played.rewards for each in stage], axis=0)
        forgiven = seat is not None and bool(frames) and not stage[0].serving
        for step in _steps_shown(stage):
            skipped = _left_out(step - last_step - 1, "step")
            if last_step < 0 and last_stage is not None:
                skipped = _left_out(index - last_stage - 1, "more stage", " of punishment")
            words = _words(game, stage[step], seat if forgiven and step == 0 else None)
            frames.append(Frame(stage[step], index + 1, tuple(earned[step].tolist()), words, skipped))
            last_step = step
        last_stage = index
    return tuple(frames[:MOST_FRAMES])


def _steps_shown(stage: Stage) -> list[int]:
    """Of a long stage: the first steps, those round an offence, and the last."""
    offence = next((step for step, each in enumerate(stage) if each.phase == "offence"), 0)
    first = max(0, offence - _STAGE_FRAMES // 2)
    return sorted({0, *range(len(stage))[first : first + _STAGE_FRAMES - 1], len(stage) - 1})[
        -_STAGE_FRAMES - 1 :
    ]


def _left_out(count: int, thing: str, of_what: str = "") -> str:
    return f"{count:,} {thing}{'s' * (count > 1)}{of_what} left out." if count > 0 else ""


def _words(game: Game, step: Record, forgiven: int | None) -> str:
    words = [] if forgiven is None else [f"{game.players[forgiven]} is forgiven, and the plan resumes."]
    if step.offender is not None:
        name = game.players[step.offender]
        owed = (
            "for ever" if math.isinf(step.owed) else f"for {step.owed:,.0f} more stage{'s' * (step.owed > 1)}"
        )
        if step.planned is None:
            words.append(f"{name} is being punished: in this stage{f', and {owed}' * (step.owed > 0)}.")
        else:
            actions = game.actions[step.offender]
            played, planned = actions[step.played.actions[step.offender]], actions[step.planned]
            words.append(f"{name} plays {played}, where the plan says {planned}.")
            if step.owed:
                words.append(f"It will be punished {owed}.")
            elif step.played.stage_over:
                words.append("No stage of punishment is owed.")
            else:
                words.append("It will be punished for the rest of this stage.")
    if step.played.stage_over and step.played.step:
        cause = "at the horizon" if step.played.step + 1 == game.horizon else "by the discount's chance"
        words.append("The stage ends." if step.played.next_state is None else f"The stage ends {cause}.")
    return " ".join(words)


def _timeline(solution: Solution, stages: Sequence[Stage], seat: int) -> Chart | None:
    whole = [stage for stage in stages if stage[-1].played.stage_over]
    if len(whole) < 2:
        return None
    returns = np.array([np.sum([each.played.rewards for each in stage], axis=0) for stage in whole])
    numbers, exact = np.arange(1, len(whole) + 1), solution.players[seat]
    others = [player.name for index, player in enumerate(solution.players) if index != seat]
    spans, first = [], 0.5
    tints = {"offence": OFFENCE_TINT, "punishment": PUNISHMENT_TINT}
    for phase, run in groupby(whole, lambda stage: next((e.phase for e in stage if e.phase != "plan"), "")):
        last = first + len(list(run))
        spans += [Span(phase, first, last, tints[phase])] if phase else []
        first = last
    return Chart(
        name="timeline",
        title=f"A punishment of {exact.name}, stage by stage",
        x_label="stage of the replay",
        y_label="return in the stage",
        series=(
            Series(f"{exact.name}, who departs", numbers, returns[:, seat], Look(INK, "o")),
            Series(
                others[0] if len(others) == 1 else "the others' mean",
                numbers,
                np.delete(returns, seat, axis=1).mean(axis=1),
                Look(GREY, "s", hollow=True),
            ),
        ),
        levels=exact_levels(exact.egalitarian, exact.minimax),
        spans=tuple(spans),
        caption=f"One sampled play. The exact lines are {exact.name}'s expected returns.",
    )
