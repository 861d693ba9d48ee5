"""The weekly report: forecasts, season odds, ratings, the explorer and the record, on one page."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import polars as pl

from playfit.football.data.leagues import is_year
from playfit.football.data.members import ARMY_NAVY
from playfit.football.data.schedule import Week
from playfit.football.data.schedule_reader import ScheduleLike, read_schedule
from playfit.football.data.teams import match_keys
from playfit.football.forecasting.backtest import Backtest
from playfit.football.forecasting.pricing import SPREADS, TOTALS
from playfit.football.forecasting.tracking import Tracking
from playfit.football.game.lines import spread_text
from playfit.football.game.market import no_vig_share
from playfit.football.game.matchup import game_ratings
from playfit.football.season.odds import LEAST_IMPORTANCE, SeasonOdds
from playfit.football.season.simulation import RUNS, play_out
from playfit.football.seeding.replay import schedule_as_of
from playfit.io.tables import Source
from playfit.io.writing import PathLike, write_whole
from playfit.pages.explorer import explorer_data, rated_teams, scheduled_game
from playfit.pages.html import Json, check_page_name, render
from playfit.progress import Progress, silent

HISTORY_SEASONS = 3
SWINGS_SHOWN = 5
PICKS_SHOWN = 10
_MOST_BINS = 10
_GAMES_A_BIN = 25  # With fewer, a bin's interval would span half the chart.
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
_FACTS = (
    "game_id",
    "playoff",
    "status",
    "at_line",
    "^(home|away)_(score|doubtful|conference)$",
)
# A page may be published, so its notes name files without their folders.
_FOLDERS = re.compile(r"(?<![^\s('])(?:[A-Za-z]:)?[/\\](?:[^/\\,;()]*[^/\\,;()\s][/\\])+")


@dataclass(frozen=True)
class Slate:
    """Some of a week's forecasts.

    Attributes:
        name: What readers call the week.
        games: A row of the forecast for each, with the scores of any that have been played.
        links: Each as the explorer opens it.
    """

    name: str
    games: list[Json]
    links: list[Json]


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
    outlook = tracking.outlook()
    odds = play_out(
        schedule, outlook, rankings=rankings, runs=runs, seed=seed, progress=progress, **shown
    )
    ranking = tracking.rank(**shown).to_frame()
    coming, postponed, latest = _slates(tracking, odds, shown)
    slates = [slate for slate in (coming, *postponed, latest) if slate]
    learned = tracking.games.filter(status="played").height
    record = tracking.backtest(**shown) if learned else None

    ratings = game_ratings(tracking.ratings())
    in_playoffs = coming is not None and all(game["playoff"] for game in coming.games)
    explorer = explorer_data(
        ratings,
        rated_teams(ratings, set(ranking["team"])),
        seed=seed,
        season=odds.season,
        playoff=in_playoffs,
        games=[link for slate in slates for link in slate.links],
    )
    record_notes = [note for note in record.notes if note not in odds.notes] if record else []
    conferences = _conferences(ranking, odds)
    is_title_week = _awaits_unlisted_title_games(odds)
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
        is_title_week=is_title_week,
        odds=odds,
        prospects=_prospects(odds),
        swings={"next": [], "later": []} if is_title_week else _swings(odds, conferences),
        picks_shown=PICKS_SHOWN,
        ratings=ranking.to_dicts(),
        conferences=sorted(set(conferences.values())),
        record=record,
        record_notes=[_FOLDERS.sub("", note) for note in record_notes],
        notes=[_FOLDERS.sub("", note) for note in odds.notes],
        round_names=_ROUNDS,
        spread_text=spread_text,
        data={
            "explorer": explorer,
            "history": _history(tracking, ranking, odds.season, shown),
            "calibration": _calibration(record) if record else [],
        },
    )
    write_whole(path, page)
    return (*odds.notes, *record_notes, *ratings.note_on_reach())


def _slates(
    tracking: Tracking, odds: SeasonOdds, shown: Json
) -> tuple[Slate | None, list[Slate], Slate | None]:
    """The coming week, what is postponed from earlier ones, and the last week with results."""
    teams = tracking.shown(**shown)
    is_shown = pl.any_horizontal(pl.col("home_team", "away_team").is_in(teams))
    # The forecaster moves a postponed game to the coming week, but readers know it by its own.
    listed = tracking.schedule.games(odds.season).select("game_id", "game_type", listed_week="week")
    games = tracking.games.filter(is_shown, season=odds.season).select(
        "week",
        *_FACTS,
        market_cover_chance=no_vig_share(*SPREADS.profits()),
        market_over_chance=no_vig_share(*TOTALS.profits()),
    )
    importance = odds.swings["game_id", "importance"]
    games = games.join(listed, "game_id").join(importance, "game_id", "left")

    def weeks(status: str) -> list[int]:
        return games.filter(status=status)["listed_week"].unique().sort().to_list()

    def slate(week: int, *statuses: str) -> Slate:
        own = games.filter(pl.col("status").is_in(statuses), listed_week=week)
        forecast = tracking.forecast(Week(odds.season, own["week"][0]), **shown)
        rows = forecast.to_frame().with_row_index("row").join(own, "game_id", maintain_order="left")
        name = _name_of(Week(odds.season, week), rows, odds.bracket)
        kept = rows.to_dicts()
        links = [scheduled_game(game, name, forecast.distributions, game["row"]) for game in kept]
        return Slate(name, kept, links)

    coming = min(weeks("scheduled"), default=None)
    latest = max((week for week in weeks("played") if week != coming), default=None)
    return (
        None if coming is None else slate(coming, "scheduled", "played"),
        [slate(week, "postponed") for week in weeks("postponed")],
        None if latest is None else slate(latest, "played"),
    )


def _name_of(week: Week, games: pl.DataFrame, bracket: pl.DataFrame) -> str:
    plain = f"Postseason, week {week.week}" if games["playoff"].all() else f"Week {week.week}"
    season = week.season if is_year(week.season) else f"season {week.season}"
    # College's schedules don't name the playoff's rounds, so a week of one round is named for it.
    rounds = games.filter("playoff").join(bracket, ["home_team", "away_team"])["game_type_right"]
    game_type = rounds[0] if len(rounds) == len(games) else games["game_type"][0]
    return f"{_ROUNDS.get(game_type, plain)}, {season}"


def _awaits_unlisted_title_games(odds: SeasonOdds) -> bool:
    """Whether college's title games come next, though the schedule has no pairings for them."""
    if "title_game" not in odds.chances:
        return False
    is_undecided = pl.col("conference_title").is_between(0, 1, closed="none")
    finalists = odds.table.filter(is_undecided, pl.col("title_game") > 0)
    earlier_games = odds.swings.filter(~ARMY_NAVY, status="scheduled")
    return earlier_games.is_empty() and not finalists.is_empty()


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
    next_week = pl.col("week").filter(on_time).min()
    is_next = on_time & pl.col("week").eq_missing(next_week)

    def biggest(games: pl.DataFrame) -> Iterator[Json]:
        counts: Counter[str] = Counter()
        for game in games.filter(pl.col("importance") >= LEAST_IMPORTANCE).to_dicts():
            home = conferences.get(game["home_team"], "")
            away = conferences.get(game["away_team"], "")
            groups = {"", home, away}
            counts.update(groups)
            among = sorted(group for group in groups if counts[group] <= SWINGS_SHOWN)
            if among:
                yield game | {"among": among}

    return {
        "next": list(biggest(odds.swings.filter(is_next))),
        "later": list(biggest(odds.swings.remove(is_next))),
    }


