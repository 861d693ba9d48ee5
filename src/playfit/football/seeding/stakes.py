"""What each NFL team has to play for in a season's last week, for the forecaster.

The week is played out `_COMPLETIONS` ways by coin flips, every season at once. A seed that moves in
none of them is taken as fixed. That misses a move which needs about seven results to fall right,
and is several times as fast as the proofs of `clinching`.
"""

import numpy as np
import polars as pl

from playfit.football.data.leagues import NFL
from playfit.football.data.schedule import Schedule
from playfit.football.data.teams import FIRST_NFL_SEASON, NFL_TEAMS, TEAMS, franchise, team_names
from playfit.football.seeding.bracket import nfl_bracket
from playfit.football.seeding.games import HOME_OUTCOME, WIN, GameSlots
from playfit.football.seeding.tiebreakers import (
    FinishedSeasons,
    places_in,
    rank_conferences,
    rank_divisions,
)

_COMPLETIONS = 96
_MOST_OPEN = 24  # the week's 16 games, and a few left from earlier weeks
_FEWEST_GAMES = 240  # of 256 or 272, for a table to be a whole season
_UNSEEDED = 8
_SCHEMA = {"season": int, "week": int, "team": str, "has_clinched": bool, "seed_locked": bool}


def last_week_stakes(schedule: Schedule) -> pl.DataFrame:
    """Whether each team `has_clinched` a playoff place, and has its `seed_locked` too.

    Only earlier weeks' results are used. There are rows for the last `week` of each `season` from
    2002 that has come that far.
    """
    games = _seasons_at_their_last_week(schedule)
    if games.is_empty():
        return pl.DataFrame(schema=_SCHEMA)
    teams = games.unique("home", maintain_order=True)
    slots = GameSlots(games, len(teams))

    # Every season gets the same flips, so that none depends on which others are in the table.
    random = np.random.default_rng(0)
    coins = random.random((_COMPLETIONS, 32)).T[teams["home"] % 32]
    half_and_half = (np.arange(_COMPLETIONS) % 2 * WIN).astype(np.int8)
    flips = random.permuted(np.tile(half_and_half, (_MOST_OPEN, 1)), axis=1)
    season_of_game = slots.home // 32
    place_in_season = np.arange(len(slots.home)) - np.searchsorted(season_of_game, season_of_game)
    finished = FinishedSeasons(slots.opponents, slots.outcomes(flips[place_in_season]), coins)

    run = np.arange(_COMPLETIONS)
    field = rank_conferences(finished, rank_divisions(finished), run, _UNSEEDED - 1)
    seeds = places_in(field, len(teams), _UNSEEDED)
    has_clinched = seeds.max(axis=1) <= [nfl_bracket(year).size for year in teams["season"]]
    return teams.select(
        "season",
        week="last_week",
        team="home_team",
        has_clinched=has_clinched,
        seed_locked=has_clinched & (np.ptp(seeds, axis=1) == 0),
    )


def _seasons_at_their_last_week(schedule: Schedule) -> pl.DataFrame:
    """Their regular seasons with the last week blank. The nth's teams are numbered from 32 n."""
    season = pl.col("season")
    games = schedule.frame.select("season", "week", "playoff", *TEAMS, outcome=HOME_OUTCOME)
    games = games.filter(season >= FIRST_NFL_SEASON, playoff=False)
    if schedule.league != NFL or games.is_empty():
        return games.clear()
    places = {code: at for at, code in enumerate(NFL_TEAMS)}
    numbers = {name: places.get(franchise(name)) for name in team_names(games)}
    last_week = season.replace_strict({year: NFL.last_week(year) for year in schedule.seasons})
    is_earlier = pl.col("week") < pl.col("last_week")
    is_whole = (
        (pl.len() >= _FEWEST_GAMES)
        & (pl.col("home").n_unique() == 32)
        & (pl.col("outcome").null_count() <= _MOST_OPEN)
        & ~is_earlier.all()
    )
    return (
        games.lazy()
        .with_columns(
            home=pl.col("home_team").replace_strict(numbers, return_dtype=pl.Int64),
            away=pl.col("away_team").replace_strict(numbers, return_dtype=pl.Int64),
            last_week=last_week,
        )
        .with_columns(pl.when(is_earlier).then("outcome"))
        .drop_nulls(["home", "away"])
        .filter(is_whole.over("season"))
        .with_columns(pl.col("home", "away") + 32 * season.rle_id())
        .sort("home", "away", "week")
        .collect()
    )
