"""The report: one HTML page that needs nothing else. Its script only turns pages, and is given no data."""

import base64
import hashlib
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib.resources import files
from itertools import count
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from gamespec import __version__
from gamespec.analysis.auditing import Audit
from gamespec.analysis.comparison import Comparison
from gamespec.analysis.drawing import draw_game, picture_of
from gamespec.analysis.verification import Verification, verify
from gamespec.files import write_atomically
from gamespec.game import Game
from gamespec.reports.board_scenes import scene_of
from gamespec.reports.chart import Chart
from gamespec.reports.contents import Contents, contents_of
from gamespec.reports.outputs import MAKER
from gamespec.reports.palette import look_of
from gamespec.reports.rendering import chart_svg
from gamespec.reports.replays import Frame, Replay
from gamespec.reports.scenes import Moment, PayoffScene, Scene, tag
from gamespec.results import Result, Table, printable, show_number

MOST_CHARTS, MOST_ROWS, LONGEST_TEXT = 24, 200, 2_000  # in a section, a table, and a string or picture
_NUMBER = re.compile(r"(?:[-+\d.,e%() ]|to|infinite)*+")


class Section(NamedTuple):
    anchor: str
    title: str
    lead: str = ""
    tables: Sequence[Table] = ()
    charts: Sequence[Chart] = ()
    folded: Sequence[Table] = ()  # closed until asked for
    drawing: Markup | None = None
    replays: Sequence[Replay | str] = ()


class Figure(NamedTuple):
    """A headline."""

    label: str
    value: str
    tone: str = ""


def report(result: Result | Contents, path: str | os.PathLike[str]) -> None:
    """Write a result as one self-contained HTML page, with the sections that apply to it.

    A file already at `path` is replaced only once the new one is whole.
    """
    page = _render(contents_of(result))
    with write_atomically(path) as stream:
        stream.write(page.encode())


