import sqlite3
from contextlib import closing
from pathlib import PurePosixPath, PureWindowsPath

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from playfit import InputError, PlayfitWarning
from playfit.aim import Aimer, fetch_makes, read_shots
from playfit.aim.log.queries import parse_query, read_queries
from playfit.aim.log.sqlite import uri

pytestmark = pytest.mark.filterwarnings("ignore::playfit.PlayfitWarning")

NAMES = ["hoop_y", "hoop_x", "platform_y", "made", "clean_make", "clamped"]
NAMES += ["required_direction", "experiment_label", "offset"]
ROWS = [
    (450, 715, 463, 1, 1, 0, "up", None, 13),
    (400, 650, 410, 1, None, None, "up", None, 10),  # from before clean_make was logged
    (420, 700, 999, 1, 0, 0, "up", None, 0),  # bounced in
    (420, 700, 998, 0, 0, 0, "up", None, 0),
    (420, 700, 997, None, None, 0, "up", None, 0),
    (420, 700, 996, 1, 1, 1, "up", None, 0),
    (420, 700, 995, 1, 1, 0, "up", "sweep", 0),
    (None, 700, 994, 1, 1, 0, "up", None, 0),
    (420, 700, 993, 1, 1, 0, None, None, 0),
    (380, 600, 350, 1, 1, 0, "down", None, -30),
    (390, 610, 401, None, 1, 0, " UP.", None, 11),
]
UP = [[450, 715], [400, 650], [390, 610]], [463, 410, 401]


def write_db(path, names=NAMES, rows=ROWS, *, table="shots", journal="delete"):
    with closing(sqlite3.connect(path)) as log, log:
        log.execute("PRAGMA synchronous = OFF")
        log.execute(f"PRAGMA journal_mode={journal}")
        columns = ", ".join(f'"{name}"' for name in names)
        log.execute(f"CREATE TABLE {table} (id INTEGER PRIMARY KEY, {columns})")
        log.executemany(f"INSERT INTO {table} VALUES (NULL{', ?' * len(names)})", rows)
    return path


def as_lists(makes):
    return makes.X.tolist(), makes.y.tolist()


@pytest.mark.parametrize("kind", ["db", "no ending", "csv", "parquet", "xlsx", "polars", "pandas"])
def test_the_same_rules_apply_to_every_kind_of_log(tmp_path, kind):
    frame, source = pl.DataFrame(ROWS, schema=NAMES, orient="row"), tmp_path / f"a log #1%3F.{kind}"
    if kind in {"db", "no ending"}:
        source = write_db(source if kind == "db" else tmp_path / "log")
    elif kind in {"polars", "pandas"}:
        pandas = pytest.importorskip("pandas")
        source = frame if kind == "polars" else pandas.DataFrame(ROWS, columns=NAMES)
    else:
        getattr(frame, f"write_{kind.replace('xlsx', 'excel')}")(source)
    assert as_lists(fetch_makes(source, direction="up")) == UP
    assert as_lists(fetch_makes(source, direction="Down")) == ([[380, 600]], [350])


def test_each_rule_counts_the_rows_that_it_left_out(tmp_path):
    makes = read_shots(write_db(tmp_path / "shots.db")).facing("up").clean_makes()
    assert makes.left_out == {
        "from experiments": 1,
        "with a blank input or target": 1,
        "with no outcome": 1,
        "with no direction": 1,
        "in another direction": 1,
        "missed": 1,
        "not clean": 1,
        "clamped": 1,
    }
    assert "3 makes in 11 rows" in makes.summary("make")


def test_directions_are_never_pooled(tmp_path):
    with pytest.raises(InputError, match="directions down, up"):
        fetch_makes(write_db(tmp_path / "shots.db"))


def test_an_old_log_with_few_columns_in_another_order(tmp_path):
    names = ["made", "platform_y", "Hoop X", "hoop_y"]
    path = write_db(
        tmp_path / "old.db", names, [(1, 463, 715, 450), (0, 1, 2, 3), ("1", "7", 8.5, 9)]
    )
    assert as_lists(fetch_makes(path)) == ([[450, 715], [9, 8.5]], [463, 7])
    with pytest.raises(InputError, match="records no required_direction"):
        fetch_makes(path, direction="up")


