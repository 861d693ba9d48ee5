import contextlib

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from playfit import InputError, football
from playfit.football import Week

HEADER = "season,week,home_team,away_team,home_score,away_score"


@pytest.fixture
def read(tmp_path):
    def read(*rows, header=HEADER, **options):
        (tmp_path / "games.csv").write_text("\n".join([header, *rows]), "utf-8")
        return football.read_schedule(tmp_path / "games.csv", **options)

    return read


def statuses(schedule):
    return schedule.to_frame()["status"].to_list()


def test_other_names_and_spellings_read_alike(read):
    clean = read("2020,1,KC,HOU,34,20", "2020,2,LAC,KC,,")
    header = "Visitor;Home;Year;Wk;Visitor Pts;Home Points"
    typed = read("KC;LAC;2020;Week 2;NA;NA", "HOU;KC ;2020;1.0;20;34", header=header)
    assert typed.to_frame().equals(clean.to_frame())
    assert clean.to_frame()["game_id"].to_list() == ["2020_01_HOU_KC", "2020_02_KC_LAC"]


def test_a_blank_game_is_cancelled_only_once_a_later_week_has_results(read):
    rows = ["2022,17,B,A,20,10", "2022,17,CIN,BUF,,"]
    assert statuses(read(*rows, "2022,18,A,CIN,,")) == ["played", "scheduled", "scheduled"]
    later = read(*rows, "2022,18,A,CIN,7,7")
    assert statuses(later) == ["played", "cancelled", "played"]
    assert "2022_17_BUF_CIN" in later.notes[0] and later.next_week() is None
    assert statuses(later.through(2022, 17))[1] == "scheduled"


def test_the_user_can_cancel_a_blank_game(read):
    rows = ["2022,17,B,A,20,10", "2022,17,CIN,BUF,,", "2022,18,A,CIN,,"]
    assert read(*rows, cancelled=["2022_17_buf_cin"]).next_week() == Week(2022, 18)
    with pytest.raises(InputError, match="no unplayed game has that id"):
        read(*rows, cancelled=["2022_17_A_B"])


def test_a_game_played_late_counts_in_the_week_of_its_date(read):
    rows = [
        f"2020,{week},H{at},A{at},9,3,2020-09-{7 * week:02}"
        for week in (1, 2, 3)
        for at in range(3)
    ]
    schedule = read(*rows, "2020,1,X,Y,9,3,2020-09-22", header=f"{HEADER},gameday")
    assert schedule.to_frame().filter(home_team="X")["week"].item() == 3
    exported = read(*(row[:-2] + "30" for row in rows), header=f"{HEADER},gameday")
    assert (exported.to_frame()["week"].sum(), exported.notes) == (18, ())


@pytest.mark.parametrize(
    "days",
    [
        ("2021-10-03T17:00Z", "2021-10-04T01:00Z"),
        ("10/3/21", "10/4/21"),
        ("03.10.2021", "04.10.2021"),
        ("3 Oct 2021", "4 October 2021"),
        ("20211003", "20211004"),
        ("44472", "44473"),
    ],
)
def test_dates_are_read_in_any_form(read, days):
    rows = [f"2021,4,H{at},A{at},9,3,{day}" for at, day in enumerate(days)]
    dates = read(*rows, header=f"{HEADER},date").to_frame()["gameday"]
    assert dates.cast(pl.String).to_list() == ["2021-10-03", "2021-10-04"]


def test_playoffs_numbered_from_one_come_last_and_the_preseason_goes(read):
    rows = ["2020,1,A,B,9,3,postseason", "2020,1,A,B,1,3,regular", "2020,2,B,A,2,3,regular"]
    games = read(*rows, "2020,1,B,A,5,3,PRE", header=f"{HEADER},season_type").to_frame()
    assert games["home_score", "week", "game_type"].rows() == [
        (1, 1, "REG"),
        (2, 2, "REG"),
        (9, 3, "POST"),
    ]


