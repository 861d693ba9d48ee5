"""No valid file is refused: real seasons as they stood each day, and oddities that really occur."""

import datetime

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from playfit import InputError, football
from playfit.football import Week
from playfit.football.data.teams import NFL_DIVISIONS, franchise
from playfit.football.game.synthetic import synthetic_league

NFL_GROUPS = {team: name for name, teams in NFL_DIVISIONS.items() for team in teams}
CONFERENCES = pl.col("home_conference", "away_conference")


@pytest.fixture(scope="module")
def real_seasons(data, nflverse):
    """Each season as its site gives it, with its `day` and its teams' conferences or divisions."""
    nfl = nflverse.with_columns(
        pl.col(f"{venue}_team")
        .map_elements(lambda team: NFL_GROUPS[franchise(team)], pl.String)
        .alias(f"{venue}_conference")
        for venue in ("home", "away")
    )
    seasons = nfl.with_columns(day=pl.col("gameday")).partition_by("season")
    for path in sorted(data.glob("*college/*games-20*.csv")):
        games = pl.read_csv(path, infer_schema_length=None)
        games = games.rename({"home_points": "home_score", "away_points": "away_score"})
        seasons.append(games.with_columns(day=pl.col("start_date").str.head(10)))
    return seasons


def replayed(games, day, conference=None, with_future=True, within=False):
    """The season as an export of that day had it, whole or for one conference."""
    if conference:
        combine = pl.all_horizontal if within else pl.any_horizontal
        games = games.filter(combine(conference == CONFERENCES))
    is_over = pl.col("day") <= day
    if not with_future:
        return games.filter(is_over)
    is_regular = pl.col("^(game|season)_type$").is_in(["REG", "regular"])
    results = pl.col("^(home_score|away_score|result|total|point_diff|total_points)$")
    return games.filter(is_over | is_regular).with_columns(
        pl.when(is_over).then(results).name.keep()
    )


@settings(max_examples=60)
@given(choice=st.data(), with_future=st.booleans(), within=st.booleans())
def test_a_real_season_is_read_on_any_day_whole_or_by_conference(
    real_seasons, choice, with_future, within
):
    games = real_seasons[choice.draw(st.integers(0, len(real_seasons) - 1))]
    day = choice.draw(st.sampled_from(games["day"].unique().sort().to_list()))
    names = games["home_conference"].drop_nulls().unique().sort().to_list()
    conference = choice.draw(st.none() | st.sampled_from(names))
    export = replayed(games, day, conference, with_future, within)
    if not export.is_empty():
        read = football.read_schedule(export).frame
        assert read["game_id"].sort().equals(export["game_id"].cast(str).sort())


def test_title_games_are_the_real_ones_and_are_not_known_early(data):
    schedule = football.read_schedule(sorted(data.glob("*college/*games-20*.csv")))
    titles = schedule.frame.filter("title_game", home_division="FBS")
    counts = titles.group_by("season").len().sort("season")["len"]
    assert counts.to_list() == [8, 8, 9, 10, 10, 9, 10, 10, 10, 9]
    pairs = set(titles.filter(season=2020)["home_team", "away_team"].rows())
    assert {("USC", "Oregon"), ("Notre Dame", "Clemson")} < pairs
    early = schedule.through(2020, 10).games()
    assert not early["game_id"].is_in(titles["game_id"].implode()).any()


def test_a_postponed_game_is_no_title_game_before_that_is_listed(data):
    games = pl.read_csv(data / "college" / "games-2018.csv")
    unlisted = games.remove(week=14, home_team="Washington")  # Cal played Stanford that weekend
    titles = football.read_schedule(unlisted).frame.filter("title_game", home_division="FBS")
    assert len(titles) == 9 and "Pac-12" not in titles["home_conference"]


@pytest.mark.parametrize("suffix", ["csv", "json"])
def test_collegefootballdatas_playoff_object_gives_the_round(data, suffix):
    games = football.read_schedule(data / "faults" / f"cfbd-v2-playoff-object.{suffix}").frame
    rounds = games["playoff_round"].drop_nulls().to_list()
    assert rounds == ["first_round"] * 4 + ["quarterfinal", "semifinal", "championship"]


