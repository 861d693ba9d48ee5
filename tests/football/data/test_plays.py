import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from playfit import InputError, football

NAMES = ["posteam", "down", "play_type", "epa", "yardline_100", "touchdown", "interception"]
PLAYS = [
    (None, None, None, 0.0, None, None, None),
    ("A", None, "kickoff", 0.3, 35, 0, 0),
    ("A", 1, "run", 1.0, 75, 0, 0),
    (None, None, "no_play", 0.0, None, None, None),
    ("A", 2, "pass", -8.0, 60, 1, 1),  # returned for a touchdown
    ("B", None, "extra_point", 0.1, 15, 0, 0),
    ("A", None, "kickoff", 0.0, 35, 0, 0),
    ("A", 1, "run", None, 80, 0, 0),
    ("A", 4, "punt", 2.0, 78, 0, 0),  # muffed
    ("A", 1, "pass", 3.0, 30, 1, 0),
    ("B", None, "kickoff", 0.0, 35, 0, 0),
    ("B", 1, "qb_kneel", -0.5, 75, 0, 0),
]


@pytest.fixture
def plays():
    frame = pl.DataFrame(PLAYS, NAMES, orient="row")
    other = pl.col("posteam").replace({"A": "B", "B": "A"})
    return frame.with_columns(defteam=other, game_id=pl.lit("2020_01_A_B"), week=1)


def outline(source):
    return (
        football.read_drives(source)
        .to_frame()
        .select("season", "offense", "change", "yards")
        .rows()
    )


def test_possessions_are_split_at_kicks_and_turnovers(plays):
    expected = [("A", -7, 15), ("A", 2, 2), ("A", 3, 30), ("B", -0.5, None)]
    assert outline(plays) == [(2020, *drive) for drive in expected]
    assert "1 play with a blank epa" in football.read_drives(plays).notes[0]


def test_other_trimmings_give_the_same_drives(plays):
    sides = plays.drop("defteam").with_columns(home_team=pl.lit("B"), away_team=pl.lit("A"))
    two_teams_in_one = plays.with_columns(fixed_drive=1)
    unnamed = plays.drop("game_id").with_columns(season=2020)
    assert outline(sides) == outline(two_teams_in_one) == outline(unnamed) == outline(plays)


def test_interleaved_games_are_told_apart(plays):
    second = plays.with_columns(game_id=pl.lit("2020_02_A_B"), week=2)
    mixed = pl.concat([plays.with_row_index("at"), second.with_row_index("at")]).sort("at", "week")
    assert outline(mixed) == outline(plays) * 2


def test_missing_columns_are_named(plays):
    with pytest.raises(InputError, match="no column for down"):
        football.read_drives(plays.drop("down"))
    with pytest.raises(InputError, match="no column for defteam"):
        football.read_drives(plays.drop("defteam"))


@pytest.fixture(scope="module")
def full(data):
    return pl.read_parquet(data / "football" / "plays-2025-weeks-1-2-full.parquet")


def test_the_full_file_agrees_with_nflverses_own_drives_however_it_is_cut(data, full):
    theirs = full.drop_nulls("down").group_by(
        "game_id", "fixed_drive", "posteam", maintain_order=True
    )
    changes = theirs.agg(pl.sum("epa"))["epa"]
    trimmed = pl.read_parquet_schema(data / "football" / "plays-2021-trimmed.parquet")
    for source in (full, full.select(*trimmed)):
        ours = football.read_drives(source).to_frame()["change"]
        assert len(ours) == 664 and np.allclose(ours, changes, atol=1e-5)


def test_csv_and_gzip_agree_with_parquet(full, tmp_path):
    full.write_csv(tmp_path / "plays.csv", null_value="NA")
    full.write_csv(tmp_path / "plays.csv.gz", compression="gzip")
    for name in ("plays.csv", "plays.csv.gz"):
        frames = (football.read_drives(each).frame for each in (tmp_path / name, full))
        assert_frame_equal(*frames, abs_tol=1e-5)


def test_rows_out_of_order_are_refused(full):
    for rows in (full.reverse(), full.sort("epa"), full.sort("epa").drop("game_seconds_remaining")):
        with pytest.raises(InputError, match="order played"):
            football.read_drives(rows)


def test_plays_given_twice_count_once(full):
    first, clean = full.filter(week=1), football.read_drives(full).frame
    joined = first.vstack(full)
    in_step = joined.with_columns(at=pl.int_range(pl.len()) - len(first)).sort(
        pl.col("at") % len(first) * (pl.col("week") == 1) + pl.col("at") * (pl.col("week") == 2)
    )
    for source in ([first, full], joined, joined.drop("play_id"), in_step):
        assert_frame_equal(football.read_drives(source).frame, clean)


def test_game_ids_may_start_again_each_season(full):
    numbered = full.with_columns(game_id=pl.col("game_id").rank("dense"))
    seasons = [numbered.with_columns(season=year) for year in (2024, 2025)]
    joined, apart = (
        football.read_drives(each).to_frame() for each in (pl.concat(seasons), seasons)
    )
    assert joined.equals(apart)
    assert joined.height == 2 * len(football.read_drives(full))


def test_two_versions_of_a_game_are_refused(full):
    revised = full.with_columns(pl.col("epa") + (pl.int_range(pl.len()) == 7))
    for source in ([full, revised], full.vstack(revised)):
        with pytest.raises(InputError, match=r"differ|other values"):
            football.read_drives(source)


def test_mirrored_yard_lines_and_lost_values_are_refused(full):
    with pytest.raises(InputError, match="look mirrored"):
        football.read_drives(full.with_columns(yardline_100=100 - pl.col("yardline_100")))
    with pytest.raises(InputError, match="lack many plays' epa"):
        football.read_drives(full.with_columns(pl.when(week=1).then("epa")))


def test_the_starter_is_the_first_passer_unless_that_was_a_trick(plays):
    def starter(*passers):
        names = pl.Series([None, None, *passers], dtype=pl.String)
        rows = pl.concat([plays[:2], *[plays[2:3]] * len(passers)]).with_columns(passer=names)
        return football.read_drives(rows).frame["quarterback"].item()

    assert starter("Ace") == starter("Ace", "Ace", "Sub", "Sub", "Sub") == "Ace"
    assert starter("Runner", None, "Ace", "Ace") == starter("Ace", "Runner", "Ace") == "Ace"


def test_starters_agree_with_the_schedules(data, nflverse):
    drives = football.read_drives(data / "football" / "plays-2021-trimmed.parquet").to_frame()
    games = drives.join(nflverse, left_on=["game_id", "offense"], right_on=["game_id", "home_team"])
    games = games.unique("game_id")
    assert len(games) > 270 and (games["quarterback_id"] == games["home_qb_id"]).mean() > 0.99
