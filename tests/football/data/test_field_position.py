import numpy as np
import polars as pl
import pytest

from playfit import InputError, football
from playfit.football.data.field_position import field_value

NAMES = ["offense", "start_yards_to_goal", "end_yards_to_goal", "result"]


def value(yards):
    return pl.select(field_value().at(pl.lit(yards), pl.lit(None, pl.Float64))).item()


def table(*rows):
    frame = pl.DataFrame(rows, NAMES, orient="row").with_row_index("drive")
    return frame.with_columns(defense=pl.col("offense").replace({"A": "B", "B": "A"}), week=1)


GAME = table(
    ("A", 75, 60, "Punt"),
    ("B", 90, 5, "TD"),
    ("A", 80, 70, "Interception"),  # returned for a touchdown
    ("A", 70, 20, "Missed FG"),
    ("B", 72, 10, "Field Goal"),
    ("A", 99, 99, "Fumble, Safety"),
    ("B", 65, 60, "Punt"),
    ("A", None, None, "Touchdown"),  # the punt's return
    ("B", 75, None, "End of Game"),
)


def test_a_drive_runs_to_its_score_or_the_next_start():
    drives = football.read_drives(GAME)
    ends = np.array([-value(90), 7, -7, -value(72), 3, -2, -7, 0])
    starts = [value(yards) for yards in GAME["start_yards_to_goal"].drop_nulls()]
    assert np.allclose(drives.frame["change"], ends - starts)
    assert drives.frame["yards"].to_list() == [15, 90, 10, 50, 62, 0, 5, None]
    assert "1 row with no start" in drives.notes[0]


def test_drive_numbers_restore_the_order_and_without_them_it_is_said():
    by_team = GAME.sort("offense")
    assert football.read_drives(by_team).frame.equals(football.read_drives(GAME).frame)
    assert "not in order of play" in football.read_drives(by_team.drop("drive")).notes[0]


@pytest.mark.parametrize("clock", ["0:20", "00:20", "00:20:00", "00:00:20"])
def test_the_ball_is_worth_less_as_the_half_ends(clock):
    late = table(("A", 75, 75, "End of Half")).with_columns(quarter=2, clock=pl.lit(clock))
    fade = 1 - np.exp(-20 / (76 * field_value().seconds_per_yard))
    assert football.read_drives(late).frame["change"].item() == pytest.approx(-value(75) * fade)


def test_an_unknown_result_is_named():
    with pytest.raises(InputError, match="result 'Rouge' is unknown"):
        football.read_drives(table(("A", 75, 60, "Rouge")))


def test_yard_lines_that_are_signed_by_the_half_of_the_field_are_refused(data):
    drives = pl.read_csv(data / "layouts" / "cfbd-drives-2022-florida.csv")
    start = pl.col("startYardsToGoal")
    signed = pl.when(start > 50).then(start - 100).otherwise(start)
    with pytest.raises(InputError, match="too many rows with no start on the field"):
        football.read_drives(drives.with_columns(signed))


def test_the_curve_is_near_nflverses_expected_points(data):
    plays = pl.read_parquet(data / "football" / "plays-2025-weeks-1-2-full.parquet")
    firsts = plays.filter(pl.col("half_seconds_remaining") > 600, down=1, ydstogo=10)
    ours = firsts.select(field_value().at(pl.col("yardline_100"), pl.lit(900))).to_series()
    assert np.corrcoef(ours, firsts["ep"])[0, 1] > 0.97
    assert abs((ours - firsts["ep"]).mean()) < 0.6


@pytest.mark.parametrize(
    ("result", "points"),
    [
        ("RUSHING TD", 7),
        ("FG GOOD", 3),
        ("SF", -2),
        *(
            (name, -7)
            for name in ("INT TD", "INT RETURN TOUCH", "DOWNS TD", "END OF HALF TD", "FG TD")
        ),
        ("END OF 4TH QUARTER", 0),
    ],
)
def test_collegefootballdatas_results_are_understood(result, points):
    change = football.read_drives(table(("A", 75, 60, result))).frame["change"].item()
    assert change == pytest.approx(points - value(75))


