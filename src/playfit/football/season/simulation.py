"""Playing out the rest of a season many times."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from playfit.errors import InputError, argument, check_range
from playfit.football.data.drive_reader import DrivesLike
from playfit.football.data.leagues import COLLEGE
from playfit.football.data.rankings import read_rankings
from playfit.football.data.schedule import Schedule
from playfit.football.data.schedule_reader import ScheduleLike, read_schedule
from playfit.football.data.teams import TEAMS
from playfit.football.forecasting.forecast import track
from playfit.football.forecasting.outlook import Outlook
from playfit.football.forecasting.overrides import Adjustments, StarterChoices
from playfit.football.game.seeds import DEFAULT_SEED, generator
from playfit.football.season.college import CollegePlayoffPrizes, CollegePrizes, has_playoff
from playfit.football.season.committee import FITTED, CommitteeWeights
from playfit.football.season.conditioning import ConditionalSampler
from playfit.football.season.nfl import STATUS_COLUMNS, NflPrizes
from playfit.football.season.odds import SeasonOdds
from playfit.football.season.prizes import CERTAIN, DOES_NOT_APPLY, IMPOSSIBLE, Prizes
from playfit.football.season.sampler import GameSampler
from playfit.football.season.tally import Tally
from playfit.football.season.what_if import FixedResults
from playfit.football.seeding.bracket import BRACKET_COLUMNS
from playfit.football.seeding.games import IS_TITLE_GAME, SeasonGames
from playfit.football.seeding.replay import schedule_as_of
from playfit.io.tables import Source
from playfit.progress import Progress, silent
from playfit.threads import one_thread

RUNS = 20_000
MAX_RUNS = 10_000_000

_BATCH_CELLS = 4_000_000  # teams x games x runs at a time; a quarter of this is 10% slower
_COLLEGE_CHANCES = ("bowl_eligible", "conference_best", "title_game", "conference_title")
_MAIN_CHANCES = ("playoffs", "division", "conference", "title")


def simulate_season(
    schedule: ScheduleLike,
    drives: DrivesLike | None = None,
    *,
    season: int | None = None,
    week: int | None = None,
    through_week: int | None = None,
    runs: int = RUNS,
    what_if: Sequence[str] = (),
    rankings: Source | None = None,
    past_lines: bool = False,
    market: bool = False,
    adjust: Adjustments = None,
    quarterbacks: StarterChoices = None,
    division: str | None = None,
    conference: str | None = None,
    seed: int | None = DEFAULT_SEED,
    progress: Progress = silent,
) -> SeasonOdds:
    """Keep the games already played, and simulate the rest, through the playoff's final.

    Args:
        schedule: The games. Earlier seasons teach the forecaster.
        drives: As in `forecast`, like `past_lines`, `market`, `adjust` and `quarterbacks`.
        season: By default the latest.
        week: Replay the eve of this week, with its lines and starters, as its report does.
        through_week: Replay the moment when this week ended, seeing nothing later.
        runs: The number of seasons to simulate.
        what_if: Results to fix, such as "KC beats BUF", "KC goes 3-1" or "KC wins out".
        rankings: The college playoff committee's lists, with a `rank` and a `team` in each row.
        division: Show this division, or "all"; by default the top one.
        conference: Show only this conference.
    """
    schedule = read_schedule(schedule, about=season or "latest")
    schedule = schedule_as_of(schedule, season, week=week, through_week=through_week)
    outlook = track(
        schedule,
        drives,
        past_lines=past_lines,
        market=market,
        adjust=adjust,
        quarterbacks=quarterbacks,
    ).outlook()
    return play_out(
        schedule,
        outlook,
        runs=runs,
        what_if=what_if,
        rankings=rankings,
        division=division,
        conference=conference,
        seed=seed,
        progress=progress,
    )


@one_thread()
def play_out(
    schedule: Schedule,
    outlook: Outlook,
    *,
    runs: int = RUNS,
    what_if: Sequence[str] = (),
    rankings: Source | None = None,
    committee: CommitteeWeights = FITTED,
    division: str | None = None,
    conference: str | None = None,
    seed: int | None = DEFAULT_SEED,
    progress: Progress = silent,
) -> SeasonOdds:
    """As `simulate_season`, from a forecaster's outlook on this schedule."""
    check_range("The number of runs", runs, 1, MAX_RUNS)
    season = SeasonGames.of(schedule, outlook.season, division, conference)
    random = generator(seed)
    if rankings is not None and season.league != COLLEGE:
        raise InputError(f"Only college football has a committee. Omit {argument('rankings')}.")

    lists = schedule.rankings if rankings is None else read_rankings(rankings)
    sampler = GameSampler(season, outlook)
    prizes = _prizes(season, sampler, random, lists, committee)
    field_is_set = prizes.field is not None
    postseason_teams = prizes.postseason_teams()
    fixed = FixedResults(season, what_if, postseason_teams, field_is_set=field_is_set)

    given_fixed = ConditionalSampler(sampler, fixed)
    tally = Tally(season, prizes.goal)
    batch = max(1, _BATCH_CELLS // season.slots.opponents.size)
    for done in range(0, runs, batch):
        progress(done, runs)
        drawn = given_fixed.draw(random, min(batch, runs - done))
        tally.add(drawn, prizes.award(drawn))

    table, proved = _with_proofs(tally.table(), prizes, fixed)
    if season.has_nfl_divisions:
        table = table.hstack(proved.select(**STATUS_COLUMNS))
    field = prizes.field if field_is_set else prizes.projected_field(table)
    bracket = BRACKET_COLUMNS.to_frame()
    seeded = []
    if prizes.playoffs and field is not None:
        bracket = prizes.playoffs.to_frame(field)
        seeded = [season.teams[team] for team in field.T.flat]
    is_shown = pl.col("team").is_in(season.shown)
    table = _in_order(table.filter(is_shown), prizes)
    plays_shown = pl.any_horizontal(pl.col(TEAMS).is_in(season.shown))
    contenders = postseason_teams if field_is_set else frozenset()
    notes = (*outlook.notes, *outlook.note_on_starters(contenders or season.shown), *season.notes)
    return SeasonOdds(
        league=season.league,
        season=season.year,
        runs=runs,
        games_left=season.open_games.filter(~IS_TITLE_GAME, plays_shown).height,
        table=table,
        proved=table.select("team").join(proved, "team", maintain_order="left"),
        win_distribution=tally.win_distribution().filter(is_shown),
        goal=prizes.goal,
        swings=tally.swings(),
        standings=prizes.standings,
        rounds=dict(prizes.playoffs.bracket.rounds) if prizes.playoffs else {},
        field=tuple(seeded),
        bracket=bracket,
        contenders=contenders,
        title_games=prizes.title_games,
        notes=(*notes, *prizes.notes(), *dict.fromkeys(fixed.notes)),
    )


def _prizes(
    season: SeasonGames,
    sampler: GameSampler,
    random: np.random.Generator,
    rankings: pl.DataFrame | None,
    committee: CommitteeWeights,
) -> Prizes:
    if season.has_nfl_divisions:
        return NflPrizes(season, random)
    if season.league != COLLEGE:
        return Prizes(season)
    if has_playoff(season):
        return CollegePlayoffPrizes(season, sampler, rankings, committee)
    return CollegePrizes(season, sampler)


def _with_proofs(
    table: pl.DataFrame, prizes: Prizes, fixed: FixedResults
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The table with its main chances first, and `SeasonOdds.proved`.

    A prize that does not apply to a team is null in both. In a league with no prizes, the table
    still has the NFL's main columns, so that programs can read it alike.
    """
    proofs = pl.DataFrame(prizes.prove(table, fixed))
    if proofs.is_empty():
        unknown = dict.fromkeys(_MAIN_CHANCES, pl.lit(None, pl.Float64))
        return table.with_columns(**unknown), table.select("team")
    first = table.columns[: table.columns.index("wins_high") + 1]
    first += [name for name in (*_COLLEGE_CHANCES, *_MAIN_CHANCES) if name in table]
    table = table.select(*first, pl.exclude(first))
    table = table.with_columns(pl.when(each != DOES_NOT_APPLY).then(each.name) for each in proofs)
    chances = pl.col([name for name in table.columns if name in proofs])
    claims = chances.replace_strict({CERTAIN: True, IMPOSSIBLE: False}, default=None)
    return table, proofs.select(table["team"], claims)


def _in_order(table: pl.DataFrame, prizes: Prizes) -> pl.DataFrame:
    """By division and conference, and then with the best placed first."""
    if prizes.standings:
        return prizes.standings.table.select("team").join(table, "team", maintain_order="left")
    chances = ("conference_title", "playoffs", "division", "conference_best")
    merits = [-pl.col(name).round(2) for name in chances if name in table]
    groups = ("division_name", "conference_name")
    return table.sort(*groups, *merits, -pl.col("wins"), "team", nulls_last=True)