def test_teams_of_the_1920s_meet_twice_in_a_week(data):
    path = data / "faults" / "fivethirtyeight-1920s.csv"
    later = data / "layouts" / "fivethirtyeight-2016-2020.csv"
    assert len(football.read_schedule(path)) == 746
    whole = football.read_schedule([path, later])
    assert whole.league.name == "nfl" and whole.frame["game_id"].n_unique() == 746 + 1337


@pytest.fixture
def league():
    """Six teams of a made-up league, a round robin twice, played through week 5."""
    teams = ["Avon", "Bexley", "Canton", "Dover", "Elyria", "Findlay"]
    rows = []
    for week in range(1, 11):
        order = [teams[0], *(teams[1 + (week + at) % 5] for at in range(5))]
        day = datetime.date(2024, 8, 23) + datetime.timedelta(weeks=week)
        for at in range(3):
            scores = (10.0 + 3 * at + week, 17.5 - 0.5) if week <= 5 else (None, None)
            rows.append((week, day, order[at], order[5 - at], *scores))
    names = ["week", "date", "home", "away", "home_score", "away_score"]
    return pl.DataFrame(rows, names, orient="row")


def with_scores(games, where, home, away):
    return games.with_columns(
        home_score=pl.when(where).then(home).otherwise("home_score"),
        away_score=pl.when(where).then(away).otherwise("away_score"),
    )


WEEK = pl.col("week")
ROW = pl.int_range(pl.len())
ODDITIES = {
    "a forfeit ahead": (lambda g: with_scores(g, ROW == 26, 1, 0), 16),
    "a team withdraws": (lambda g: with_scores(g, (WEEK > 5) & (ROW % 3 == 0), 0, 2), 20),
    "a game played early": (lambda g: with_scores(g, ROW == 26, 21, 14), 16),
    "a week rained out": (lambda g: with_scores(g, WEEK == 3, None, None), 12),
    "half points": (lambda g: g.with_columns(pl.col("home_score") + 0.5), 15),
    "a rout": (lambda g: with_scores(g, ROW == 4, 84, 0), 15),
    "basketball's scores": (lambda g: g.with_columns(pl.col("^.*score$") + 110), 15),
    "byes": (lambda g: g.vstack(g[-4:].with_columns(away=pl.lit("Bye"))), 15),
    "a guest": (lambda g: g.vstack(g[:1].with_columns(away=pl.lit("Old Boys"))), 16),
    "a rematch next day": (
        lambda g: g.vstack(
            g[:1].with_columns(pl.col("date").dt.offset_by("1d"), pl.col("home_score") + 9)
        ),
        16,
    ),
    "columns of our names that mean other things": (
        lambda g: g.with_columns(
            result=pl.lit("W"),
            total=44.5,
            winner=pl.lit("us"),
            time=pl.lit("noon-ish"),
            home_rest=pl.lit("lots"),
            wind=pl.lit("gusty"),
            margin=ROW * 100,
        ),
        15,
    ),
}


@pytest.mark.parametrize("kind", ODDITIES)
@pytest.mark.parametrize("dated", [True, False])
def test_a_small_leagues_oddities_leave_it_in_week_6(league, kind, dated):
    change, played = ODDITIES[kind]
    games = change(league)
    if not dated and "rematch" not in kind:
        games = games.drop("date").with_columns(season=2024)
    schedule = football.read_schedule(games)
    assert schedule.next_week() == Week(2024, 6)
    assert schedule.frame["home_score"].count() == played
    chances = football.forecast(schedule).to_frame()["home_win_probability"]
    assert len(chances) >= 2 and chances.is_between(0, 1).all()


