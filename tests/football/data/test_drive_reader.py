import contextlib

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from playfit import InputError, football
from playfit.football.data.teams import find_team

HEADER = "Offense,Defense,Week,Start xPts,End xPts\n"
ROWS = "NE,KC,1,1.5,7\nKC,NE,1,2,0\nNE,KC,2,1,3\n"
CLEAN = [(1, 1, "NE", "KC", 5.5), (1, 1, "KC", "NE", -2.0), (1, 2, "NE", "KC", 2.0)]


@pytest.fixture
def read(tmp_path):
    def read(*texts):
        paths = [tmp_path / f"drives{at}.csv" for at in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text, "utf-8")
        return football.read_drives(paths)

    return read


def rows(drives):
    return drives.to_frame()[:, :5].rows()


@pytest.mark.parametrize(
    "text",
    [
        ROWS,
        HEADER + ROWS.replace("KC,NE", "kc , Ne"),
        "ep_end,wk,defteam,x,posteam,ep_start\n7,1,KC,,NE,1.5\n0,1,NE,,KC,2\n3,2,KC,,NE,1\n",
    ],
)
def test_columns_go_by_name_or_else_by_order(read, text):
    assert rows(read(text)) == CLEAN


def test_sources_may_come_from_any_iterable(read, tmp_path):
    read(ROWS, ROWS)
    assert football.read_drives(tmp_path.glob("*.csv")).seasons == (1, 2)


def test_drives_read_back_from_their_own_frame(read):
    assert rows(football.read_drives(read(ROWS).to_frame())) == CLEAN


def test_files_without_a_season_take_their_place_in_order(read):
    dated = "season," + HEADER + "2020,NE,KC,1,0,1\n"
    assert read(ROWS, ROWS).seasons == (1, 2)
    assert read(ROWS, dated, ROWS).seasons == (2019, 2020, 2021)
    with pytest.raises(InputError, match="Add a season column"):
        read(dated, ROWS, dated.replace("2020", "2021"))


def test_franchise_codes_merge_within_the_nfl_only(read):
    nfl = read(HEADER + "JAX,KC,1,0,1\nKC,JAX,1,0,1\nJAC,KC,2,0,1\n")
    assert nfl.teams == ("JAX", "KC")
    assert find_team("jac", nfl.teams) == "JAX"
    assert read(HEADER + "LA,STL,1,0,1\nDC,LA,1,0,1\n").teams == ("DC", "LA", "STL")


def test_an_unknown_team_gets_the_nearest_names():
    with pytest.raises(InputError, match="nearest names are Ohio State"):
        find_team("Ohio Stat", ["Michigan", "Ohio State"])


