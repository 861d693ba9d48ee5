import sqlite3
from contextlib import closing

import polars as pl
import pytest

from playfit import InputError
from playfit.aim import read_shots

MADE = [True, False, False, True, False, False]
NAMES = {"inputs": ["distance"], "target": "speed"}


def log(**columns):
    return pl.DataFrame({"distance": range(6), "speed": [9, 4, 7, 1, 8, 3], **columns})


def spelled(make, miss):
    return [make if made else miss for made in MADE]


@pytest.mark.parametrize("words", [("hit", "miss"), ("Made", "Missed"), ("W", "L"), ("in", "long")])
def test_outcomes_may_be_words(words):
    assert read_shots(log(result=spelled(*words)), **NAMES).made.tolist() == MADE


@pytest.mark.parametrize(
    ("header", "make", "miss", "typed"),
    [
        ("is_make", 1, 0, "is_make"),
        ("bullseye", True, False, "bullseye"),
        ("Korb", "yes", "no", "Korb"),
        ("missed", 0, 1, "missed=0"),
        ("missed", False, True, "missed=0"),
        ("sound", "swish", "brick", "sound=Swish"),
        ("points", 2, 0, "points=2"),
        ("code", 1.0, -1.0, "code=1"),
        ("note", "ok", "missed", "note=ok"),
    ],
)
def test_an_unread_column_of_two_values_is_asked_about_and_then_read(header, make, miss, typed):
    frame = log(**{header: spelled(make, miss)})
    with pytest.raises(InputError, match=f"outcome='{header}.*outcome='none'"):
        read_shots(frame, **NAMES)
    assert read_shots(frame, **NAMES, outcome=typed).made.tolist() == MADE
    assert read_shots(frame, **NAMES, outcome="none").made.all()


@pytest.mark.parametrize(
    "column",
    [
        {"ok": spelled("x", None)},
        {"ok": spelled(1, None)},
        {"ok": [1, 0, -1, 1, 0, None]},
        {"ok": [False] * 6},
        {"basket": [0] * 6},
        {"note": ["a", "b", "c", "missed left", "d", "e"]},
        {"worth": spelled(10, 0)},
        {"worth": [2, 0, 0, 3, 0, 0]},
        {"landed": ["good", "far", "near", "good", "far", "far"]},
        {"off by": [0.0, 1.5, -2.25, 0, 7, 3]},
        {"score": [9, 4, 7, 10, 1, 2]},
        {"so far": [41, 41, 42, 43, 43, 44]},
        {"shots made": [1, 1, 1, 2, 3, 4]},
        {"call": ["hit", "left", "right", "hit", "long", "short"]},
    ],
)
def test_marks_and_columns_of_more_or_fewer_values_are_asked_about_too(column):
    with pytest.raises(InputError, match="If that says which shots went in"):
        read_shots(log(**column), **NAMES)


def test_columns_that_are_plainly_not_outcomes_leave_every_row_a_make():
    frame = log(
        hood=spelled(30, 45),
        wind=[3] * 6,
        spin=[0, 5, 10, 15, 20, 25],
        note=spelled("ok", "windy"),
        played=spelled("2024-05-01", "2024-05-02"),
        trace=[[1, 2]] * 6,
        picture=[bytes([255, at]) for at in range(6)],
        flight=pl.Series(range(6), dtype=pl.Duration),
    )
    found = read_shots(frame, **NAMES)
    assert found.made.all() and "every row is a make" in found.notes[0]


def test_neither_a_total_nor_a_column_of_lists_nor_a_database_hides_an_outcome(tmp_path):
    text = "shot,distance,speed,ok\n" + "".join(f"s{n},{n},9,{n % 2}\n" for n in range(9))
    (tmp_path / "log.csv").write_text(text + "Total,36,81,4\n")
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE shots (distance, speed, picture, ok)")
        database.execute("INSERT INTO shots VALUES (1, 2, x'00', 1), (3, 4, x'01', 0)")
        for source in (tmp_path / "log.csv", log(trace=[[1]] * 6, ok=MADE), database):
            with pytest.raises(InputError, match="'ok' holds"):
                read_shots(source, **NAMES)


def test_a_column_of_misses_is_never_read_upside_down():
    with pytest.raises(InputError, match="outcome='missed=0'"):
        read_shots(log(missed=spelled(0, 1)), **NAMES, outcome="missed")


def test_two_known_names_that_disagree_are_asked_about():
    assert read_shots(log(hit=MADE, result=spelled("W", "L")), **NAMES).made.tolist() == MADE
    frame = log(hit=[True] * 6, scored=MADE)
    with pytest.raises(InputError, match="hit, scored, which disagree"):
        read_shots(frame, **NAMES)
    assert read_shots(frame, **NAMES, outcome="scored").made.tolist() == MADE


def test_a_made_column_with_no_miss_is_not_believed_over_another_known_name():
    frame = log(made=[1] * 6, result=spelled("hit", "miss"))
    with pytest.raises(InputError, match=r"disagree.*outcome='result'"):
        read_shots(frame, **NAMES)
    assert read_shots(frame, **NAMES, outcome="made").made.all()
    assert read_shots(log(made=MADE, hit=[1] * 6), **NAMES).made.tolist() == MADE


def test_a_miss_is_never_a_clean_make():
    found = read_shots(log(made=MADE, clean_make=[1] * 6), **NAMES)
    assert found.made.tolist() == found.clean.tolist() == MADE


def test_an_empty_cell_can_be_the_mark_of_a_make():
    frame = log(miss=spelled(None, 0.7))
    with pytest.raises(InputError, match=r"holds blank, 0\.7.*miss=VALUE_OF_A_MAKE"):
        read_shots(frame, **NAMES)
    assert read_shots(frame, **NAMES, outcome="miss=blank", miss="miss").made.tolist() == MADE


def test_a_value_of_a_make_that_never_occurs_is_pointed_out():
    found = read_shots(log(code=spelled(1, 0)), **NAMES, outcome="code=2")
    assert "code is never 2. It holds 0, 1." in found.notes[0]


def test_misses_without_outcomes_are_not_all_makes():
    with pytest.raises(InputError, match="says how shots missed"):
        read_shots(log(error=[0.5, 9, -8, 1, 7, 12]), **NAMES, miss="error")


def test_a_word_for_a_miss_is_never_a_make():
    found = read_shots(log(call=spelled(None, "left")), **NAMES, miss="call", outcome="none")
    assert found.made.tolist() == MADE


def test_a_column_with_no_header_is_asked_about_by_its_number(tmp_path):
    log(ok=spelled(1, 0)).write_csv(tmp_path / "log.csv", include_header=False)
    roles = {"distance": 1, "speed": 2}
    with pytest.raises(InputError, match=r"column 3 holds.*columns=\{'made': 3\}"):
        read_shots(tmp_path / "log.csv", **NAMES, columns=roles)
    found = read_shots(tmp_path / "log.csv", **NAMES, columns=roles | {"made": 3})
    assert found.made.tolist() == MADE