def test_a_fault_stops_only_the_questions_that_it_could_change(data):
    games = pl.read_csv(data / "football" / "games-1999-2021.csv", infer_schema=False)
    clean = football.read_schedule(games)
    for column, typo in (("home_score", "2l"), ("home_score", "277"), ("home_team", "KCX")):
        where = pl.col("game_id").is_in(["2000_01_IND_KC", "2020_01_HOU_KC"])
        faulty = games.with_columns(
            pl.when(where).then(pl.lit(typo)).otherwise(column).alias(column)
        )
        schedule = football.read_schedule(faulty, about=2012)
        assert schedule.seasons == tuple(range(2001, 2020)) and typo in schedule.notes[0]
        assert schedule.games(2012).equals(clean.games(2012))
        for about in (None, "latest", 2005, range(2012, 2021)):
            with pytest.raises(InputError, match=typo):
                football.read_schedule(faulty, about=about)


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("MAC", "Mid-American"),
        ("aac", "American Athletic"),
        ("C-USA", "Conference USA"),
        ("B1G", "Big Ten"),
    ],
)
def test_a_conference_is_known_by_its_initials(real_seasons, typed, name):
    from playfit.football.data.members import shown_members

    members = football.read_schedule(real_seasons[-10]).members
    assert set(shown_members(members, None, typed, "It")["conference"]) == {name}
    with pytest.raises(InputError, match=r"nearest names are Big Ten(, [^,]+){0,3}$"):
        shown_members(members, None, "Big Tin", "It")


def test_a_season_whose_every_row_is_faulty_is_still_the_latest(nflverse):
    games = nflverse.filter(pl.col("season") == 2020).vstack(nflverse.filter(season=2021)[0])
    faulty = with_scores(games, pl.col("season") == 2021, 277, 0).drop("result", "total")
    with pytest.raises(InputError, match="277"):
        football.read_schedule(faulty, about="latest")
    assert football.read_schedule(faulty, words={"277": "277"}).seasons == (2020, 2021)


@pytest.mark.parametrize("days", [-7, 7])
def test_title_games_are_found_in_a_season_that_is_dated_a_week_off(data, days):
    games = pl.read_csv(data / "college" / "games-2019.csv")
    moved = pl.col("start_date").str.head(10).str.to_date().dt.offset_by(f"{days}d")
    found, real = (
        football.read_schedule(each).frame.filter("title_game", home_division="FBS")["game_id"]
        for each in (games.with_columns(moved), games)
    )
    assert set(found) == set(real)


def test_a_season_of_only_conference_games_gives_that_conferences_race(data):
    games = pl.read_csv(data / "recent-college" / "college-games-2024.csv")
    within = games.filter(home_conference="SEC", away_conference="SEC")
    assert len(football.simulate_season(within, conference="SEC", runs=10).to_frame()) == 16


def test_a_small_leagues_game_is_known_again_by_its_score(league):
    next_day = league[:1].with_columns(pl.col("date").dt.offset_by("1d"))
    assert len(football.read_schedule(league.vstack(next_day))) == len(league)
    swaps = {"home": "away", "away": "home", "home_score": "away_score", "away_score": "home_score"}
    turned = league[:1].rename(swaps).select(league.columns)
    with pytest.raises(InputError, match="disagree about who is at home"):
        football.read_schedule(league.vstack(turned))


def test_the_simulated_leagues_highest_scores_are_believed():
    games = synthetic_league(18, seasons=3).schedule
    assert games.select(pl.max_horizontal("home_score", "away_score").max()).item() > 80
    assert len(football.read_schedule(games).to_frame()) == len(games)


def test_an_old_leagues_playoffs_may_begin_while_its_rival_plays_on(data):
    path = data / "faults" / "fivethirtyeight-1920s.csv"
    columns = ["date", "season", "neutral", "playoff", "team1", "team2", "score1", "score2"]
    rows = [
        ("1962-12-09", 1962, 0, 0, "GB", "SF", 31, 21),
        ("1962-12-16", 1962, 0, 1, "KC", "TEN", 20, 17),
        ("1962-12-16", 1962, 0, 0, "GB", "LAR", 20, 17),
        ("1962-12-23", 1962, 0, 0, "NYG", "DAL", 41, 31),
    ]
    later = pl.DataFrame(rows, columns, orient="row")
    assert len(football.read_schedule([path, later], league="nfl")) == 750
