import itertools
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from playfit import football
from playfit.football.seeding.bracket import nfl_bracket
from playfit.football.seeding.clinching import seed_bounds
from playfit.football.seeding.games import SeasonGames
from playfit.football.seeding.stakes import last_week_stakes
from playfit.football.seeding.tiebreakers import (
    FinishedSeasons,
    places_in,
    rank_conferences,
    rank_divisions,
)


def seeds_in(season, outcomes, random):
    """Each team's seed in each completion; one past the last for missing out."""
    runs = outcomes.shape[1]
    slots = season.slots
    size = nfl_bracket(season.year).size
    finished = FinishedSeasons(slots.opponents, slots.outcomes(outcomes), random.random((32, runs)))
    field = rank_conferences(finished, rank_divisions(finished), np.arange(runs), size)
    return places_in(field, unplaced=size + 1).T


def bounds(season, fixed=(), seen=None):
    size = nfl_bracket(season.year).size
    nothing_seen = (np.full(32, size + 1), np.full(32, 1))
    return seed_bounds(season.slots, size, dict(fixed), seen or nothing_seen)


def completions(season, random, runs):
    """Many have ties, and in each one team wins out or loses out."""
    outcomes = random.choice([0, 1, 2], (season.open_games.height, runs), p=[0.45, 0.1, 0.45])
    team, wins = random.integers(32, size=runs), 2 * random.integers(2, size=runs)
    outcomes = np.where(season.slots.home[:, None] == team, wins, outcomes)
    return np.where(season.slots.away[:, None] == team, 2 - wins, outcomes)


@pytest.mark.parametrize("seed", range(24))
def test_no_completion_leaves_the_bounds_and_nearly_all_are_reached(nfl_games, seed):
    random = np.random.default_rng(seed)
    games = nfl_games(seed, ties=[0, 0.03, 0.6][seed % 3], season=2019 + seed % 2)
    season = SeasonGames.of(football.read_schedule(games))
    # Seven games within a conference are open, and in some seasons one was cancelled.
    within = np.flatnonzero(season.games.select(pl.max_horizontal("home", "away") < 16))
    chosen, row = random.choice(within, 8, replace=False), pl.int_range(pl.len())
    games = season.games.with_columns(pl.when(~row.is_in(chosen[:7])).then("outcome"))
    season = replace(season, games=games.filter((row != chosen[7]) | (seed % 4 > 0)))

    seeds = seeds_in(season, np.array([*itertools.product(range(3), repeat=7)]).T, random)
    best, worst = bounds(season)
    assert (best <= seeds).all() and (seeds <= worst).all()
    assert (best < seeds.min(axis=0)).sum() + (worst > seeds.max(axis=0)).sum() <= 1


@pytest.mark.parametrize("year", range(2002, 2022))
def test_no_completion_of_any_real_week_contradicts_a_status(real_schedule, year):
    random, whole = np.random.default_rng(year), SeasonGames.of(real_schedule, year)
    real = seeds_in(whole, np.empty((0, 1), int), random)[0]
    for week in range(1, whole.games["week"].max()):
        cut = whole.games.with_columns(pl.when(pl.col("week") <= week).then("outcome"))
        season = replace(whole, games=cut)
        seeds = seeds_in(season, completions(season, random, 200), random)
        # Taking the other seeds as seen leaves the search only the playoff places.
        out = nfl_bracket(year).size + 1
        seen = np.where(seeds.min(axis=0) < out, 1, out), seeds.max(axis=0).clip(min=out - 1)
        best, worst = bounds(season, seen=seen)
        assert (best <= seeds).all() and (seeds <= worst).all()
        assert (best <= real).all() and (real <= worst).all()


@pytest.mark.parametrize(
    ("year", "week", "clinched", "eliminated"),
    [
        (2021, 13, "", "HOU"),
        (2021, 15, "GB", "DET HOU JAX NYJ CHI"),
        (2021, 16, "KC GB DAL TB LA ARI", "DET HOU JAX NYJ CHI NYG CAR SEA"),
    ],
)
def test_the_real_clinches_are_proved(real_schedule, year, week, clinched, eliminated):
    season = SeasonGames.of(real_schedule.through(year, week))
    best, worst = bounds(season)
    assert {*np.array(season.teams)[worst <= 7]} == {*clinched.split()}
    assert {*np.array(season.teams)[best > 7]} == {*eliminated.split()}


def test_a_place_that_hangs_on_a_tie_is_not_given_up(real_schedule):
    # Tampa Bay's last hope in 2016 needed seven results, among them a tie in NYG at WAS.
    season = SeasonGames.of(real_schedule.through(2016, 16))
    game = season.open_games["home_team"].index_of("WAS")
    best = [bounds(season, {game: each})[0] for each in (0, 1, 2)]
    assert [each[season.teams.index("TB")] for each in best] == [7, 6, 7]


def test_the_last_weeks_stakes_are_as_they_were(real_schedule):
    stakes = last_week_stakes(real_schedule)
    assert stakes.height == 20 * 32
    locked = stakes.filter("seed_locked")
    assert locked.filter(season=2021).select("week", "team").rows() == [(18, "GB")]
    assert {"BAL", "BUF", "MIN"} == {*locked.filter(season=2019)["team"]}
    clinched = stakes.filter("has_clinched", season=2021)["team"]
    assert " ".join(clinched.sort()) == "ARI BUF CIN DAL GB KC LA NE PHI TB TEN"


def test_the_stakes_see_neither_the_last_week_nor_other_seasons(real_schedule):
    eve = real_schedule.through(2015, 16)
    alone = replace(eve, frame=eve.frame.filter(season=2015))
    assert last_week_stakes(alone).equals(last_week_stakes(real_schedule).filter(season=2015))
    assert last_week_stakes(alone.through(2015, 12)).is_empty()
