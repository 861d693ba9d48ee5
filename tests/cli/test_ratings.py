import io
import json

import polars as pl
import pytest

from playfit import football


@pytest.fixture
def path(random_drives, tmp_path):
    random_drives().with_columns(pl.col("offense", "defense").replace("T000", "=$x^$")).write_csv(
        tmp_path / "drives.csv"
    )
    return tmp_path / "drives.csv"


def test_train_prints_just_a_count_and_an_error_for_each_result(run, path, tmp_path):
    result = run("football", "train", path, "--plot", tmp_path / "plot.png")
    table = football.train(football.read_drives(path)).to_frame()
    expected = table.select("nonzero", "normalized_error").rows()
    assert result.out.splitlines() == ["%2d %g" % row for row in expected]  # noqa: UP031
    assert "through week 16" in result.err
    assert "best penalty over 4 test weeks" in result.err
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_train_takes_a_grid_and_a_format(run, path):
    result = run("football", "train", path, "--penalties", "0.3:0:0.1", "--format", "json")
    assert [row["penalty"] for row in json.loads(result.out)][:5] == [0.3, 0.2, 0.1, 0, 0.3]


def test_a_tuned_fit_has_the_best_count_and_is_saved(run, path, tmp_path):
    saved, plot = tmp_path / "r.json", tmp_path / "r.svg"
    result = run("football", "fit", path, "--tune-on", path, "--save", saved, "--plot", plot)
    best = football.train(football.read_drives(path)).conclusion.count
    assert football.load_ratings(saved).count_nonzero() == best
    assert result.out.split()[:5] == ["rank", "team", "offense", "defense", "net"]
    assert "=$x^$" in plot.read_text("utf-8")


@pytest.mark.parametrize("weeks", [["--weeks", "8-10"], ["--last-weeks", "3"]])
def test_fit_picks_weeks_and_writes_inert_csv(run, path, weeks):
    table = pl.read_csv(io.StringIO(run("football", "fit", path, *weeks, "--format", "csv").out))
    expected = football.fit(football.read_drives(path).weeks(8, 10)).to_frame()
    assert table.drop("team").rows() == expected.drop("team").rows()
    assert "'=$x^$" in table["team"]


@pytest.mark.parametrize(
    "arguments",
    [
        "fit --penalty -1",
        "fit --num-nonzero 99",
        "fit --penalty 1 --num-nonzero 2",
        "fit --weeks 6-1",
        "fit --season 1999",
        "fit --plot chart.docx",
        "train --window 10",
        "train --penalties 1:0:0",
        "train --penalties 1:0:1e-12",
    ],
)
def test_bad_input_gives_one_message_and_status_2(run, path, arguments):
    result = run("football", *arguments.split(), path)
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
