import io
import json
import re

import polars as pl
import pytest

from playfit import football
from playfit.cli.demo import demo_football

RATINGS = football.Ratings(
    0.0,
    {"NE": 0.4, "KC": 0.1, "NYJ": -0.3, "NYG": -0.2},
    {"NE": 0.1, "KC": -0.1, "NYJ": 0.0, "NYG": 0.0},
    trust=football.Trust(0.5, 0.5),
)


@pytest.fixture
def saved(tmp_path):
    RATINGS.save(tmp_path / "ratings.json")
    return tmp_path / "ratings.json"


@pytest.fixture
def game(run, saved):
    def game(*options, teams=("NE", "KC")):
        few = [] if "--games" in options else ["--games", 5000]
        return run("football", "game", *teams, "--ratings", saved, *few, *options)

    return game


def test_the_summary_is_the_librarys(game):
    games = football.simulate(RATINGS, "NE", "KC", games=5000, seed=4)
    result = game("--seed", 4, "--line", 3, "--total", 44.5, teams=("ne", " kc"))
    assert result.status == 0
    assert f"NE {games.home_win_probability:.1%}, KC {games.away_win_probability:.1%}" in result.out
    assert f"NE by {games.spread:g}\n" in result.out
    assert re.search(f"NE -3 +{games.cover_probability(3):.1%} .* forecast", result.out)
    assert re.search(f"over 44.5 +{games.over_probability(44.5):.1%} +0.0%", result.out)
    assert "shrunk" in result.err


def test_every_option_reaches_the_simulator(game):
    options = {"seed": 2, "raw": True, "home_edge": 3.0, "playoff": True, "season": 2009}
    games = football.simulate(RATINGS, "NE", "KC", games=5000, **options)
    flags = ["--seed", 2, "--raw", "--home-edge", 3, "--playoff", "--season", 2009]
    assert json.loads(game(*flags, "--format", "json").out) == games.to_frame().to_dicts()
    assert "neutral" in game("--neutral").out


@pytest.mark.parametrize(
    ("typed", "line"),
    [
        ("3.5", 3.5),
        ("-3", -3),
        ("NE -3.5", 3.5),
        ("kc+3,5", 3.5),
        ("KC by 2", -2),
        ("KC \u22127", -7),
    ],
)
def test_a_line_can_be_typed_as_a_margin_or_a_bet(game, typed, line):
    assert json.loads(game("--line", typed, "--format", "json").out)[0]["line"] == line


def test_several_bets_get_a_row_each_beside_the_released_columns(game):
    bets = ["--line", 3, "--line", "KC +7 at -130", "--total", 44.5, "--team-total", "KC under 20"]
    games = football.simulate(RATINGS, "NE", "KC", games=5000, seed=0)
    rows = pl.read_csv(io.StringIO(game(*bets, "--format", "csv").out))
    assert rows["bet"].to_list() == ["NE -3", "KC +7", "over 44.5", "KC under 20"]
    assert rows["line"].to_list() == [3, 7, None, None]
    assert rows["cover_probability"][1] == rows["loss"][1] > games.cover_probability(7)
    assert rows["over_probability"][2] == games.over_probability(44.5)
    assert f"{rows['expected_value'][1]:+.1%}" in game(*bets).out
    assert len(json.loads(game("--line", 3, "--total", 44.5, "--format", "json").out)) == 1


def test_csv_has_columns_only_for_the_kinds_of_line_given_as_released(game):
    header, *_ = game("--line", 3, "--odds", -110, "--format", "csv").out.splitlines()
    assert "margin_error,line,cover_probability,push_probability,home_total,away_total," in header


def test_the_market_reaches_the_prices_and_our_forecast_stays_as_it_was(game):
    bets = ["--moneyline", "KC +150", "--teaser", 6]
    market = ["--market-line", "KC -3", "--market-total", 47.5]
    prices = football.simulate(RATINGS, "NE", "KC", games=5000).price(
        moneylines="KC +150", teaser=6, market_line="KC -3", market_total=47.5
    )
    rows = pl.read_csv(io.StringIO(game(*bets, *market, "--format", "csv").out))
    assert rows["win"].to_list() == pytest.approx(prices["win"].to_list())
    result = game(*bets, *market)
    assert result.out.startswith(game().out)
    assert "Check each line's team and sign" in result.err


def test_a_college_game_has_no_tie_and_its_overtime_has_rounds(game):
    assert "tie" not in game("--league", "college").out
    seeds = (
        seed
        for seed in range(500)
        if football.play_game(RATINGS, "NE", "KC", seed=seed, league="college").drives["quarter"][
            -1
        ]
        > 4
    )
    told = game("--play", "--seed", next(seeds), "--league", "college").out
    assert "OT1" in told
    assert "Final in overtime" in told


def test_play_prints_one_game_that_its_seed_repeats(game):
    first = game("--play")
    seed = first.err.split("--seed ")[1].split()[0]
    assert game("--play", "--seed", seed).out == first.out
    drives = pl.read_csv(io.StringIO(game("--play", "--seed", seed, "--format", "csv").out))
    assert len(first.out.splitlines()) == drives.height + 4
    assert first.out.endswith(f"NE {drives['home_points'][-1]}, KC {drives['away_points'][-1]}\n")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--line", "lots"], "home margin"),
        (["--line", "NYJ -3"], "'NYJ' is not in this game"),
        (["--total", "nan"], "number of points"),
        (["--games", 10**12], "50,000,000"),
        (["--neutral", "--home-edge", 2], "not both"),
        (["--odds", -110], "needs a bet"),
        (["--line", "NE -3 at -10"], "American"),
        (["--league", "xfl"], "nfl, college, general"),
        (["--play", "--line", 3], "cannot price a bet"),
    ],
)
def test_bad_options_get_one_message_and_no_result(game, options, message):
    result = game(*options)
    assert (result.status, result.out) == (2, "")
    assert message in result.err


def test_an_unknown_team_gets_the_nearest_names(game):
    result = game(teams=("NY", "KC"))
    assert result.status == 2
    assert "NYJ, NYG" in result.err


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[:80], "damaged"),
        (lambda text: text.replace('"version": 2', '"version": 99'), "newer"),
    ],
)
def test_a_damaged_or_newer_file_is_named_as_such(run, game, saved, spoil, message):
    saved.write_text(spoil(saved.read_text()))
    page = saved.with_name("site.html")
    for result in (game(), run("football", "site", "--ratings", saved, "--out", page)):
        assert result.status == 2
        assert message in result.err
    assert not page.exists()


def test_the_site_repeats_exactly_and_never_replaces_its_ratings(run, saved):
    pages = [saved.with_name(name) for name in ("one.html", "two.html")]
    for page in pages:
        assert run("football", "site", "--ratings", saved, "--out", page).status == 0
    assert pages[0].read_bytes() == pages[1].read_bytes()
    assert run("football", "site", "--ratings", saved, "--out", saved).status == 2
    assert football.load_ratings(saved) == RATINGS


def test_the_demo_recovers_its_league_and_its_commands_work(run, tmp_path, capsys, monkeypatch):
    demo_football(tmp_path, seed=0)
    printed = capsys.readouterr().out
    assert float(printed.split("correlate at ")[1].split()[0]) > 0.6
    written = {name: (tmp_path / name).read_bytes() for name in ("ratings.json", "site.html")}
    monkeypatch.chdir(tmp_path)
    for line in printed.splitlines():
        if line.startswith("$ playfit "):
            assert run(*line.split()[2:]).status == 0
    assert (tmp_path / "ratings.json").read_bytes() == written["ratings.json"]
    assert b"simulated league" in written["site.html"]
