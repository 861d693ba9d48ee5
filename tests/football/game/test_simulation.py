import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from playfit import InputError, football
from playfit.football.game.simulation import MAX_GAMES


def rated(edge, **fields):
    """A is better than B by `edge` points a game, half on each side of the ball."""
    size = edge / 4 / 11.4
    return football.Ratings(0.0, {"A": size, "B": -size}, {"A": size, "B": -size}, **fields)


@pytest.mark.parametrize("edge", [0, 1, 3.3, 7, 10.5, 14, 27])
def test_the_mean_margin_is_the_ratings_own(edge):
    games = football.simulate(rated(edge), "A", "B", games=200_000, seed=1, raw=True)
    assert np.mean(games.home_points - games.away_points) == pytest.approx(edge + 1.7, abs=0.15)
    assert np.mean(games.home_points + games.away_points) == pytest.approx(45.5, abs=0.15)


@pytest.mark.parametrize(("edge", "low", "high"), [(3, 0.57, 0.62), (7, 0.68, 0.75)])
def test_favourites_win_as_often_as_real_ones(edge, low, high):
    games = football.simulate(rated(edge), "A", "B", seed=1, neutral=True)
    assert low < games.home_win_probability < high


@pytest.mark.parametrize("edge", [0, 5])
def test_swapping_teams_at_a_neutral_site_mirrors_every_game(edge):
    one, other = (
        football.simulate(rated(edge), *teams, games=5_000, seed=3, neutral=True)
        for teams in ("AB", "BA")
    )
    assert np.array_equal(one.home_points, other.away_points)
    assert np.array_equal(one.away_points, other.home_points)
    assert (one.spread, one.total) == (-other.spread, other.total)


def test_every_figure_is_counted_from_the_scores():
    games = football.simulate(rated(4), "A", "B", games=70_001, seed=2)
    margin, total = games.home_points - games.away_points, games.home_points + games.away_points
    wins, losses = np.mean(margin > 0), np.mean(margin < 0)
    assert (games.home_win_probability, games.away_win_probability) == (wins, losses)
    assert games.tie_probability == np.mean(margin == 0)
    assert (games.home_margin, games.mean_total) == (margin.mean(), total.mean())
    assert games.cover_probability(3) == games.cover_probability(3.5) == np.mean(margin > 3)
    assert (games.push_probability(3), games.push_probability(3.5)) == (np.mean(margin == 3), 0)
    assert games.over_probability(44) == np.mean(total > 44)
    assert games.under_probability(44) == np.mean(total < 44)
    assert games.margin_error == pytest.approx(margin.std() / 70_001**0.5)
    assert games.win_probability_error == pytest.approx((margin > 0).std() / 70_001**0.5)
    # A fair bet breaks even.
    assert wins * 100 / -games.home_moneyline == pytest.approx(losses)
    assert losses * games.away_moneyline / 100 == pytest.approx(wins)
    for fair, values in ((games.spread, margin), (games.total, total)):
        lines = np.arange(-20, 70, 0.5)
        counted = min(lines, key=lambda line: abs(np.sign(values - line).sum()))
        assert fair == pytest.approx(counted, abs=0.5)  # the table's line, free of their noise
    scores, counts = np.unique(1000 * games.home_points + games.away_points, return_counts=True)
    commonest = (*divmod(scores[counts.argmax()], 1000), counts.max() / 70_001)
    assert games.likeliest_scores().row(0) == commonest


def test_a_bet_without_a_price_is_counted_from_the_games():
    games = football.simulate(rated(4), "A", "B", games=20_000, seed=2)
    home, away = games.home_points, games.away_points
    prices = games.price(spreads=["B +7", 3], totals="under 44", team_totals="B 20", moneylines="A")
    winning_by = [away + 7 - home, home - 3 - away, 44 - home - away, away - 20, home - away]
    assert prices["win"].to_list() == [np.mean(gap > 0) for gap in winning_by]
    assert prices["push"].to_list() == [np.mean(gap == 0) for gap in winning_by]
    assert games.team_total("b") == pytest.approx(np.median(away), abs=0.5)


