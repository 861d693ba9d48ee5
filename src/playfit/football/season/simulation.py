"""Playing out the rest of a season many times."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import polars as pl

from playfit.arrays import Bools, Ints
from playfit.errors import check_range
from playfit.football.data.calendar import MAX_WEEK
from playfit.football.data.drives import Drives
from playfit.football.data.schedule import Schedule
from playfit.football.forecasting.outlook import Outlook
from playfit.football.forecasting.tracking import track
from playfit.football.season.assumptions import assumptions
from playfit.football.season.bracket import Play, play_bracket
from playfit.football.season.chances import Chances
from playfit.football.season.league import League
from playfit.football.season.odds import SeasonOdds
from playfit.football.season.seeding import seed_teams
from playfit.football.season.standings import Standings, final_standings
from playfit.football.season.tally import Tally
from playfit.football.season.tiebreakers import Tables
from playfit.football.season.what_if import fix_results
from playfit.progress import Progress, silent

RUNS = 20_000
MAX_RUNS = 10_000_000

_BATCH_CELLS = 1_000_000  # games x runs at a time


def simulate_season(
    schedule: Schedule,
    drives: Drives | None = None,
    *,
    season: int | None = None,
    through_week: int | None = None,
    runs: int = RUNS,
    what_if: Sequence[str] = (),
    past_lines: bool = False,
    quarterbacks: Mapping[str, str] | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> SeasonOdds:
    """Keep the games already played, and simulate the rest through the final.

    Args:
        schedule: The games. Earlier seasons teach the forecaster.
        drives: As in `forecast`, like `past_lines` and `quarterbacks`.
        season: By default the latest.
        through_week: Replay the moment when this week ended, seeing nothing later.
        runs: The number of seasons to simulate.
        what_if: Results to fix, such as "KC beats BUF" or "KC ties BUF in week 11".
    """
    check_range("The number of runs", runs, 1, MAX_RUNS)
    games = schedule.games(season)
    through_week = MAX_WEEK if through_week is None else through_week
    check_range("The week", through_week, 0, MAX_WEEK)
    schedule = schedule.through(games["season"][0], through_week)
    outlook = track(schedule, drives, past_lines=past_lines, quarterbacks=quarterbacks).outlook()
    return play_out(schedule, outlook, runs=runs, what_if=what_if, seed=seed, progress=progress)


def play_out(
    schedule: Schedule,
    outlook: Outlook,
    *,
    runs: int = RUNS,
    what_if: Sequence[str] = (),
    seed: int = 0,
    progress: Progress = silent,
) -> SeasonOdds:
    """As `simulate_season`, from a forecaster's outlook on this schedule."""
    check_range("The number of runs", runs, 1, MAX_RUNS)
    league = League.of(schedule, outlook.season)
    random = np.random.default_rng(seed)
    finished = league.seeds and not league.open.any()
    standings = final_standings(league, random) if finished else None
    trusted = standings is not None and standings.agrees_with_playoffs
    beat = _playoff_results(league, trusted)
    contenders = _contenders(league, standings, beat)
    fixed = fix_results(league, what_if, contenders)
    for result in fixed:
        beat[result.home, result.away] |= result.game is None
    chances, tally = Chances(league, outlook, fixed), Tally(league)

    batch = max(1, _BATCH_CELLS // max(league.slots.size // 2, 1))
    for done in range(0, runs, batch):
        progress(done, runs)
        size = min(batch, runs - done)
        form = chances.draw_form(random, size)
        open_marks = chances.play_season(random, form)
        marks = league.team_marks(open_marks)
        tally.add_season(marks.sum(axis=1, dtype=np.int16))
        if league.seeds:
            order = np.tile(standings.coins if standings else np.arange(32.0), (size, 1))
            coins = order if standings else random.permuted(order, axis=1)
            seeds = seed_teams(Tables(league, marks, coins), league.seeds).seeds
            play = partial(_play, beat, partial(chances.play_round, random, form))
            tally.add_playoffs(open_marks, seeds, play_bracket(seeds, play))

    ranking = ["playoffs", "division", "wins"]
    return SeasonOdds(
        league.season,
        runs,
        tally.odds().sort("division_name", *(-pl.col(name) for name in ranking), "team"),
        tally.win_distribution(),
        tally.swings(),
        standings,
        contenders,
        (
            *assumptions(league, outlook, contenders, playoffs_kept=trusted),
            *(result.note for result in fixed),
        ),
    )


def _playoff_results(league: League, trusted: bool) -> Bools:
    """Whether one team has beaten another. No two teams meet twice in the playoffs."""
    beat = np.zeros((len(league.teams),) * 2, dtype=bool)
    for home, away, mark in league.playoff_games.select("home", "away", "mark").rows():
        beat[home, away], beat[away, home] = trusted and mark == 2, trusted and mark == 0
    return beat


def _contenders(league: League, standings: Standings | None, beat: Bools) -> frozenset[str]:
    seeded = standings.table.drop_nulls("seed")["team"] if standings else ()
    return frozenset(seeded) - {league.teams[team] for team in np.flatnonzero(beat.any(axis=0))}


def _play(beat: Bools, by_chance: Play, stage: int, hosts: Ints, visitors: Ints) -> Bools:
    won = by_chance(stage, hosts, visitors)
    return (won | beat[hosts, visitors]) & ~beat[visitors, hosts]
