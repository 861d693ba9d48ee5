"""The weekly report: forecasts, season odds, ratings, the explorer and the record, on one page."""

import re
from collections.abc import Mapping
from itertools import chain

import polars as pl

from playfit.football.data.expressions import SEASON, WEEK, involves
from playfit.football.data.leagues import is_year
from playfit.football.data.schedule import Week
from playfit.football.data.schedule_reader import ScheduleLike, read_schedule
from playfit.football.data.teams import TEAMS, match_keys
from playfit.football.forecasting.pricing import SPREADS, TOTALS
from playfit.football.forecasting.tracking import Tracking
from playfit.football.game.lines import spread_text
from playfit.football.game.matchup import GameRatings
from playfit.football.season.odds import LEAST_IMPORTANCE, SeasonOdds
from playfit.football.season.simulation import RUNS, play_out
from playfit.football.seeding.replay import schedule_as_of, with_games
from playfit.io.tables import Source
from playfit.io.writing import PathLike, write_whole
from playfit.metrics import bin_count
from playfit.pages.explorer import explorer_data, rated_teams
from playfit.pages.html import Json, check_page_name, render
from playfit.progress import Progress, silent

HISTORY_SEASONS = 3
SWINGS_SHOWN = 5
_ROUNDS = {
    "WC": "Wild-card round",
    "DIV": "Divisional round",
    "CON": "Conference finals",
    "SB": "The final",
    "first_round": "First round",
    "quarterfinal": "Quarterfinals",
    "semifinal": "Semifinals",
    "championship": "The final",
}
_FACTS = "^(game_id|playoff|status|at_line|margin_sd|luck|(home|away)_(score|doubtful|conference))$"
# A page may be published, so its notes leave out files' folders, and options that no reader has.
_FOLDERS = r"(?<![^\s('])(?:[A-Za-z]:)?[/\\](?:[^/\\,;()]*[^/\\,;()\s][/\\])+"
_UNPUBLISHED = re.compile(rf"{_FOLDERS}| \(\S+ sets another\)")

Slate = list[Json]
"""Some of one week's forecasts, with the `week_name` and the scores of any games played."""


def write_report(
    schedule: ScheduleLike,
    tracking: Tracking,
    path: PathLike,
    *,
    title: str | None = None,
    division: str | None = None,
    conference: str | None = None,
    rankings: Source | None = None,
    runs: int = RUNS,
    seed: int = 0,
    progress: Progress = silent,
) -> tuple[str, ...]:
    """Write the page for `tracking = football.track(schedule, ...)`, and return its notes.

    `division` and `conference` choose the teams, as for `football.rank`. `rankings` are the college
    playoff committee's, as for `football.simulate_season`.
    """
    check_page_name(path)
    schedule = schedule_as_of(read_schedule(schedule, about="latest"))
    if len(schedule) > len(tracking.schedule):  # It has gained the next playoff round.
        tracking = tracking.for_schedule(schedule)
    shown: Json = {"division": division, "conference": conference}
    odds = play_out(
        schedule,
        tracking.outlook(),
        rankings=rankings,
        runs=runs,
        seed=seed,
        progress=progress,
        **shown,
    )
    ranking = tracking.rank(**shown).to_frame()
    learned = tracking.games.filter(status="played").height
    record = tracking.backtest(**shown) if learned else None
    record_notes = [note for note in record.notes if note not in odds.notes] if record else []
    calibration = record.calibration(bin_count(record.grades.games)).to_dicts() if record else []
    history = _history(tracking, ranking, odds.season, shown)
    ratings = GameRatings(tracking.ratings())
    conferences = _conferences(ranking, odds)

    # Title games that are not listed get cards too. The odds take their pairings as unproved.
    if odds.title_games.height:
        tracking = tracking.for_schedule(with_games(schedule, odds.title_games))
    coming, postponed, latest = _slates(tracking, odds, shown)
    in_playoffs = bool(coming) and all(game["playoff"] for game in coming)
    explorer = explorer_data(
        ratings,
        rated_teams(ratings, set(ranking["team"])),
        seed=seed,
        season=odds.season,
        playoff=in_playoffs,
        games=chain(coming, *postponed, latest),
    )
    page = render(
        "report.html",
        title=title,
        league=tracking.league,
        scope=_scope(odds, division, conference),
        games_learned=learned,
        coming=coming,
        postponed=postponed,
        latest=latest,
        in_playoffs=in_playoffs,
        odds=odds,
        prospects=_prospects(odds),
        swings=_swings(odds, conferences),
        ratings=ranking.to_dicts(),
        conferences=sorted(set(conferences.values())),
        record=record,
        record_notes=[_UNPUBLISHED.sub("", note) for note in record_notes],
        notes=[_UNPUBLISHED.sub("", note) for note in odds.notes],
        round_names=_ROUNDS,
        spread_text=spread_text,
        data={"explorer": explorer, "history": history, "calibration": calibration},
    )
    write_whole(path, page)
    return (*odds.notes, *record_notes)


