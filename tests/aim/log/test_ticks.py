"""Simulated robots' logs, as AdvantageScope and DataLogTool export them."""

import numpy as np
import polars as pl
import pytest

from playfit import InputError
from playfit.aim import read_shots

NAMES = {"inputs": "NT:/Shooter/Distance", "target": "NT:/Shooter/Rpm"}
NAMES |= {"outcome": "NT:/Shooter/Made"}
DISTANCES = [2.5, 4.0, 4.0, 3.0, 5.5, 2.0]
MADE = [False, True, True, False, False, True]


def ticks(sensor="holds"):
    """A shot every second, at its 20th tick. Its outcome is known 15 ticks later."""
    rows, made = [], None
    for shot, distance in enumerate(DISTANCES):
        for tick in range(50):
            if tick == 35:
                made = MADE[shot]
            elif (sensor, tick) in (("flashes", 38), ("resets", 20)):
                made = False
            is_firing = 20 <= tick < 25
            rpm = 1000 * distance if 15 <= tick < 21 else 30.0 * tick
            count = 7 + shot + (tick >= 20)
            state = "SHOOT" if is_firing else "IDLE"
            place = distance + max(tick - 25, 0) / 100
            rows.append((shot + tick / 50, place, rpm, made, is_firing, count, state))
    fields = ["Distance", "Rpm", "Made", "Firing", "Count", "State"]
    return pl.DataFrame(
        rows, ["Timestamp", *(f"NT:/Shooter/{name}" for name in fields)], orient="row"
    )


def as_updates(table):
    """A row for each change of a field, with the others blank, and the marks written first."""
    updates = [
        table.select("Timestamp", name).filter(pl.col(name).ne_missing(pl.col(name).shift()))
        for name in reversed(table.columns[1:])
    ]
    return pl.concat(updates, how="diagonal").sort("Timestamp", maintain_order=True)


@pytest.mark.parametrize("export", [lambda table: table, as_updates])
@pytest.mark.parametrize("sensor", ["holds", "flashes", "resets"])
@pytest.mark.parametrize("marker", ["Firing", "Count", "State=shoot"])
def test_each_marked_shot_is_read_once_with_its_own_outcome(tmp_path, export, sensor, marker):
    export(ticks(sensor)).write_csv(tmp_path / "log.csv")
    with pytest.raises(InputError, match=r"a row for each tick.*shot='HEADER'"):
        read_shots(tmp_path / "log.csv", **NAMES)
    log = read_shots(tmp_path / "log.csv", **NAMES, shot=f"NT:/Shooter/{marker}")
    assert log.points.tolist() == [[distance, 1000 * distance] for distance in DISTANCES]
    assert log.made.tolist() == MADE


def test_ticks_are_known_by_their_beat_under_plain_headers():
    table = ticks().select(pl.nth(0, 1, 2, 3))
    table.columns = ["time", "distance", "rpm", "made"]
    names = {"inputs": "distance", "target": "rpm"}
    with pytest.raises(InputError, match="a row for each tick"):
        read_shots(table, **names)
    every_row = len(read_shots(table, **names, shot="row"))
    assert every_row == 265
    for clock in (pl.col("time") * 1000, (pl.col("time") + 1).cast(pl.Decimal(9, 3)).cast(str)):
        with pytest.raises(InputError, match="a row for each tick"):
            read_shots(table.with_columns(clock), **names)
    on_a_timer = table.with_columns(pl.col("distance", "rpm").shuffle(1))
    at_will = table.with_columns(time=np.random.default_rng(0).exponential(size=300).cumsum())
    assert len(read_shots(on_a_timer, **names)) == len(read_shots(at_will, **names)) == every_row


def test_an_outcome_that_was_never_written_is_not_the_one_before():
    rows = []
    for made in (True, None, True, False, None):
        rows += [(4, 3000, True, None), (None, None, False, made)]
    frame = pl.DataFrame(rows, ["x", "y", "firing", "made"], orient="row")
    log = read_shots(frame, inputs="x", target="y", shot="firing")
    assert log.made.tolist() == [True, True, False] and log.left_out == {"with no outcome": 2}
    assert not len(read_shots(frame.clear(), inputs="x", target="y", shot="firing"))


