"""A finished NFL regular season: its standings, what settled each tie, and its playoffs so far."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from playfit.arrays import Floats, Ints
from playfit.errors import InputError, check_seed, counted
from playfit.football.data.schedule_reader import ScheduleLike, read_schedule
from playfit.football.data.teams import FIRST_NFL_SEASON
from playfit.football.seeding.bracket import Playoffs, nfl_bracket
from playfit.football.seeding.draft import draft_order
from playfit.football.seeding.games import SeasonGames
from playfit.football.seeding.tiebreakers import (
    WITHIN_DIVISION,
    FinishedSeasons,
    StepTried,
    places_in,
    rank_conferences,
    rank_divisions,
)
from playfit.notebook import Tabular

_COIN_TRIES = 200  # enough to meet each order of four teams


@dataclass(frozen=True)
class Tiebreak:
    """One step that split tied teams: at `place`, it put `kept` ahead of `dropped`."""

    group: str
    place: str
    kept: tuple[str, ...]
    dropped: tuple[str, ...]
    step: str

    def __str__(self) -> str:
        kept = " and ".join(self.kept)
        dropped = " and ".join(self.dropped)
        return f"{self.group}, {self.place}: {kept} over {dropped}, by {self.step}"


@dataclass(frozen=True, eq=False, repr=False)
class Standings(Tabular):
    """Final standings.

    Attributes:
        season: Its year.
        table: Each team's record, `division_place`, `seed` (null if it missed the playoffs),
            `conference_place`, and draft `pick` before trades (null until its round is over).
        tiebreaks: The steps that split tied teams, in divisions and for seeds.
        bracket: The playoff games whose teams are known, with their seeds and any scores. It is
            empty if the seeds depend on a coin, or don't give the first round that is listed.
        field: The seeded teams, as `Playoffs` takes them. None if there is no `bracket`.
        coins: The numbers that decided any coin toss, as `FinishedSeasons` takes them.
        notes: What was assumed in reading.
    """

    season: int
    table: pl.DataFrame
    tiebreaks: tuple[Tiebreak, ...]
    bracket: pl.DataFrame
    field: Ints | None
    coins: Floats
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"<Standings: {self.season}, {counted(len(self.tiebreaks), 'tiebreak')}>"

    def to_frame(self) -> pl.DataFrame:
        return self.table


def standings(
    schedule: ScheduleLike, season: int | None = None, *, seed: int | None = 0
) -> Standings:
    """The standings of a finished NFL regular season; by default the latest."""
    check_seed(seed or 0)
    schedule = read_schedule(schedule, about=season or "latest")
    games = SeasonGames.of(schedule, season)
    if not games.has_nfl_divisions:
        raise InputError(f"Standings need the NFL's 32 teams, in a season from {FIRST_NFL_SEASON}.")
    if games.open_games.height:
        left = counted(games.open_games.height, "game")
        raise InputError(f"The {games.year} regular season has {left} to go.")
    final = final_standings(games, np.random.default_rng(seed))
    return replace(final, notes=(*schedule.notes, *games.notes))


def final_standings(season: SeasonGames, random: np.random.Generator) -> Standings:
    """Rank the season many times, with new coin tosses each time.

    If the playoffs are listed, a run that gives their first round shows how any toss fell. If they
    are not, the seeds are settled only when every run gives the same ones.
    """
    playoffs = Playoffs(nfl_bracket(season.year), season)
    size = playoffs.bracket.size
    outcomes = season.slots.outcomes(np.empty((0, _COIN_TRIES), np.int8))
    log: list[StepTried] = []
    tried = FinishedSeasons(season.slots.opponents, outcomes, random.random((32, _COIN_TRIES)), log)
    divisions = rank_divisions(tried)
    ranked = rank_conferences(tried, divisions, np.arange(_COIN_TRIES), 16)
    fields = ranked[:size]
    first_round = season.playoff_games.filter(pl.col("week") == pl.col("week").min())
    agrees = playoffs.listed_games_met(fields)[0] >= first_round.height
    is_settled = agrees.any() if first_round.height else not np.ptp(fields, axis=2).any()
    run = agrees.argmax()
    field = fields[..., [run]]
    steps = _tiebreaks(season, [each for each in log if each.place <= size], run)
    tiebreaks = sorted(steps, key=lambda each: ("seed" in each.place, each.group))

    reached = playoffs.every_way(field).reached
    orders = {
        "division_place": divisions,
        "seed": fields,
        "conference_place": ranked,
        "pick": draft_order(tried, divisions, reached[:, :1]),
    }
    places = {name: places_in(order)[:, run] for name, order in orders.items()}
    # A playoff team's pick is not known until the round in which it loses is over.
    open_rounds = reached[np.ptp(reached, axis=1) > 0]
    first_open_round = open_rounds.min(initial=32) if is_settled else 1
    places["pick"][reached[:, 0] >= first_open_round] = 0
    known_places = pl.DataFrame(places).select(pl.all().cast(int).replace(0, None))
    bracket = playoffs.to_frame(field)
    return Standings(
        season.year,
        season.records().hstack(known_places).sort("division_name", "division_place"),
        tuple(tiebreaks),
        bracket if is_settled else bracket.clear(),
        field if is_settled else None,
        tried.coins[:, [run]],
    )


def _tiebreaks(season: SeasonGames, log: list[StepTried], run: np.intp) -> Iterator[Tiebreak]:
    """The steps that split a tie in one run."""
    for ladder, number, step, ties, kept in log:
        in_division = ladder is WITHIN_DIVISION
        place = f"place {number} in the division" if in_division else f"seed {number}"
        entries = season.members[ties.team].with_columns(tie=ties.tie, kept=kept)
        for tie in entries.filter(ties.run == run).partition_by("tie"):
            group = tie["division" if in_division else "conference"][0]
            dropped = tuple(tie.remove("kept")["team"])
            if dropped:
                yield Tiebreak(group, place, tuple(tie.filter("kept")["team"]), dropped, step)