def test_trailing_games_at_nil_nil_are_unplayed(read):
    schedule = read("2020,1,A,B,0,0", "2020,2,A,B,9,3", "2020,3,A,B,0,0")
    assert statuses(schedule) == ["played", "played", "scheduled"]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2020,2,A,A,1,0", "row 3: A plays itself"),
        ("2020,1,a,B,1,0", "row 2: .* is listed twice.* row 3"),
        ("2020,20170910,A,B,1,0", "row 3: the week is 20170910"),
        ("2020,2,A,B,-1,0", "row 3: home_score is -1"),
        ("2020,2,A,B,W,0", "row 3: .* holds 'W'"),
    ],
)
def test_a_bad_row_is_named(read, row, message):
    with pytest.raises(InputError, match=message):
        read("2020,1,A,B,9,3", row)


def test_lines_with_a_bookmakers_sign_are_refused(read):
    rows = [f"2020,{week},A,B,{20 + week % 9},24,{4 - week % 9}" for week in range(1, 40)]
    with pytest.raises(InputError, match="look reversed"):
        read(*rows, header=f"{HEADER},spread_line")


def test_cutting_back_hides_all_that_came_later(read):
    rows = [
        f"2020,{week},A,B,9,3,{kind},Ace,3.5"
        for week, kind in enumerate(["REG"] * 3 + ["WC", "SB"], 1)
    ]
    schedule = read(
        *rows, "2021,1,A,B,9,3,REG,Ace,1", header=f"{HEADER},game_type,home_qb,spread_line"
    )

    def known(cut):
        return len(cut), *cut.frame.select(
            pl.count("home_score", "home_qb_name", "spread_line")
        ).row(0)

    assert known(schedule.through(2020, 0)) == (3, 0, 0, 0)
    assert known(schedule.through(2020, 3)) == (3, 3, 3, 3)
    assert known(schedule.before(2020, 2)) == (3, 1, 2, 2)
    assert known(schedule.before(2020, 4)) == (4, 3, 4, 4)


_SCORE = st.none() | st.integers(0, 500)
_GAME = st.tuples(
    st.integers(0, 2), st.integers(0, 100), st.sampled_from("ABC"), st.sampled_from("DEa"), _SCORE
)


@given(st.lists(_GAME, min_size=1, max_size=8))
def test_any_table_gives_sound_forecasts_or_a_message(rows):
    frame = pl.DataFrame([(*row, row[-1] and 7) for row in rows], HEADER.split(","), orient="row")
    with contextlib.suppress(InputError):
        schedule = football.read_schedule(frame)
        call = football.forecast if schedule.next_week() else football.backtest
        assert call(schedule).to_frame()["home_win_probability"].is_between(0, 1 + 1e-9).all()


def test_the_real_schedule(data):
    schedule = football.read_schedule(data / "football" / "games-1999-2021.csv")
    games = schedule.to_frame()
    assert (len(games), games["neutral"].sum(), games["playoff"].sum()) == (6137, 66, 257)
    assert "STL" in schedule.teams(2015) and "LA" in schedule.teams()
    assert schedule.notes == ()


def test_a_notebook_shows_the_games_and_their_notes(read):
    shown = read("2022,17,CIN,BUF,,", "2022,18,A,CIN,7,7")._repr_html_()
    assert "<table" in shown and "Schedule: 2 games" in shown and "as cancelled" in shown


@pytest.mark.parametrize(
    ("day", "time"),
    [
        ("2021-09-10T00:20:00.000Z", ""),
        ("2021-09-10 05:50:00+05:30", ""),
        ("2021-09-09", "8:20PM"),
        ("9/9/2021 20:20", ""),
    ],
)
def test_a_kickoff_is_given_in_the_leagues_own_time(read, day, time):
    games = read(f"2021,1,TB,DAL,31,29,{day},{time}", header=f"{HEADER},date,time").to_frame()
    assert games.select(pl.col("gameday").cast(str), "gametime").row(0) == ("2021-09-09", "20:20")
