import io
import json

import polars as pl
import pytest

from playfit.football.game.synthetic import synthetic_league

COLUMNS = {"game_id", "home_win_probability", "tie_probability", "home_margin", "total"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, league = tmp_path_factory.mktemp("league"), synthetic_league(1)
    league.schedule.write_csv(folder / "games.csv")
    league.drives.write_csv(folder / "drives.csv")
    return folder


@pytest.fixture
def call(run, folder):
    def call(command, *options):
        return run("football", command, "--schedule", folder / "games.csv", *options)

    return call


def test_forecast_shows_the_next_week_beside_the_market(call):
    result = call("forecast")
    assert result.out.split()[:5] == ["game", "favourite", "wins", "spread", "market"]
    assert "week 13 of 2102" in result.err
    games = pl.read_csv(io.StringIO(call("forecast", "--format", "csv").out))
    assert set(games.columns) >= COLUMNS and len(games) == len(result.out.splitlines()) - 2


def test_saved_ratings_suit_game_and_site(call, run, tmp_path):
    saved = tmp_path / "ratings.json"
    assert call("forecast", "--past-lines", "--qb", 'KC="Someone New"', "--save", saved).status == 0
    assert run("football", "game", "NE", "KC", "--ratings", saved, "--games", 1000).status == 0
    assert run("football", "site", "--ratings", saved, "--out", tmp_path / "site.html").status == 0


def test_a_finished_schedule_still_saves_ratings(run, tmp_path):
    (games := tmp_path / "games.csv").write_text("week,home,away,home_score,away_score\n1,A,B,30,3")
    assert run("football", "forecast", "--schedule", games).status == 2
    assert (
        run("football", "forecast", "--schedule", games, "--save", tmp_path / "r.json").status == 0
    )
    ratings = json.loads((tmp_path / "r.json").read_text())
    assert ratings["offense"]["A"] > ratings["offense"]["B"]
    one_game = run("football", "backtest", "--schedule", games, "--plot", tmp_path / "p.png")
    assert one_game.status == 0 and "no closing spreads" in one_game.out


def test_backtest_prints_writes_and_draws_the_record(call, folder, tmp_path):
    out, plot = tmp_path / "ours.csv", tmp_path / "record.png"
    result = call("backtest", "--drives", folder / "drives.csv", "--out", out, "--plot", plot)
    for words in ("closing line", "six-week ratings", "calibration slope", "closing spread"):
        assert words in result.out
    assert set(pl.read_csv(out).columns) >= COLUMNS and plot.read_bytes()[1:4] == b"PNG"
    rows = json.loads(
        call("backtest", "--seasons", "2101-2102", "--against", out, "--format", "json").out
    )
    assert [(row["forecast"], row["season"]) for row in rows] == [
        *(("playfit", season) for season in ("2101", "2102", "all")),
        *((name, "all") for name in ("closing line", "ours")),
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["forecast", "--qb", "Mahomes"], "--qb KC="),
        (["forecast", "--cancelled", "nothing"], "no unplayed game has that id"),
        (["backtest", "--seasons", "2102-2101"], "the earlier first"),
        (["backtest", "--against", "absent.csv"], "no such file"),
    ],
)
def test_bad_input_gets_status_2(call, arguments, message):
    result = call(*arguments)
    assert (result.status, result.out) == (2, "") and message in result.err


def test_a_schedule_is_needed(run):
    assert "Give --schedule FILE" in run("football", "forecast").err


def test_rank_shows_ratings_records_and_what_the_user_added(call):
    assert call("rank").out.split()[:6] == ["rank", "team", "record", "net", "sd", "change"]
    plain, adjusted = (
        pl.read_csv(io.StringIO(call("rank", "--format", "csv", *options).out)).filter(team="KC")
        for options in ([], ["--adjust", "KC=-2:4"])
    )
    assert adjusted["net"][0] == pytest.approx(plain["net"][0] - 2)
    assert "--week 15 is still to come" in call("rank", "--week", 15).err


def test_the_market_is_announced_and_has_no_place_in_a_backtest(call):
    assert "forecast at about its own line" in call("forecast", "--market").err
    assert call("backtest", "--market").status == 2


def test_college_exports_work_unedited(run, data):
    folder = data / "college"
    files = [word for year in (2020, 2021) for word in ("--schedule", folder / f"games-{year}.csv")]
    result = run("football", "backtest", *files, "--lines", folder / "lines-2021.csv")
    assert result.out.splitlines()[2].split()[:2] == ["2021", "887"]
    assert "closing line" in result.out and "in-sample" in result.err
    week = run("football", "forecast", *files, "--week", 2, "--conference", "SEC").out.splitlines()
    assert week[0].endswith("conferences") and all("SEC" in row for row in week[2:])


def test_forecast_takes_several_weeks(call):
    result = call("forecast", "--week", "13-15")
    assert "weeks 13-15 of 2102" in result.err and result.out.split()[:2] == ["week", "game"]
    games = pl.read_csv(io.StringIO(call("forecast", "--week", "13-15", "--format", "csv").out))
    assert set(games["week"]) == {13, 14, 15}
    assert "the earlier first" in call("forecast", "--week", "9-5").err


def test_the_csv_has_each_games_date_and_kickoff(run, data):
    games = data / "recent-nfl" / "games-2022-2024.csv"
    result = run("football", "forecast", "--schedule", games, "--week", 1, "--format", "csv")
    opener = pl.read_csv(io.StringIO(result.out)).filter(home_team="KC")
    assert opener.select("gameday", "gametime").row(0) == ("2024-09-05", "20:20")


def test_backtest_breaks_down_by_week(call):
    table = call("backtest", "--by", "week").out.splitlines()
    assert table[0].split()[:2] == ["week", "games"] and table[2].split()[0] == "1"
    assert "against_total" in table[0] and any("real return" in line for line in table)