def test_picking_weeks(read):
    drives = read(ROWS)
    assert (len(drives.weeks(1, 1)), len(drives.last_weeks(1))) == (2, 1)
    with pytest.raises(InputError, match="has weeks 1-2"):
        drives.weeks(5, 9)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (HEADER, "has no drives"),
        ("Offense,Defense,Start xPts,End xPts\nNE,KC,1,2\n", "no column for week"),
        ("Defense,Offense,Week,x,y\n" + ROWS, "no column for start_points"),
        (HEADER + ROWS + "NE,KC,3,one,2\n", "row 5: column 'Start xPts' .* 'one'"),
        (HEADER + ROWS + "NE,KC,3,1,NaN\n", "row 5: column 'End xPts' .* NaN"),
        (HEADER + ROWS + "NE,ne,3,1,2\n", "row 5: NE plays itself"),
        (HEADER + "NE,KC,20170910,1,2\n", "week is 20170910"),
        (HEADER + "NE,KC,1,-1e308,1e308\n", "past the limit"),
    ],
)
def test_bad_files_are_explained(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_unique_ids_are_refused_as_teams():
    ids = pl.int_range(200_000, eager=True).cast(pl.String)
    frame = pl.DataFrame({"offense": ids}).with_columns(defense=pl.lit("x"), week=1, change=1)
    with pytest.raises(InputError, match="limit of 1,000"):
        football.read_drives(frame)


KINDS = [
    "season,offense,defense,week,start,end,game_type\n2020,NE,KC,1,1,7,REG\n2020,KC,NE,1,2,0,REG",
    "game_id,week,posteam,defteam,down,epa,play_type,yardline_100,game_seconds_remaining\n"
    "g,1,NE,KC,1,0.5,pass,70,3600\ng,1,NE,KC,4,-1,punt,60,3500\ng,1,KC,NE,1,2,run,80,3400",
    "week,offense,defense,drive,quarter,clock,start_yards_to_goal,end_yards_to_goal,result\n"
    "1,NE,KC,1,1,15:00,75,40,Punt\n1,KC,NE,2,1,11:30,90,2,Touchdown",
]
ODD_CELLS = ["", "NA", "-1", "0", "1e308", "99999999999999999999", "9:99", "NE", "PRE", "x", "0.5"]


@settings(max_examples=120)
@given(
    kind=st.sampled_from(KINDS),
    edits=st.lists(st.tuples(st.integers(0, 3), st.integers(0, 8), st.sampled_from(ODD_CELLS))),
)
def test_any_cells_give_sound_drives_or_an_input_error(kind, edits):
    names, *cells = (line.split(",") for line in kind.splitlines())
    for row, column, cell in edits:
        cells[row % len(cells)][column % len(names)] = cell
    with contextlib.suppress(InputError):
        drives = football.read_drives(pl.DataFrame(cells, names, orient="row"))
        assert football.fit(drives).to_frame()["net"].is_finite().all()


def test_unknown_headers_are_never_overridden_by_position(read, data):
    with pytest.raises(InputError, match="Say which is which"):
        read("a,b,c,d,e\n" + ROWS)
    paths = ("faults/defense-first.csv", "football/course-drives-2017.csv")
    assert rows(football.read_drives(data / paths[0])) == rows(
        football.read_drives(data / paths[1])
    )


@pytest.fixture(scope="module")
def course(data):
    return [pl.read_csv(data / "football" / f"course-drives-{year}.csv") for year in (2016, 2017)]


def test_a_game_given_twice_counts_once(course):
    drives, week = course[1].with_columns(season=2017), pl.col("Week")
    earlier, clean = drives.filter(week < 6), sorted(rows(football.read_drives(drives)))
    for source in ([earlier, drives], earlier.vstack(drives), drives.vstack(drives).sort("Week")):
        assert sorted(rows(football.read_drives(source))) == clean


def test_copies_of_a_game_that_disagree_are_refused(course):
    revised = course[1].with_columns(pl.col("End xPts") + (pl.int_range(pl.len()) == 7))
    for source in ([course[1], revised], course[1].vstack(revised)):
        with pytest.raises(InputError, match=r"share its season|repeat earlier rows"):
            football.read_drives(source)


@pytest.mark.parametrize("prefix", ["", "Club "])
def test_seasons_under_an_unknown_header_are_not_run_together(course, prefix):
    both = pl.concat(each.with_columns(Saison=year) for year, each in enumerate(course, 2016))
    both = both.with_columns((prefix + pl.col(side)).alias(side) for side in ("Offense", "Defense"))
    with pytest.raises(InputError, match=r"columns=\{'season': 'HEADER'\}"):
        football.read_drives(both)
    assert football.read_drives(both, columns={"season": "Saison"}).seasons == (2016, 2017)


def test_expected_points_stay_beside_their_change(read):
    assert read(ROWS).to_frame()["start_points", "end_points"].row(0) == (1.5, 7)


def test_a_drive_far_beyond_any_other_is_refused_whatever_the_unit(course, data):
    with pytest.raises(InputError, match=r"row 102: end_points is 700"):
        football.read_drives(data / "faults" / "drive-700.csv")
    tenths = course[1].with_columns(pl.col("Start xPts", "End xPts") * 10)
    assert len(football.read_drives(tenths)) == len(tenths)


def test_a_rematch_whose_drives_happen_to_add_up_the_same_is_no_copy():
    changes = [0.25, -1.5, 2.0, 3.5, -0.75, 1.0, -2.0, 0.25]
    weeks = {1: changes, 2: [changes[0] + 1, changes[1] - 1, *changes[2:]]}
    rows = [("A", "B", week, change) for week, each in weeks.items() for change in each]
    frame = pl.DataFrame(rows, ["offense", "defense", "week", "change"], orient="row")
    assert len(football.read_drives(frame)) == 16


def test_a_week_pasted_again_under_another_number_is_refused(course):
    again = course[1].filter(Week=3).with_columns(Week=pl.lit(7, pl.Int64))
    with pytest.raises(InputError, match="repeat earlier rows"):
        football.read_drives(course[1].vstack(again))


@pytest.mark.parametrize(("column", "cell"), [("Start xPts", 19), ("End xPts", 17)])
def test_expected_points_past_a_touchdowns_are_refused(course, column, cell):
    drives = course[1].clone()
    drives[100, column] = cell
    with pytest.raises(InputError, match=f"row 101: .* is {cell}"):
        football.read_drives(drives)


def test_a_game_in_which_only_one_team_has_drives_is_named(data):
    drives = pl.read_csv(data / "football" / "drives-2009-2018.csv").filter(season=2017)
    lost = football.read_drives(drives.remove(week=1, offense="KC"))
    assert "NE has drives against KC in week 1, but KC has none" in lost.notes[0]
    for valid in (drives, drives.filter(offense="KC")):
        assert "has none" not in " ".join(football.read_drives(valid).notes)