def _history(tracking: Tracking, ranking: pl.DataFrame, season: int, shown: Json) -> Json:
    """Each ranked team's net rating and sd at each moment, under today's name. The last is now."""
    history = tracking.history(since=season - HISTORY_SEASONS + 1, **shown)
    keys = match_keys({*history["team"].unique(), *ranking["team"]})
    moments = history.select("season", "week").unique(maintain_order=True).with_row_index("at")
    series = {keys[team]: (team, [None] * moments.height) for team in ranking["team"]}
    placed = history.join(moments, ["season", "week"])
    for team, at, net, sd in placed.select("team", "at", "net", "sd").iter_rows():
        if keys[team] in series:
            _, points = series[keys[team]]
            points[at] = [round(net, 1), round(sd, 1)]
    name = (
        pl.when(pl.col("at") == pl.col("at").max())
        .then(pl.lit("Now"))
        .when(pl.col("season").is_first_distinct())
        .then(pl.format("Before the {} season", "season"))
        .otherwise(pl.format("After week {}, {}", "week", "season"))
    )
    named = moments.select("season", "week", name=name)
    return {
        "moments": named.to_dicts(),
        "teams": list(series.values()),
        "conferences": ranking["team", "conference"].rows(),
    }


def _calibration(record: Backtest) -> list[Json]:
    bins = min(_MOST_BINS, max(1, record.grades.games // _GAMES_A_BIN))
    return record.calibration(bins).to_dicts()
