"""Which replays a report has: what was learned, the exact plan, a punishment and a deviation that pays."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from gamespec.analysis.auditing import Audit
from gamespec.errors import LimitError
from gamespec.reports.recording import record, scripted_departure, seat_strategies
from gamespec.reports.replays import Replay, punishment_replay, quiet_replay
from gamespec.solvers.exact.solution import Solution
from gamespec.solvers.strategies import Strategy, TeamStrategy

_SCRIPT = (
    "{name} is scripted: it leaves the plan once, where that tempts most, makes the best of its punishment, "
    "and then keeps to the plan. It faces {team}."
)


class Frozen(NamedTuple):
    lineup: str
    strategies: Sequence[Strategy]


def replays_of(solution: Solution, frozen: Frozen | None, audit: Audit | None) -> Iterator[Replay | str]:
    """A sentence stands for a replay that cannot be made."""
    game, limits = solution.playbook.game, solution.playbook.limits
    everyone = tuple(range(game.player_count))
    teams = [each for each in (frozen.strategies if frozen else ()) if isinstance(each, TeamStrategy)]
    punisher = next((team for team in teams if team.punishments), None)
    cooperates = punisher is not None and punisher.seats == everyone
    if frozen:
        steps = record(seat_strategies(game, frozen.strategies, limits))
        roles = max((len(team.plans) for team in teams), default=1)
        title = "Cooperation" if cooperates else "Learned play"
        yield quiet_replay(game, steps, roles, title, f"The agents of {frozen.lineup}, frozen after run 0.")
    if not cooperates:
        plan = TeamStrategy(everyone, solution.plans, solution.playbook.lottery)
        steps = record(seat_strategies(game, [plan], limits))
        yield quiet_replay(game, steps, len(plan.plans), "Cooperation", "The exact egalitarian plan.")
    if game.is_team_game:
        yield "All players get the same reward, so there is nothing to punish."
    elif frozen and punisher:
        yield _punishment(solution, frozen.strategies, punisher, f"the frozen agents of {frozen.lineup}")
    else:
        try:
            folk = solution.folk(everyone)
        except LimitError:
            yield "The exact punishments are past the `table_bytes` limit, so none is replayed."
        else:
            yield _punishment(solution, [folk], folk, "the exact folk strategy")
    if audit and not audit.ok:
        yield _best_deviation(solution, audit)


def _punishment(
    solution: Solution, strategies: Sequence[Strategy], team: TeamStrategy, who: str
) -> Replay | str:
    game, limits = solution.playbook.game, solution.playbook.limits

    def temptation(seat: int) -> tuple[bool, bool, float, int]:
        gain = round(solution.players[seat].largest_gain / game.reward_scale, 9)
        return game.action_counts[seat] > 1, seat not in team.seats, gain, seat

    seat = max((seat for seat in range(game.player_count) if team.seats != (seat,)), key=temptation)
    steps = record(scripted_departure(game, strategies, team, seat, limits))
    caption = _SCRIPT.format(name=game.players[seat], team=who)
    replay = punishment_replay(solution, steps, seat, "A punishment", caption)
    return replay or f"{game.players[seat]} had no way to leave the plan, so no punishment is replayed."


def _best_deviation(solution: Solution, audit: Audit) -> Replay:
    game, weakest = solution.playbook.game, audit.weakest
    seat, deviation, title = game.players.index(weakest.name), weakest.deviation, "The best deviation"
    caption = f"{weakest.name} plays the deviation that the audit found, against run {weakest.worst_seed}."
    if deviation.punishment_stages is not None:
        steps = record(deviation.match(audit.stages or 1))
        if replay := punishment_replay(solution, steps, seat, title, caption):
            timeline = replay.timeline and replace(replay.timeline, title=f"{title}, stage by stage")
            return replace(replay, timeline=timeline)
    return replace(
        quiet_replay(game, record(deviation.match(audit.stages or 1)), 1, title, caption), marked=seat
    )