def _render(contents: Contents) -> str:
    game, verification = contents.game, _verification(contents)
    scene, salts = game and scene_of(game), count()
    environment = Environment(
        loader=PackageLoader("gamespec.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_as_text,
    )
    environment.filters |= {
        "svg": lambda chart: Markup(chart_svg(chart, str(next(salts)))),
        "number": lambda value: show_number(value, 4),
        "colour": lambda learner: look_of(learner).colour,
        "numeric": lambda cells: all(map(_NUMBER.fullmatch, cells)),
    }
    script = _asset("replay.js")
    return environment.get_template("page.html.jinja").render(
        maker=MAKER,
        version=__version__,
        name=contents.name,
        game=game,
        headlines=list(_headlines(contents, verification)),
        conclusion=_conclusion(contents),
        sections=[each for each in _sections(contents, verification, scene) if any(each[3:])],
        backdrop=scene and tag("g", Markup().join(scene.backdrop()), "scene", id="backdrop"),
        picture=lambda frame, replay: _picture(game, scene, frame, replay) if game else "",
        settings=_settings(contents),
        most_charts=MOST_CHARTS,
        most_rows=MOST_ROWS,
        style=Markup(_asset("page.css") + _asset("scene.css")),
        script=Markup(script),
        script_hash=Markup(base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()),
    )


def _asset(name: str) -> str:
    return files("gamespec.reports").joinpath("templates", name).read_text("utf-8")


def _as_text(value: object) -> object:
    if not isinstance(value, str) or isinstance(value, Markup):
        return value
    cut = value if len(value) <= LONGEST_TEXT else f"{value[:LONGEST_TEXT]}…"
    return "\n".join(map(printable, cut.split("\n")))


def _verification(contents: Contents) -> Verification | None:
    if isinstance(contents.result, Comparison):
        return contents.result.verification
    if not contents.solution:
        return None
    game = contents.solution.playbook.game  # its `expect:` block would cost another solve
    return verify(
        replace(game, expect=None) if game.expect else game, limits=contents.solution.playbook.limits
    )


def _headlines(contents: Contents, verification: Verification | None) -> Iterator[Figure]:
    if verification:
        yield Figure("verdict", verification.verdict)
    if contents.solution and contents.game:
        names = {"egalitarian": "egalitarian value", "minimax": "minimax value", "k": "stages that deter, k"}
        for key, label in ({"egalitarian": "optimum"} if contents.game.is_team_game else names).items():
            values = [getattr(player, key) for player in contents.solution.players]
            ends = dict.fromkeys(show_number(end, 5) for end in (min(values), max(values)))
            yield Figure(label, " to ".join(ends))
    if audit := contents.audit:
        yield Figure(f"audit of {audit.lineup}", *(("passes", "good") if audit.ok else ("fails", "bad")))


def _settings(contents: Contents) -> str:
    """What it takes to get these numbers again."""
    runs = {(len(each.runs), each.stages, each.seed) for each in contents.learnings}
    if (audit := contents.audit) and audit.stages:
        runs.add((audit.seeds, audit.stages, audit.seed))
    return "Seeds: {:,}. Stages a run: {:,}. Master seed: {}.".format(*runs.pop()) if len(runs) == 1 else ""


def _conclusion(contents: Contents) -> tuple[str, ...]:
    if isinstance(contents.result, Comparison):
        return contents.result.conclusion
    return (contents.result.verdict,) if isinstance(contents.result, Audit) else ()


def _sections(
    contents: Contents, verification: Verification | None, scene: Scene | None
) -> Iterator[Section]:
    result, solution, audit, diagnostics = (
        contents.result,
        contents.solution,
        contents.audit,
        contents.diagnostics,
    )
    if solution and verification:
        yield _game_section(solution.playbook.game, scene)
        verdict, *details = verification.tables()
        yield Section(
            "verdict",
            "Symmetry",
            tables=[replace(verdict, title=""), *(each for each in details if not each.rows)],
            folded=[each for each in details if each.rows],
        )
        charts = (*contents.region, *(() if audit else contents.seats))
        yield Section("exact", "Exact values", "", solution.tables(), charts)
    bands = "Lines are means over seeds, and bands their 95% intervals. Black and grey lines are exact."
    if isinstance(result, Comparison):
        yield Section("learning", "Learning", bands, [result.returns_table()], contents.curves)
    elif contents.learnings:
        yield Section("learning", "Learning", bands, result.tables(), contents.curves)
    elif not (solution or diagnostics):
        yield Section("result", "Result", "", result.tables(), contents.seats)
    if diagnostics:
        yield Section("learned", "Learned against exact", "", diagnostics.tables(), contents.learned)
    if audit:
        lead = "The agents are frozen, and each seat in turn is given to the best deviator that could exist."
        yield Section("audit", "Audit", lead, replace(audit, diagnostics=None).tables(), contents.seats)
    yield Section("punishment", "Punishment", charts=(*contents.timelines, *contents.punished))
    lead = "Step with the buttons, or with the arrow keys, Home and End."
    yield Section("replay", "Replay", lead, replays=contents.replays)


def _game_section(game: Game, scene: Scene | None) -> Section:
    overview, drawing = draw_game(game)
    described = game.description.strip()  # the page's heading has it
    overview = Table("", notes=tuple(note for note in overview.notes if note != described))
    if scene is None or isinstance(scene, PayoffScene):
        is_long = len(drawing.rows) > 12
        return Section(
            "game", "The game", tables=[overview, drawing][: 2 - is_long], folded=[drawing] * is_long
        )
    picture = _on_backdrop(scene, Moment(int(game.start.argmax())), drawing.title)
    key = Table(drawing.title if drawing.picture else "", notes=scene.legend())
    folded = [replace(drawing, title="Transitions")] if drawing.rows else []
    return Section("game", "The game", tables=[overview, key], folded=folded, drawing=picture)


def _on_backdrop(scene: Scene, moment: Moment, label: str) -> Markup:
    return scene.svg([tag("use", href="#backdrop"), *scene.marks(moment)], label)


def _picture(game: Game, scene: Scene | None, frame: Frame, replay: Replay) -> Markup:
    played = frame.record.played
    if scene:
        return _on_backdrop(
            scene, Moment(played.state, played.actions, replay.marked), "The game at this step"
        )
    picture = picture_of(game, played.state)
    return tag("pre", str(_as_text(picture))) if 0 < len(picture) <= LONGEST_TEXT else Markup()