def test_other_names_and_no_header_and_no_outcome(tmp_path):
    path = tmp_path / "shooter.csv"
    path.write_text("57.5,18,25\n85,28,23.5\n")
    options = {"inputs": ["angle", "distance"], "target": "speed"}
    makes = fetch_makes(path, columns=["distance", "angle", "speed"], **options)
    assert as_lists(makes) == ([[18, 57.5], [28, 85]], [25, 23.5])
    with pytest.raises(InputError, match=r"no header.*columns="):
        fetch_makes(path, **options)


def test_an_input_may_share_a_name_with_a_rule():
    frame = pl.DataFrame({"direction": [10.0, 20.0], "result": [1.5, 2.5]})
    makes = fetch_makes(frame, inputs=["direction"], target="result")
    assert as_lists(makes) == ([[10], [20]], [1.5, 2.5])


def test_a_further_control_may_be_partly_or_wholly_blank():
    frame = pl.DataFrame({"hoop_y": [1, 2], "hoop_x": [3, 4], "platform_y": [5, 6]})
    frame = frame.with_columns(vy=pl.Series([None, 7.0]), spin=pl.lit(None, pl.Float64))
    log = read_shots(frame, controls=["vy", "spin", "absent"])
    assert log.controls == ("vy",)
    np.testing.assert_array_equal(log.points, [[1, 3, 5, np.nan], [2, 4, 6, 7]])


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_reading_sees_only_committed_shots_and_leaves_the_writer_free(tmp_path, journal):
    path = write_db(tmp_path / "shots.db", journal=journal)
    before = path.read_bytes()
    assert as_lists(fetch_makes(path, "up")) == UP
    assert path.read_bytes() == before
    with closing(sqlite3.connect(path, timeout=0)) as bot:
        bot.execute("INSERT INTO shots VALUES (NULL, 1, 2, 3, 1, 1, 0, 'up', NULL, 0)")
        assert as_lists(fetch_makes(path, "up")) == UP
        bot.commit()
        assert fetch_makes(path, "up").y.tolist() == [*UP[1], 3]


def test_a_locked_log_gives_a_message(tmp_path, monkeypatch):
    monkeypatch.setattr("playfit.aim.log.sqlite._WAIT_SECONDS", 0.01)
    path = write_db(tmp_path / "shots.db")
    with closing(sqlite3.connect(path)) as bot:
        bot.execute("BEGIN EXCLUSIVE")
        with pytest.raises(InputError, match="locked"):
            fetch_makes(path, "up")


def test_a_wrong_path_creates_nothing(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        fetch_makes(tmp_path / "shots.db")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path: path.write_text("hoop_y,hoop_x\n" * 50), "not a SQLite database"),
        (lambda path: path.touch(), "no table called 'shots'. It is empty"),
        (lambda path: write_db(path, table="throws"), "table='throws'"),
        (lambda path: write_db(path, ["hoop_y", "spin"], []), "no column for hoop_x, .* spin"),
        (lambda path: write_db(path, rows=[]), "no makes"),
        (lambda path: write_db(path, rows=ROWS[2:8]), "no makes.* 1 clamped"),
        (lambda path: write_db(path, NAMES[:3], [(1, "far", 3), (1, 2, 3)]), "row 1: .*'far'"),
        (lambda path: write_db(path, NAMES[:4], [(1, 2, 3, 2)]), "'made' should hold an outcome"),
        (lambda path: path.write_bytes(write_db(path).read_bytes()[:3000]), "cannot be read"),
    ],
)
def test_a_bad_log_gives_one_clear_message(tmp_path, write, message):
    write(tmp_path / "shots.db")
    with pytest.raises(InputError, match=message):
        fetch_makes(tmp_path / "shots.db")


CELLS = (
    st.none()
    | st.integers(0, 1)
    | st.floats()
    | st.text('01.,-e aN"\0é\u2212', max_size=3)
    | st.binary(max_size=2)
)


@given(st.lists(st.tuples(*[st.integers(0, 1) | CELLS] * 7), max_size=3))
def test_any_cells_give_finite_makes_or_a_message(tmp_path_factory, rows):
    path = write_db(tmp_path_factory.mktemp("log") / "shots.db", NAMES[:7], rows)
    try:
        X, y = fetch_makes(path)
    except InputError:
        return
    assert np.isfinite(X).all() and np.isfinite(y).all() and len(X) == len(y) > 0


