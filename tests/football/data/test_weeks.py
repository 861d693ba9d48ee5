import polars as pl
import pytest

from playfit import InputError, football

WHEN = ["season", "week", "game_type", "home_team", "away_team"]


def calendar(source, **options):
    return football.read_schedule(source, **options).frame[WHEN].sort(WHEN)


@pytest.mark.parametrize(
    "dropped", [["week"], ["season"], ["game_type"], ["season", "week", "game_type"]]
)
def test_dates_and_the_nfls_calendar_restore_what_a_table_leaves_out(
    nflverse, real_schedule, dropped
):
    """The seasons include 2001's week off and 2020's games on a Tuesday and a Wednesday."""
    assert calendar(nflverse.drop(dropped)).equals(calendar(real_schedule))


def test_rounds_may_stand_for_weeks_and_two_years_for_a_season(nflverse):
    games = nflverse.filter(pl.col("season") >= 2020)
    names = {
        "WC": "Wild Card",
        "DIV": "Divisional",
        "CON": "AFC Championship",
        "SB": "Super Bowl LV",
    }
    typed = games.with_columns(
        week=pl.col("game_type").replace_strict(names, default=pl.format("Week {}", "week")),
        season=pl.format("{}-{}", "season", pl.col("season") - 1999),
    )
    assert calendar(typed.drop("game_type", "gameday")).equals(calendar(games))


def test_a_calendar_year_is_refused_and_dates_can_stand_in_for_it(nflverse):
    games = nflverse.filter(season=2021)
    yearly = games.with_columns(season=pl.col("gameday").str.head(4))
    for dropped in ([], ["gameday"], ["gameday", "game_id"]):
        with pytest.raises(InputError, match="holds calendar years"):
            calendar(yearly.drop(dropped))
    assert calendar(yearly, columns={"season": "none"}).equals(calendar(games))


def test_playoffs_among_the_regular_games_are_refused(nflverse):
    games = nflverse.filter(season=2021)
    for unmarked in (
        games.with_columns(game_type=pl.lit("REG")),
        games.drop("game_type", "season", "gameday"),
    ):
        with pytest.raises(InputError, match="mark playoff games"):
            calendar(unmarked)


def test_the_preseason_is_not_taken_for_week_one(season):
    august = season[:1].with_columns(gameday=pl.date(2020, 8, 20))
    with pytest.raises(InputError, match="before the NFL's season of 2020"):
        calendar(august.vstack(season).drop("week"))


def test_another_leagues_seasons_and_weeks_come_from_its_dates():
    days = ["2023-02-18", "2023-02-20", "2023-02-25", "2023-03-11", "2024-03-30"]
    games = pl.DataFrame({"date": days, "home": list("ACABA"), "away": list("BDCDB")})
    read = calendar(games.with_columns(home_score=9, away_score=3))
    assert read["season", "week"].rows() == [(2023, 1), (2023, 1), (2023, 2), (2023, 3), (2024, 1)]


@pytest.mark.parametrize("dropped", [[], ["week"]])
def test_a_winter_break_does_not_end_a_season(dropped):
    days = ["2022-09-03", "2022-11-05", "2023-03-18", "2023-05-27", "2023-09-02", "2024-02-24"]
    games = pl.DataFrame({"date": days, "week": [1, 2, 3, 4, 1, 2], "home_score": range(6, 12)})
    games = games.with_columns(home=pl.lit("A"), away=pl.lit("B"), away_score=3)
    assert calendar(games.drop(dropped))["season"].to_list() == [2022] * 4 + [2023] * 2


def test_files_with_no_season_are_not_taken_for_two_when_they_may_be_one(season):
    games = season.drop("season", "gameday")
    for files in ([games, games], [games[:80], games[80:]]):
        with pytest.raises(InputError, match="may share its season"):
            calendar(files)


@pytest.fixture(scope="module")
def college(data):
    return football.read_schedule(data / "college" / "games-*.csv")


def test_no_college_postseason_game_follows_a_week_that_was_played_after_it(college):
    weeks = college.frame.filter(pl.col("week") > 12).group_by("season", "week")
    days = weeks.agg(first=pl.min("gameday"), last=pl.max("gameday")).sort("season", "week")
    assert days.select((pl.col("first") > pl.col("last").shift()).over("season").all()).item()
    champion = college.frame.filter("playoff", pl.any_horizontal(pl.col("^.*_team$") == "Georgia"))
    assert champion.filter(season=2021)["week"].diff().max() >= 1


def test_a_college_season_played_in_spring_follows_the_autumns(data):
    games = pl.read_csv(data / "college" / "games-2020.csv")
    spring = games.filter(week=20).with_columns(week=1, season_type=pl.lit("spring_regular"))
    schedule = football.read_schedule([games.remove(week=20), spring])
    assert schedule.frame["gameday"].tail(4).dt.month().min() == 4


def test_what_was_read_reads_back_unchanged(college, real_schedule):
    for schedule in (college, real_schedule):
        assert football.read_schedule(schedule.to_frame()).frame.equals(schedule.frame)


def test_a_college_game_listed_weeks_after_its_date_does_not_skip_the_weeks_between(data):
    games = pl.read_csv(data / "college" / "games-2021.csv").filter(season_type="regular")
    so_far = games.with_columns(pl.when(pl.col("week") < 5).then(pl.col("^.*_points$")).name.keep())
    stray = pl.col("game_id") == games.filter(week=3)["game_id"][50]
    schedule = football.read_schedule(
        so_far.with_columns(week=pl.when(stray).then(11).otherwise("week"))
    )
    assert schedule.frame.equals(football.read_schedule(so_far).frame)


@pytest.mark.parametrize("teams", [("KC", "BUF", "NE", "DAL"), ("KC", "BUF", "NE", "DAL", "GB")])
def test_a_small_league_with_nfl_codes_may_play_on_after_the_nfl_stops(teams):
    rows = [
        (2024, week, teams[(week + at) % len(teams)], teams[(week + at + 1) % len(teams)], 20, 17)
        for week in range(1, 23)
        for at in (0, 2)
    ]
    columns = ["season", "week", "home_team", "away_team", "home_score", "away_score"]
    schedule = football.read_schedule(pl.DataFrame(rows, columns, orient="row"))
    assert not schedule.frame["playoff"].any()


def test_january_stays_in_a_season_that_began_before_it(nflverse):
    games = nflverse.filter(season=2021)
    named_for_its_end = games.with_columns(season=2022)
    winter = games.filter(pl.col("week") < 19).with_columns(
        pl.col("home_team", "away_team") + " FC",
        gameday=pl.date(2021, 1, 1) + pl.duration(days=3 * pl.col("week")),
    )
    assert football.read_schedule(named_for_its_end).seasons == (2022,)
    assert football.read_schedule(winter).seasons == (2021,)
