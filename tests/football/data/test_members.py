import polars as pl
import pytest

from playfit import InputError, football
from playfit.football.data.teams import NFL_TEAMS, find_team, franchise, is_nfl

TEAMS = pl.col("home_team", "away_team")


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("St. Louis Rams", "LA"),
        ("st. louis cardinals", "ARI"),
        ("Houston Oilers", "TEN"),
        ("Baltimore Colts", "IND"),
        ("Washington Football Team", "WAS"),
        ("N.Y. Jets", "NYJ"),
        ("49ers", "SF"),
        ("Green Bay", "GB"),
        ("rav", "BAL"),
    ],
)
def test_a_franchise_is_known_by_any_of_its_names(name, code):
    assert franchise(name) == find_team(name, NFL_TEAMS) == code


@pytest.mark.parametrize(
    "names",
    [
        "Houston, Buffalo, Miami, Cincinnati, Washington, Arizona, Pittsburgh",
        "Lions, Eagles, Bears, Panthers",
        "DC, STL, HOU, SEA, LA, DAL, NY, TB",
        "ARI, ATL, BAL, BOS, CHC, CIN, CLE, COL, DET, HOU, KC, LAA, LAD, MIA, MIL, MIN, NYM, OAK",
    ],
)
def test_other_leagues_are_not_taken_for_the_nfl(names):
    assert not is_nfl(names.split(", "))


def test_a_team_under_an_unknown_name_is_refused_only_where_that_splits_it(season):
    renamed = season.with_columns(TEAMS.replace({"KC": "Arrowheads"}))
    assert "Arrowheads" in football.read_schedule(renamed).teams()
    before = season.with_columns(pl.col("season") - 1).drop("gameday").drop_nulls()
    with pytest.raises(InputError, match=r"Arrowheads is new in 2020, .* KC is gone"):
        football.read_schedule([before, renamed])
    assert len(football.read_schedule([before, renamed], league="general").seasons) == 2


def test_divisions_come_from_conferences_as_teams_move(data):
    members = football.read_schedule(data / "college" / "games-*.csv").members
    sizes = members.filter("top").group_by("season").len().sort("season")["len"]
    assert sizes.to_list() == [128, 128, 130, 130, 130, 127, 130]
    idaho = members.filter(team="Idaho")["season", "conference", "division"].rows()
    assert idaho[2:4] == [(2017, "Sun Belt", "FBS"), (2018, "Big Sky", "FCS")]


def test_a_conference_under_a_new_name_is_placed_by_its_opponents(data):
    games = pl.read_csv(data / "college" / "games-2021.csv")
    names = {"Sun Belt": "Fun Belt", "Big Sky": "Mountain"}
    renamed = games.with_columns(pl.col("home_conference", "away_conference").replace(names))
    ours, key = (football.read_schedule(each).members["division"] for each in (renamed, games))
    assert ours.equals(key)


def test_title_games_are_not_known_before_their_week(data):
    schedule = football.read_schedule(data / "college" / "games-*.csv")
    titles = schedule.frame.filter("title_game", home_division="FBS")
    counts = dict(titles.group_by("season").len().rows())
    assert [counts[year] for year in (2015, 2016, 2017, 2018, 2019, 2021)] == [8, 8, 9, 10, 10, 10]
    assert not schedule.through(2019, 12).games()["title_game"].any()


def test_a_team_may_go_by_its_own_name_through_seasons_in_which_the_league_grew(nflverse):
    renamed = nflverse.with_columns(TEAMS.replace({"KC": "Arrowheads"}))
    assert len(football.read_schedule(renamed)) == len(nflverse)


def test_a_college_keeps_its_past_under_another_name_or_is_pointed_out(data):
    before, games = (pl.read_csv(data / "college" / f"games-{year}.csv") for year in (2018, 2019))

    def ranked(**names):
        return football.rank([before, games.with_columns(TEAMS.replace(names))], through_week=0)

    usual, renamed = ranked(), ranked(LSU="Louisiana State", UConn="Connecticut")
    assert renamed.to_frame()["net"].to_list() == pytest.approx(usual.to_frame()["net"].to_list())
    assert renamed.notes == usual.notes and not any("is gone" in note for note in usual.notes)
    assert any("{'Bama': 'Alabama'}" in note for note in ranked(Alabama="Bama").notes)


def test_a_college_is_found_by_its_other_names():
    teams = ["Hawai'i", "San José State", "Mississippi", "Miami", "Miami (OH)"]
    asked = ["hawaii", "San Jose State", "Ole Miss", "Miami (FL)", "miami (oh)"]
    assert [find_team(name, teams) for name in asked] == teams


def test_the_nfls_conferences_and_divisions_choose_whom_to_show(nflverse, data):
    games = nflverse.filter(season=2015)
    west = football.rank(games, division="afc west").to_frame()["team"]
    assert set(west) == {"DEN", "KC", "OAK", "SD"}
    ratings = football.fit(data / "football" / "course-drives-2017.csv")
    assert len(ratings.to_frame(conference="NFC")) == 16
    with pytest.raises(InputError, match="It names none"):
        football.rank(nflverse.filter(season=2001), conference="AFC")


def test_a_team_keeps_its_place_despite_a_stray_or_blank_conference(data):
    games = pl.read_csv(data / "college" / "games-2019.csv")

    def oregon(conference, weeks):
        changed = games.with_columns(
            pl.when(pl.col(f"{venue}_team") == "Oregon", pl.col("week") <= weeks)
            .then(pl.lit(conference, pl.String))
            .otherwise(f"{venue}_conference")
            .alias(f"{venue}_conference")
            for venue in ("home", "away")
        )
        members = football.read_schedule(changed).members.filter(team="Oregon")
        return members["conference", "division"].row(0)

    assert (oregon("Big Ten", 2), oregon(None, 99)) == (("Pac-12", "FBS"), (None, "FBS"))
    with pytest.raises(InputError, match="week 9 of 2019 lacks"):
        football.read_schedule(games.filter(pl.col("week") < 9))


@pytest.mark.parametrize("conference", [None, "Big Ten", "Ivy", "SEX"])
def test_one_rows_conference_never_moves_a_team(data, conference):
    games = pl.read_csv(data / "recent-college" / "college-games-2024.csv")
    games = games.filter(season_type="regular")
    opener = pl.when(week=1, home_team="Georgia").then(pl.lit(conference, pl.String))
    slipped = games.with_columns(home_conference=opener.otherwise("home_conference"))
    assert not slipped.equals(games)

    def members(rows, last_week):
        return football.read_schedule(rows.filter(pl.col("week") <= last_week)).members

    assert members(slipped, 3).equals(members(games, 3))
    if conference is None:
        assert members(slipped, 2).equals(members(games, 2))
    else:  # one row against one
        with pytest.raises(InputError, match=f"Georgia is in .*{conference}.* as many"):
            members(slipped, 2)


def test_a_curly_apostrophe_makes_no_second_team(data):
    games = pl.read_csv(data / "college" / "games-2019.csv")
    curly = games.with_columns(pl.col("away_team").str.replace("'", "\u2019"))
    assert len(football.read_schedule(curly).teams()) == len(football.read_schedule(games).teams())


def test_a_guest_two_letters_from_a_team_is_no_typo(data):
    games = pl.read_csv(data / "college" / "games-2018.csv")
    teams = football.read_schedule(games.drop("home_conference", "away_conference")).teams()
    assert {"Bowie State", "Boise State"} < set(teams)
