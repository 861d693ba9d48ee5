"""Bets are priced given the price, so that no edge is stated that the prices don't show."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from playfit import InputError, football

# The forecaster's ratings, which make SEA 9 points better.
RATINGS = football.Ratings(
    0.0,
    {"SEA": 0.4, "NE": -0.3},
    {"SEA": 0.0, "NE": 0.0},
    league="nfl",
    mean_total=45.0,
    margin_sd=4.0,
)
ODDS = st.integers(-250, -101) | st.integers(100, 2_000)


@cache
def games(**fields):
    return football.simulate(replace(RATINGS, **fields), "SEA", "NE", games=20_000)


def test_a_bet_at_the_usual_odds_loses_about_the_vig_whatever_we_think():
    prices = games().price(spreads="SEA -3.5 at -110", totals="over 38.5 at -110")
    assert prices["forecast_win"].min() > 0.6
    assert prices["expected_value"].to_list() == pytest.approx([-0.028, -0.0455], abs=0.006)
    assert prices["basis"].to_list() == ["quotes", "quotes"]


@pytest.mark.parametrize("line", [-3.5, 2.5, 7.5])
def test_our_disagreement_alone_makes_no_gain_even_at_reduced_vig(line):
    prices = games().price(spreads=[f"SEA {line:+}", f"NE {-line:+}"], odds=-105)
    assert prices["expected_value"].max() < 0


def test_ratings_from_fit_have_no_weight_against_a_price():
    prices = games(mean_total=None).price(spreads=3.5, odds=-110)
    assert prices["win"].to_list() == pytest.approx([0.5, 0.5], abs=1e-4)


@settings(max_examples=25)
@given(st.sampled_from(["nfl", "college", "general"]), st.integers(-40, 40), ODDS, st.booleans())
def test_no_lone_quote_shows_a_gain(league, half_points, odds, over):
    team = "SEA" if over else "NE"
    direction = "over" if over else "under"
    prices = games(league=league).price(
        spreads=f"{team} {half_points / 2:+}",
        totals=f"{direction} {55 + half_points / 2}",
        team_totals=f"{team} {direction} {24 + half_points // 4}",
        odds=odds,
    )
    assert prices["expected_value"].max() < 0.005


def test_a_poor_quote_makes_no_other_look_good():
    main = "SEA -3.5 at -110"
    alone = games().price(spreads=main)["expected_value"].item()
    others = games().price(spreads=[main, "SEA -13.5 at +150"], moneylines="SEA -400")
    assert others["expected_value"][0] == pytest.approx(alone, abs=1e-3)
    assert others["expected_value"][1:].max() < alone
    both = games().price(spreads=[main, "NE +3.5 at -200"])
    assert both["expected_value"].max() < 0


def test_both_sides_of_a_line_share_one_chance_without_the_vig():
    prices = games(mean_total=None).price(spreads=["SEA -3.5 at -130", "NE +3.5 at +110"])
    assert prices["win"][0] == pytest.approx(prices["loss"][1])
    # The implied chances are 130/230 and 100/210. Scaled to add up to 1, the first is 54.3%.
    assert prices["win"][0] == pytest.approx(0.543, abs=0.003)


def test_half_a_point_is_worth_most_at_three():
    def value(bet, market):
        prices = games(mean_total=None).price(spreads=bet, market_line=market, odds=-110)
        return prices["expected_value"].item()

    assert value("SEA -2.5", "SEA -3") > 0.02
    assert value("SEA -4.5", "SEA -5") < 0
    assert value("NE +3.5", "SEA -3") == pytest.approx(value("SEA -2.5", "SEA -3"), abs=1e-3)


def test_the_market_prices_everything_whatever_the_ratings():
    market = {"market_line": "NE -7", "market_total": 41}
    even = football.Ratings(0.0, {"SEA": 0, "NE": 0}, {"SEA": 0, "NE": 0}, league="nfl")
    prices = games(mean_total=None).price(**market)
    assert np.allclose(
        prices["win"],
        football.simulate(even, "SEA", "NE", games=1).price(**market)["win"],
        atol=1e-3,
    )
    assert set(prices["basis"]) == {"market"}
    by_bet = dict(prices.select("bet", "win").iter_rows())
    assert by_bet["NE to win"] == pytest.approx(0.74, abs=0.02)  # a moneyline of -330 and +265
    team_totals = prices.filter(market="team total")["bet_line"]
    assert team_totals.to_list() == pytest.approx([17, 24], abs=0.5)


def test_a_markets_odds_and_several_books_move_its_line():
    def chance(market):
        return games(mean_total=None).price(moneylines="SEA", market_line=market)["win"].item()

    assert chance("SEA -3 at +100") < chance("SEA -3") < chance("SEA -3 at -125")
    assert chance(["SEA -3"] * 2 + ["SEA -7 at -110"]) == pytest.approx(chance("SEA -3"), abs=1e-3)
    assert chance("SEA -3") < chance(["SEA -3", "NE +3.5"]) < chance("SEA -3.5")


def test_a_teaser_moves_each_side_of_the_market_its_own_way():
    legs = games().price(market_line="SEA -8", market_total=44, teaser=6)
    assert legs["bet"].to_list() == ["SEA -2", "NE +14", "over 38", "under 50"]
    assert legs["win"].is_between(0.6, 0.78).all()


def test_a_bet_without_any_price_keeps_our_own_chance():
    prices = games().price(spreads="SEA -3 at -110", totals=44.5, team_totals="NE 20.5")
    assert prices["basis"].to_list() == ["quotes", "forecast", "mixed"]
    assert prices["win"][1] == games().over_probability(44.5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"teaser": 6}, "market_line"),
        ({"teaser": -6, "market_line": "SEA -3"}, "teaser's points"),
        ({"market_line": "SEA -150"}, "looks like odds"),
        ({"market_line": "KC -3"}, "not in this game"),
        ({"totals": "under 0 at -110"}, "No real game"),
        ({"market_line": "-1.5"}, "Name a team"),
        ({"spreads": "NE +3 at 110"}, "their sign"),
        ({"market_line": ["SEA -2.5", "NE -2.5"]}, "contradict"),
        ({"spreads": "SEA -7 at -110", "moneylines": "NE -300"}, "contradict"),
        ({"market_total": 475}, "No real game"),
        ({"market_line": "NE -95"}, "No real game"),
        ({"team_totals": "NE over 245 at -110"}, "No real game"),
        ({"market_line": "SEA -3.25"}, "half point"),
        ({"market_line": "SEA -3", "teaser": 6, "odds": -120}, "needs a bet"),
    ],
)
def test_prices_that_make_no_sense_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        games().price(**options)