def test_fetch_makes_warns_of_what_could_change_its_answer_and_keeps_its_notes(tmp_path):
    path = tmp_path / "log.csv"
    path.write_text("Tuesday\nhoop_y,hoop_x,platform_y,made\n1,2,3,1\n4,,6,1\n7,8,9,0\n")
    with pytest.warns(PlayfitWarning) as caught:
        X, y = makes = fetch_makes(path)
    assert (X.tolist(), y.tolist(), makes.log.rows.tolist()) == ([[1, 2]], [3], [3])
    assert tuple(str(each.message) for each in caught) == makes.notes
    assert "skipped 1 line" in makes.notes[0] and "1 with a blank input" in makes.notes[1]
    assert caught[0].filename == __file__


@pytest.mark.filterwarnings("error::playfit.PlayfitWarning")
@pytest.mark.parametrize(("name", "count"), [("hoops-makes", 52), ("hoops-shots", 49)])
def test_a_clean_log_gives_no_warning(data, name, count):
    assert len(fetch_makes(data / f"aim/{name}.csv").y) == count


def test_an_open_connection_is_read_as_it_stands_and_left_as_it_was(tmp_path):
    with closing(sqlite3.connect(write_db(tmp_path / "shots.db"))) as bot:
        bot.row_factory, bot.text_factory = (lambda _, row: {"row": row}), bytes
        assert as_lists(fetch_makes(bot, "up")) == UP
        assert not bot.in_transaction
        bot.execute("INSERT INTO shots VALUES (NULL, 1, 2, 3, 1, 1, 0, 'up', NULL, 0)")
        assert fetch_makes(bot, "up").y.tolist() == [*UP[1], 3]
        bot.rollback()
        assert bot.execute("SELECT 'a', count(*) FROM shots").fetchone() == {"row": (b"a", 11)}
    with pytest.raises(InputError, match="closed database"):
        fetch_makes(bot)


@pytest.mark.parametrize(
    ("table", "keys", "rows"),
    [
        ("TABLE shots (id INT PRIMARY KEY, x, y)", [9, 10, 11], [9, 10, 11]),
        ("TABLE shots (id TEXT PRIMARY KEY, x, y) WITHOUT ROWID", ["9", "10", "11"], [9, 10, 11]),
        ("TABLE shots (id TEXT PRIMARY KEY, x, y)", ["f3", "0a", "c1"], [1, 2, 3]),
        ("TABLE shots (id, x, y)", [1, 2, 1], [1, 2, 3]),
        ("TABLE shots (id TEXT PRIMARY KEY, x, y, ts) WITHOUT ROWID", "cab", [1, 2, 3]),
        (
            "TABLE t (id, x, y); CREATE VIEW shots AS SELECT * FROM t ORDER BY y",
            [4, 5, 6],
            [4, 5, 6],
        ),
    ],
)
def test_shots_come_oldest_first_under_any_key(table, keys, rows):
    with closing(sqlite3.connect(":memory:")) as bot:
        bot.executescript(f"CREATE {table}")
        for at, key in enumerate(keys):
            bot.execute(
                f"INSERT INTO {table.split()[1]} (id, x, y) VALUES (?, ?, ?)", [key, at, -at]
            )
        if " ts)" in table:
            bot.execute("UPDATE shots SET ts = x")
        log = read_shots(bot, inputs="x", target="y", outcome="none")
    assert (log.X.ravel().tolist(), log.rows.tolist(), log.notes) == ([0, 1, 2], rows, ())


@pytest.mark.parametrize("header", ["*", "^a$", "", "_row"])
def test_a_column_that_is_not_needed_can_have_any_name(tmp_path, header):
    path = write_db(tmp_path / "shots.db", ["x", "y", header], [(1, 2, 7), (3, 4, 8)])
    assert read_shots(path, inputs="x", target="y").points.tolist() == [[1, 2], [3, 4]]