def _slates(tracking: Tracking, odds: SeasonOdds, shown: Json) -> tuple[Slate, list[Slate], Slate]:
    """The coming week, what is postponed from earlier ones, and the last week with results."""
    games = tracking.games.filter(involves(tracking.shown(**shown)), season=odds.season).select(
        "week",
        _FACTS,
        market_cover_chance=SPREADS.quoted_chance(),
        market_over_chance=TOTALS.quoted_chance(),
    )
    # The forecaster moves a postponed game to the coming week, but readers know it by its own.
    listed = tracking.schedule.games().select("game_id", "game_type", listed_week="week")
    games = games.join(listed, "game_id").join(
        odds.swings["game_id", "importance"], "game_id", "left"
    )

    def weeks(status: str) -> set[int]:
        return set(games.filter(status=status)["listed_week"])

    def slate(week: int | None, *statuses: str) -> Slate:
        if week is None:
            return []
        own = games.filter(pl.col("status").is_in(statuses), listed_week=week)
        forecast = tracking.forecast(Week(odds.season, own["week"][0]), **shown)
        rows = forecast.to_frame().join(own, "game_id", maintain_order="left")
        return rows.with_columns(week_name=pl.lit(_week_name(week, rows, odds))).to_dicts()

    coming = min(weeks("scheduled"), default=None)
    return (
        slate(coming, "scheduled", "played"),
        [slate(week, "postponed") for week in sorted(weeks("postponed"))],
        slate(max(weeks("played") - {coming}, default=None), "played"),
    )


def _week_name(week: int, games: pl.DataFrame, odds: SeasonOdds) -> str:
    plain = f"Postseason, week {week}" if games["playoff"].all() else f"Week {week}"
    season = odds.season if is_year(odds.season) else f"season {odds.season}"
    # College's schedules don't name the playoff's rounds, so a week of one round is named for it.
    rounds = odds.bracket.join(games.filter("playoff"), TEAMS)
    game_type = (rounds if len(rounds) == len(games) else games)["game_type"][0]
    return f"{_ROUNDS.get(game_type, plain)}, {season}"


def _scope(odds: SeasonOdds, division: str | None, conference: str | None) -> str:
    """The name of the group that the page is limited to, as the schedule spells it, if any."""
    for asked, column in ((conference, "conference_name"), (division, "division_name")):
        names = odds.table[column].unique()
        if asked and len(names) == 1:
            return str(names[0] or asked)
    return ""


def _conferences(ranking: pl.DataFrame, odds: SeasonOdds) -> dict[str, str]:
    """Each team's conference, where readers would filter by it. The NFL's have a table each."""
    known = dict(ranking.select("team", "conference").drop_nulls().rows())
    return known if len(set(known.values())) > 1 and not odds.has_nfl_divisions else {}


def _prospects(odds: SeasonOdds) -> list[Json]:
    """Each team's row of odds, with its chances also as `text`. The best placed come first."""
    texts = odds.chances_as_text().select(text=pl.struct("team", *odds.chances))
    table = odds.to_frame().hstack(texts)
    if odds.standings:
        places = odds.standings.table.select("team", "seed", "division_place", "conference_place")
        return table.join(places, "team").sort("conference_place", "team").to_dicts()
    chances = ["playoffs", "title", "final", "semifinal"]
    merits = [-pl.col(name).round(3) for name in chances if name in odds.chances]
    return table.sort(*merits, -pl.col("wins"), "team", nulls_last=True).to_dicts()


def _swings(odds: SeasonOdds, conferences: Mapping[str, str]) -> dict[str, list[Json]]:
    """The games that matter most in the coming week, and those that do after it.

    Each lists the conferences that it is `among` the biggest for; "" stands for the whole league.
    """
    on_time = pl.col("status") != "postponed"
    is_next = on_time & (WEEK.filter(on_time).min() == WEEK)
    games = odds.swings.with_columns(is_next=is_next)
    biggest: dict[str, list[Json]] = {"next": [], "later": []}
    for game in games.filter(pl.col("importance") >= LEAST_IMPORTANCE).to_dicts():
        listed = biggest["next" if game["is_next"] else "later"]
        groups = {"", *(conferences.get(game[team], "") for team in TEAMS)}
        among = [
            group
            for group in sorted(groups)
            if sum(group in each["among"] for each in listed) < SWINGS_SHOWN
        ]
        if among:
            listed.append(game | {"among": among})
    return biggest


def _history(tracking: Tracking, ranking: pl.DataFrame, season: int, shown: Json) -> Json:
    """Each ranked team's net rating and sd at each moment, under today's name. The last is now."""
    history = tracking.history(since=season - HISTORY_SEASONS + 1, **shown)
    keys = match_keys({*history["team"].unique(), *ranking["team"]})
    points = {
        (keys[team], (season, week)): [round(net, 1), round(sd, 1)]
        for team, season, week, net, sd in history["team", "season", "week", "net", "sd"].rows()
    }
    moments = history["season", "week"].unique(maintain_order=True)
    name = (
        pl.when(pl.row_index() == pl.len() - 1)
        .then(pl.lit("Now"))
        .when(SEASON.is_first_distinct())
        .then(pl.format("Before the {} season", "season"))
        .otherwise(pl.format("After week {}, {}", "week", "season"))
    )
    return {
        "moments": moments.with_columns(name=name).to_dicts(),
        "teams": [
            (team, [points.get((keys[team], moment)) for moment in moments.rows()])
            for team in ranking["team"]
        ],
        "conferences": ranking["team", "conference"].rows(),
    }