def test_a_bet_at_its_fair_odds_breaks_even():
    games = football.simulate(rated(4), "A", "B", games=1)
    fair_odds = games.price(spreads="B +7", market_line="A -3")["fair_odds"].item()
    at_fair_odds = games.price(spreads="B +7", market_line="A -3", odds=fair_odds)
    assert at_fair_odds["expected_value"].item() == pytest.approx(0, abs=1e-12)


def test_a_seed_repeats_and_another_differs():
    first, again, other = (
        football.simulate(rated(2), "A", "B", games=500, seed=seed).home_points
        for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("play", [football.simulate, football.play_game])
def test_chances_repeat_by_default_but_a_single_game_is_new_each_time(play):
    def result(**seed):
        return play(rated(2), "A", "B", **seed).to_frame()

    assert result(seed=0).equals(result(seed=0))
    assert result().equals(result(seed=0)) == (play is football.simulate)
    assert not result(seed=None).equals(result(seed=None))
    for bad in (-1, 1.5, "1"):
        with pytest.raises(InputError, match="whole number, 0 or more"):
            result(seed=bad)


def test_ratings_are_shrunk_unless_raw_and_it_is_said():
    ratings = rated(12, trust=football.Trust(0.5, 0.25))
    shrunk, raw = (
        football.simulate(ratings, "A", "B", games=1, neutral=True, raw=raw)
        for raw in (False, True)
    )
    assert (shrunk.matchup.home_margin, raw.matchup.home_margin) == pytest.approx((4.5, 12))
    assert "50%" in shrunk.notes[0]
    assert "face value" in raw.notes[0]


def test_a_forecasters_home_edge_total_and_uncertainty_are_played():
    ratings = rated(0, home_edge=3.0, mean_total=52.0)
    sure, unsure = (
        football.simulate(replace(ratings, margin_sd=sd), "A", "B", seed=1) for sd in (0, 8)
    )
    assert (unsure.home_margin, unsure.mean_total) == pytest.approx((3, 52), abs=0.2)
    variances = [np.var(games.home_points - games.away_points) for games in (sure, unsure)]
    assert variances[1] - variances[0] == pytest.approx(8**2, rel=0.1)
    assert football.simulate(ratings, "A", "B", games=1, home_edge=0.5).matchup.home_margin == 0.5


def test_good_offenses_raise_the_total_and_a_shift_of_all_ratings_does_not():
    def total(shift):
        offense = {"A": 0.5 + shift, "B": 0.5 + shift, "C": -1 + shift}
        ratings = football.Ratings(-shift, offense, dict.fromkeys("ABC", 0.0))
        return football.simulate(ratings, "A", "B", games=1).matchup.total

    assert total(0) == pytest.approx(total(5)) == pytest.approx(45.5 + 0.6 * 11.4)


def test_fitted_ratings_move_a_total_less_than_known_ones():
    offense, defense = {"A": 0.5, "B": 0.5, "C": -1}, dict.fromkeys("ABC", 0.0)
    ratings = football.Ratings(0.0, offense, defense, trust=football.Trust(0.5, 0.5))
    shrunk, raw = (football.simulate(ratings, "A", "B", games=1, raw=raw) for raw in (False, True))
    assert shrunk.matchup.total == pytest.approx(45.5 + 0.45 * 0.5 * 11.4)
    assert raw.matchup.total == pytest.approx(45.5 + 0.6 * 11.4)


def test_a_lower_division_does_not_move_the_top_divisions_totals():
    offense, defense = {"A": 0.2, "B": -0.2, "C": -3.0}, dict.fromkeys("ABC", 0.0)
    ratings = football.Ratings(0.0, offense, defense, mean_total=55.0, top_division=("A", "B"))
    assert football.simulate(ratings, "A", "B", games=1).matchup.total == pytest.approx(55)


@given(st.lists(st.floats(-1e12, 1e12) | st.floats(-3, 3), min_size=6, max_size=6), st.booleans())
def test_any_ratings_give_valid_games(values, playoff):
    offense, defense = (dict(zip("ABC", side, strict=True)) for side in (values[:3], values[3:]))
    ratings = football.Ratings(0.0, offense, defense)
    games = football.simulate(ratings, "A", "B", games=200, seed=0, playoff=playoff)
    points = np.concatenate([games.home_points, games.away_points])
    assert np.issubdtype(points.dtype, np.integer)
    assert ((points >= 0) & (points != 1) & (points < 150)).all()
    assert not (playoff and games.tie_probability)


def test_a_margin_or_total_past_the_simulators_reach_is_said():
    games = football.simulate(rated(90), "B", "A", games=20_000, seed=0)
    assert games.home_margin == pytest.approx(-50, abs=0.5)
    assert "88.3 points" in games.notes[0]
    games = football.simulate(rated(0, mean_total=200), "A", "B", games=20_000, seed=0)
    assert games.mean_total == pytest.approx(80, abs=0.5)
    assert "total of 200.0" in games.notes[0]


@pytest.mark.parametrize("doubt", [0, 8])
def test_a_college_margin_of_60_is_played_as_60(doubt):
    ratings = rated(57.5, league="college", mean_total=76.0, margin_sd=doubt)
    games = football.simulate(ratings, "A", "B", games=50_000, seed=0)
    assert games.home_margin == pytest.approx(60, abs=0.3)
    assert games.mean_total == pytest.approx(76, abs=1)
    assert games.notes == ()


@pytest.mark.parametrize(("edge", "played"), [(30, 30), (60, 50), (-60, -50)])
def test_a_favourite_eases_off_where_its_ratings_say(edge, played):
    ratings = rated(edge, league="college", easing_from=40.0)
    games = football.simulate(ratings, "A", "B", games=1, neutral=True)
    assert games.matchup.home_margin == pytest.approx(played)


def test_the_league_is_the_ratings_own_unless_another_is_named():
    ratings = rated(0, league="college")
    own, named = (
        football.simulate(ratings, "A", "B", games=20_000, seed=0, league=league)
        for league in (None, "nfl")
    )
    assert own.tie_probability == 0 < named.tie_probability
    assert (own.mean_total, named.mean_total) == pytest.approx((56.5, 45.5), abs=0.4)


@pytest.mark.parametrize("luck", [0.001, 0.5, 3])
def test_single_games_and_small_runs_follow_the_ratings_luck(luck):
    ratings = rated(4, luck=luck)
    games = football.simulate(ratings, "A", "B", games=300, seed=0)
    sd = np.std(games.home_points - games.away_points)
    # Margins are whole and crowd onto 3 and 7, so their sd goes no lower than about 1.5.
    assert sd == pytest.approx(max(12.7 * luck, 1.5), rel=0.15)
    played = football.play_game(ratings, "A", "B", seed=0)
    assert abs(played.home_points - played.away_points - 5.7) < 4 * sd


def test_memory_beyond_the_scores_does_not_grow():
    def working_memory(count):
        tracemalloc.start()
        football.simulate(rated(3), "A", "B", games=count, seed=0).to_frame()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak - 8 * count

    working_memory(1)  # loads the tables
    assert working_memory(400_000) < 1.2 * working_memory(70_000)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"games": 0}, "number of games"),
        ({"games": MAX_GAMES + 1}, "50,000,000"),
        ({"home_edge": float("nan")}, "home edge"),
        ({"seed": -1}, "seed"),
        ({"away": "a"}, "cannot play itself"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        football.simulate(rated(1), **{"home": "A", "away": "B"} | options)


def test_ratings_that_are_not_numbers_are_refused():
    with pytest.raises(InputError, match="finite"):
        football.simulate(rated(float("nan")), "A", "B")