def test_a_college_overtime_drive_owes_nothing_to_the_next():
    rounds = table(("A", 25, 20, "DOWNS"), ("B", 25, 9, "FG"))
    rounds = rounds.with_columns(quarter=5, clock=pl.lit("0:00"))
    changes = football.read_drives(rounds, league="college").frame["change"]
    assert np.allclose(changes, [-value(25), 3 - value(25)])


def test_a_numbered_drive_counts_once():
    assert football.read_drives(GAME.vstack(GAME[2:4])).frame.equals(
        football.read_drives(GAME).frame
    )
    with pytest.raises(InputError, match="row 10: this is listed again with other values"):
        football.read_drives(GAME.vstack(GAME[0].with_columns(result=pl.lit("TD"))))


def test_yard_lines_from_a_fixed_end_of_the_field_are_refused(data):
    drives = pl.read_csv(data / "layouts" / "cfbd-drives-2022-florida.csv")
    columns = {"start_yards_to_goal": "startYardline", "end_yards_to_goal": "endYardline"}
    with pytest.raises(InputError, match="look mirrored"):
        football.read_drives(drives, columns=columns)


def test_a_games_rows_may_spell_its_week_and_type_in_several_ways():
    spelled = GAME.with_columns(
        week=pl.Series(["1", "Week 1", "1.0"] * 3),
        game_type=pl.Series(["REG", "reg", "Regular"] * 3),
    )
    changes = football.read_drives(GAME).frame["change"]
    for source in (spelled, spelled.with_columns(game_id=pl.lit("401.0"))):
        assert (drives := football.read_drives(source).frame)["change"].equals(changes)
    assert drives["game_id"][0] == "401"


@pytest.mark.parametrize("result", ["Failed FG", "Field Goal Wide Left", "TD Called Back"])
def test_an_unknown_result_scores_nothing_until_it_is_explained(result):
    with pytest.raises(InputError, match=f"words={{'{result}'"):
        football.read_drives(table(("A", 75, 20, result)))
    told = football.read_drives(table(("A", 75, 20, result)), words={result: "Missed FG"})
    assert told.frame["change"].item() == pytest.approx(-value(75))


def test_a_blocked_punt_is_no_touchdown():
    change = football.read_drives(table(("A", 75, 60, "Blocked Punt, Downs"))).frame["change"]
    assert change.item() == pytest.approx(-value(75))


def test_a_drive_listed_again_under_a_new_number_counts_once(data):
    path = data / "layouts" / "cfbd-drives-2022-florida.csv"
    clean = football.read_drives(path).frame
    assert football.read_drives(data / "faults" / "cfbd-drives-thrice.csv").frame.equals(clean)
    drives = pl.read_csv(path)
    again = drives[3:6].with_columns(pl.col("driveNumber") + 100)
    assert football.read_drives(drives.vstack(again)).frame.equals(clean)


def test_a_result_that_was_filled_down_is_refused(data):
    drives = pl.read_csv(data / "layouts" / "cfbd-drives-2022-florida.csv")
    row = pl.int_range(pl.len())
    filled = pl.when(row.is_between(100, 140)).then(pl.lit("PUNT")).otherwise("driveResult")
    with pytest.raises(InputError, match="as if it were filled down"):
        football.read_drives(drives.with_columns(driveResult=filled))


def test_only_a_column_that_can_be_left_unread_is_offered_as_such():
    with pytest.raises(InputError, match=r"'Tuchdown' is unknown.*'MEANING'}\.$"):
        football.read_drives(GAME.with_columns(pl.col("result").replace("TD", "Tuchdown")))
    with pytest.raises(InputError, match="'game_type': 'none'"):
        football.read_drives(GAME.with_columns(game_type=pl.lit("Odd")))


def test_overtimes_may_be_written_like_quarters():
    numbered = GAME.with_columns(quarter=pl.int_range(1, 10))
    written = numbered.with_columns(quarter=pl.format("Q{}", "quarter"))
    assert football.read_drives(written).frame.equals(football.read_drives(numbered).frame)