def test_numbers_in_a_database_are_never_taken_for_totals_or_thousands(tmp_path):
    rows = [
        (x, x, 0, miss)
        for x, miss in zip([1, 2, 3, 4, 10], [948, 1.038, "long", 5, 6], strict=True)
    ]
    path = write_db(tmp_path / "shots.db", ["x", "y", "made", "error"], rows)
    log = read_shots(path, inputs="x", target="y", miss="error")
    assert log.miss[:, 0].tolist() == [948, 1.038, np.inf, 5, 6]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (PureWindowsPath(r"\\server\share\my shots.db"), "file:////server/share/my%20shots.db"),
        (PureWindowsPath(r"C:\bot\shots.db"), "file:///C:/bot/shots.db"),
        (PurePosixPath("/bot/100%?#.db"), "file:///bot/100%25%3F%23.db"),
    ],
)
def test_a_path_becomes_a_uri_with_no_host(path, expected):
    assert uri(path) == expected


def test_a_miss_may_be_a_pair_or_share_the_outcomes_column(tmp_path):
    path = tmp_path / "log.csv"
    path.write_text("x;y;result;dx;dy\n1;2;hit;0,5;\n3;4;Long;-7,25;short\n")
    names = {"inputs": "x", "target": "y"}
    pair, word = (read_shots(path, **names, miss=miss) for miss in (["dx", "DY"], "result"))
    np.testing.assert_array_equal(pair.miss, [[0.5, np.nan], [-7.25, -np.inf]])
    np.testing.assert_array_equal(word.miss[:, 0], [np.nan, np.inf])
    assert word.made.tolist() == [True, False] and not read_shots(path, **names).measured.any()


def test_a_gap_in_one_target_costs_the_others_nothing():
    frame = pl.DataFrame({"x": [1, 2, 3, 4], "a": [5, None, 7, None], "b": [8, 9, None, None]})
    log = read_shots(frame, inputs="x", target=["a", "b"])
    a, b = log.for_target("a"), log.for_target("b")
    assert (a.y.tolist(), a.rows.tolist(), a.controls) == ([5, 7], [1, 3], ("b",))
    assert (b.y.tolist(), b.left_out) == ([8, 9], {"with a blank input or target": 2})


def test_our_names_can_be_given_to_any_headers(tmp_path):
    path = write_db(tmp_path / "shots.db", ["Y", "X", "Height", "ok"], [(1, 2, 3, 1), (4, 5, 6, 0)])
    roles = {"hoop_y": "Y", "hoop_x": "X", "platform_y": "height", "made": "ok"}
    assert as_lists(fetch_makes(path, columns=roles)) == ([[1, 2]], [3])


def test_a_log_remembers_its_aimers_names_so_that_predict_needs_no_flags(tmp_path, run):
    path = tmp_path / "bot.db"
    with Aimer(path, ["range"], ["angle", "power"]) as aimer:
        for at in range(6):
            aimer.record({"range": at, "angle": 40 + at, "power": 2 * at}, True)
    log = read_shots(path)
    assert (log.inputs, log.targets) == (("range",), ("angle", "power"))
    assert as_lists(fetch_makes(path, target="power"))[1] == [0, 2, 4, 6, 8, 10]
    with pytest.raises(InputError, match="target='angle'"):
        fetch_makes(path)
    result = run("aim", "predict", path, "--at", "range=2.5", "--format", "csv")
    assert pl.read_csv(result.out.encode())["angle"][0] == pytest.approx(42.5, abs=0.1)


def test_the_hoops_bots_inputs_keep_their_order_whatever_the_aimer_was_given(tmp_path):
    with Aimer(tmp_path / "bot.db", ["hoop_x", "hoop_y"], ["platform_vy", "platform_y"]) as aimer:
        aimer.record({"hoop_y": 1, "hoop_x": 2, "platform_y": 3, "platform_vy": 4}, True)
    assert as_lists(fetch_makes(tmp_path / "bot.db")) == ([[1, 2]], [3])


