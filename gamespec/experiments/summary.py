"""The result of an experiment, from its stored runs."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gamespec.analysis.learning import Learning, summarise_players
from gamespec.analysis.statistics import show_interval
from gamespec.results import Result, Table, show_number
from gamespec.solvers.learners.training import Run, lineup_title


@dataclass(frozen=True)
class CaseResult:
    """One line-up in one game."""

    params: Mapping[str, str]
    learning: Learning
    run_numbers: tuple[int, ...]
    measures: Mapping[str, tuple[tuple[float, ...], ...]]  # name: [run][player]

    def mean(self, measure: str) -> list[float] | None:
        """For each player, if it was measured."""
        return np.mean(self.measures[measure], axis=0).tolist() if measure in self.measures else None


@dataclass(frozen=True)
class ExperimentResult(Result):
    name: str
    folder: Path
    cases: tuple[CaseResult, ...]
    new_runs: int

    def curves(self) -> Iterator[dict[str, Any]]:
        """Every case's tidy learning curves."""
        for case in self.cases:
            yield from case.learning.curves()

    def by_game(self) -> dict[str, list[CaseResult]]:
        games: dict[str, list[CaseResult]] = {}
        for case in self.cases:
            games.setdefault(case.learning.game, []).append(case)
        return games

    def tables(self) -> tuple[Table, ...]:
        runs = sum(len(case.run_numbers) for case in self.cases)
        closing = f"{runs:,} run{'s' * (runs != 1)} in {self.folder}, {self.new_runs:,} of them new."
        return (
            *(_game_table(game, cases) for game, cases in self.by_game().items()),
            Table(self.name, notes=(closing,)),
        )

    def records(self) -> list[dict[str, Any]]:
        """One row for each case, player and run."""
        rows = []
        for case in self.cases:
            shared: dict[str, Any] = {"stages": case.learning.stages, "seed": case.learning.seed}
            shared |= {f"param_{name}": value for name, value in case.params.items()}
            for index, row in enumerate(case.learning.records()):
                seat, run = divmod(index, len(case.run_numbers))
                measured = {name: values[run][seat] for name, values in case.measures.items()}
                rows.append(row | {"run": case.run_numbers[run]} | shared | measured)
        return rows

    def to_dict(self) -> dict[str, Any]:
        cases = [
            case.learning.to_dict()
            | {"params": dict(case.params), "measures": {name: case.mean(name) for name in case.measures}}
            for case in self.cases
        ]
        return {"name": self.name, "folder": str(self.folder), "new_runs": self.new_runs, "cases": cases}


def summarise_records(
    name: str, folder: Path, records: Iterable[dict[str, Any]], new_runs: int
) -> ExperimentResult:
    groups: dict[str, list[dict[str, Any]]] = {}
    for record in records:
        groups.setdefault(json.dumps(record["settings"], sort_keys=True), []).append(record)
    return ExperimentResult(name, folder, tuple(map(_case, groups.values())), new_runs)


def _case(records: list[dict[str, Any]]) -> CaseResult:
    first, settings = records[0], records[0]["settings"]
    arrays: list[dict[str, Any]] = [
        {k: np.array(v) for k, v in record["record"].items()} for record in records
    ]
    runs = tuple(Run(**fields) for fields in arrays)
    exact = list(zip(first["egalitarian"], first["minimax"], strict=True))
    learning = Learning(
        game=settings["game"],
        lineup=lineup_title(settings["learners"]),
        stages=settings["stages"],
        seed=settings["seed"],
        players=summarise_players(first["players"], settings["learners"], runs, exact),
        notes=tuple(first.get("notes", ())),
        free_flow=first["free_flow"],
        runs=runs,
    )
    measures = {name: tuple(tuple(each["measures"][name]) for each in records) for name in first["measures"]}
    return CaseResult(settings["params"], learning, tuple(record["run"] for record in records), measures)


def _game_table(game: str, cases: list[CaseResult]) -> Table:
    """A row for each line-up's first seat; the JSON and the records have every seat."""
    measures = list(dict.fromkeys(name for case in cases for name in case.measures))
    varied = [key for key in ("stages", "seed") if len({getattr(case.learning, key) for case in cases}) > 1]
    rows = []
    for case in cases:
        player = case.learning.players[0]
        label = (case.learning.lineup, *(str(getattr(case.learning, key)) for key in varied))
        means = (show_number(next(iter(case.mean(name) or ()), None), 4) for name in measures)
        rows.append((*label, show_number(player.mean_return, 4), show_interval(player.ci95), *means))
    methods = dict.fromkeys(case.learning.method for case in cases)
    exact = f"Egalitarian {show_number(player.egalitarian)}, minimax {show_number(player.minimax)}."
    notes = [f"{each.learning.lineup}: {note}" for each in cases for note in each.learning.notes]
    if case.learning.free_flow is not None:
        notes = []
        exact = f"No exact values; the free-flow bound is {show_number(case.learning.free_flow)}."
    columns = ("line-up", *varied, "return", "95% interval", *(name.replace("_", " ") for name in measures))
    return Table(f"{game}, for {player.name}", columns, tuple(rows), (" ".join([exact, *methods]), *notes))