@pytest.mark.parametrize(
    ("marker", "message"),
    [
        ("Made", "two shots in a row would look like one"),
        ("State", "State=IDLE"),
        ("No", "no column"),
    ],
)
def test_a_column_that_cannot_mark_shots_is_refused(marker, message):
    with pytest.raises(InputError, match=message):
        read_shots(ticks(), **NAMES, shot=f"NT:/Shooter/{marker}")


def test_an_outcome_that_is_written_only_when_it_changes_cannot_mark_shots():
    rows = [(4, 3000, None), (None, None, True), (5, 3500, None), (None, None, False)] * 4
    frame = pl.DataFrame(rows, ["x", "y", "made"], orient="row")
    with pytest.raises(InputError, match="two shots in a row would look like one"):
        read_shots(frame, inputs="x", target="y", shot="made")


def test_the_mark_of_a_shot_is_offered_as_its_outcome_only_if_it_is_named_like_one():
    rows = [(4, 3000, True, True), (4, 3000, False, True), (5, 3500, True, False)]
    frame = pl.DataFrame(rows, ["x", "y", "firing", "ball made"], orient="row")
    assert len(read_shots(frame.drop("ball made"), inputs="x", target="y", shot="firing")) == 2
    with pytest.raises(InputError, match="outcome='ball made'"):
        read_shots(frame.drop("firing"), inputs="x", target="y", shot="ball made")


def test_an_export_with_a_row_for_each_value_is_told_to_be_a_table():
    frame = pl.DataFrame({"Timestamp": [0.02], "Key": ["NT:/Shooter/Rpm"], "Value": [3000]})
    with pytest.raises(InputError, match="Export it as a table"):
        read_shots(frame, **NAMES)


def test_a_word_replaces_the_miss_before_it_and_a_first_flash_is_a_make():
    rows = []
    for miss in ("0.5", "blocked", "hit"):
        rows += [(4, 3000, True, None, None), (None, None, False, True, miss)]
        rows += [(None, None, None, False, None)]
    frame = pl.DataFrame(rows, ["x", "y", "firing", "made", "error"], orient="row")
    log = read_shots(frame, inputs="x", target="y", miss="error", shot="firing")
    np.testing.assert_array_equal(log.miss[:, 0], [0.5, np.nan, np.nan])
    assert log.blocked.tolist() == [False, True, False] and log.made.all()


def test_the_two_real_layouts(data):
    with pytest.raises(InputError, match="a row for each tick"):
        read_shots(data / "faults/advantagescope-table.csv", **NAMES)
    for shot in (None, NAMES["outcome"]):
        log = read_shots(data / "faults/datalogtool-table.csv", **NAMES, shot=shot)
        assert len(log) == 40
        np.testing.assert_array_equal(log.points[:2], [[2.343, 2556], [2.947, 3009]])
        assert log.made[:5].tolist() == [False, True, True, True, False]


def test_a_row_of_averages_is_left_out_even_if_its_label_is_among_the_times(tmp_path):
    rows = "".join(f"{at},{at + 2},{3000 + at}\n" for at in range(8))
    (tmp_path / "log.csv").write_text(f"time,distance,rpm\n{rows}Average,5.5,3003.5\n")
    assert len(read_shots(tmp_path / "log.csv", inputs="distance", target="rpm")) == 8


def test_a_mark_alone_in_its_row_counts_however_wide_the_table():
    others = {f"field {at}": [1.5, None, None, None] for at in range(25)}
    shots = {"x": [4, None, 5, None], "y": [7, None, 8, None], "count": [0, 1, None, 2]}
    log = read_shots(
        pl.DataFrame(others | shots), inputs="x", target="y", shot="count", outcome="none"
    )
    assert log.points.tolist() == [[4, 7], [5, 8]]