def test_queries_go_by_name_or_else_in_order(tmp_path):
    assert parse_query(["B=1.038", "a=948"], ["a", "b"]).tolist() == [[948, 1.038]]
    with pytest.raises(InputError, match="needs a finite number"):
        parse_query(["a=1,038"], ["a"])
    for text in ("b,a\n2,1\n", "1,2\n"):
        (tmp_path / "queries.csv").write_text(text)
        assert read_queries(tmp_path / "queries.csv", ["a", "b"], []).tolist() == [[1, 2]]
    (tmp_path / "queries.csv").write_text("y,x\n2,1\n")
    with pytest.raises(InputError, match="no column for a, b"):
        read_queries(tmp_path / "queries.csv", ["a", "b"], [])


@pytest.mark.parametrize(
    ("name", "refusal", "settled", "count"),
    [
        ("outcome-named-is-make.csv", "outcome='is_make'", {"outcome": "is_make"}, 49),
        ("shots-beside-a-scratch-tab.xlsx", "sheet=", {"sheet": "shots"}, 52),
        ("makes-with-a-total.csv", None, {}, 52),
        ("ditto-marks.csv", None, {}, 52),
    ],
)
def test_a_faulty_log_is_read_right_or_says_what_to_type(data, name, refusal, settled, count):
    if refusal:
        with pytest.raises(InputError, match=refusal):
            fetch_makes(data / "faults" / name)
    assert len(fetch_makes(data / "faults" / name, **settled).y) == count


@pytest.mark.parametrize("mark", ["point", "comma"])
def test_thousands_beside_hundreds_are_not_read_as_decimals(data, mark):
    with pytest.raises(InputError, match="decimals or thousands"):
        fetch_makes(data / f"faults/thousands-with-a-{mark}.csv", inputs="distance", target="speed")


def rename_outcome(table, rng):
    table[0][3] = rng.choice(["is_make", "ok", "Korb", "went in", "HIT", "missed"])
    for row in table[1:] if table[0][3] == "missed" else ():
        row[3] = {"1": "0", "0": "1"}.get(row[3], row[3])


def spell_outcomes(table, rng):
    words = [("hit", "miss"), ("W", "L"), ("TRUE", "FALSE"), ("swish", "brick"), ("x", "")]
    spelling = dict(zip("10", words[rng.integers(5)], strict=True))
    for row in table[1:] if table[0][3] != "missed" else ():
        row[3] = spelling.get(row[3], row[3])


def group_thousands(table, rng):
    mark = rng.choice([".", ",", " ", "'"])
    for row in table[1:]:
        row[2] = f"{int(row[2]):,}".replace(",", mark)


def add_marks(table, rng):
    for at in rng.integers(1, len(table), 3):
        table[at][4] = rng.choice(['"', '6" short', '"close', "ok"])


def add_totals(table, rng):
    sums = [str(sum(int(row[at]) for row in table[1:])) for at in (1, 2, 3)]
    table.append([rng.choice(["Total", "Sum:", ""]), *sums[:2], rng.choice([sums[2], ""]), ""])


def repeat_header(table, rng):
    table.insert(rng.integers(2, len(table)), table[0])


def add_title(table, rng):
    table[:0] = [["Shooter practice"], []]


DAMAGE = [add_totals, rename_outcome, spell_outcomes, group_thousands, add_marks]
DAMAGE += [repeat_header, add_title]


def test_a_damaged_log_gives_the_clean_answer_or_an_input_error(tmp_path):
    path, answered = tmp_path / "log.csv", 0
    for seed in range(150):
        rng = np.random.default_rng(seed)
        distance = rng.integers(60, 200, 20)
        speed, made = 9 * distance + rng.integers(20, size=20), rng.permutation(20) < 12
        rows = np.column_stack([np.arange(20), distance, speed, made]).tolist()
        table = [["shot", "distance", "speed", "made", "note"]]
        table += [[*map(str, row), ""] for row in rows]
        for at in np.sort(rng.choice(len(DAMAGE), rng.integers(1, 4), replace=False)):
            DAMAGE[at](table, rng)
        separator = rng.choice([",", ";", "\t"])
        table = [[f'"{cell}"' if separator in cell else cell for cell in row] for row in table]
        path.write_text("".join(separator.join(row) + "\n" for row in table))
        try:
            makes = fetch_makes(path, inputs="distance", target="speed")
        except InputError:
            continue
        answered += 1
        assert as_lists(makes) == (distance[made, None].tolist(), speed[made].tolist()), seed
    assert answered > 50
