from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from playfit import InputError
from playfit.football.game.distribution import Distribution, Quantity
from playfit.football.game.lines import (
    Bet,
    moneyline,
    parse_bet,
    parse_odds,
    spread_text,
)


@pytest.mark.parametrize(
    ("chances", "fair"),
    [([0.5, 0.5, 0], 2.5), ([0.3, 0.4, 0.3], 3), ([0.45, 0.45, 0.1], 2.5), ([0, 0, 1], 4)],
)
def test_the_fair_line_evens_the_sides(chances, fair):
    assert Distribution.of(np.arange(2, 5), np.array([chances])).fair_line == fair


def test_lines_are_written_as_books_write_them():
    assert [moneyline(0.75, 0.25), moneyline(0.25, 0.75), moneyline(0.4, 0.4)] == [-300, 300, 100]
    spreads = [spread_text(margin, "NE", "KC") for margin in (3.5, -7.0, 0.0)]
    assert spreads == ["NE by 3.5", "KC by 7", "even"]


@pytest.mark.parametrize(
    ("market", "typed", "listed", "profit"),
    [
        ("spread", -3, "Team 12 +3", None),
        ("spread", "3.5 -110", "Team 12 -3.5", 10 / 11),
        ("spread", "Team 12 -3\u00bd (+120)", "Team 12 -3.5", 1.2),
        ("spread", "team 12 by 3.5", "Team 12 -3.5", None),
        ("spread", "Texas A&M-Commerce +7@1,91", "Texas A&M-Commerce +7", 0.91),
        ("spread", "Texas A&M-Commerce PK even", "Texas A&M-Commerce PK", 1),
        ("spread", "Team 12 -3-110", "Team 12 -3", 10 / 11),
        ("moneyline", "Team 12 ML +130", "Team 12 to win", 1.3),
        ("total", "O/U 47.5 ev", "over 47.5", 1),
        ("spread", "Team 12 -3 1/2", "Team 12 -3.5", None),
        ("spread", "Team 12 -3 \u00bd at 1/2", "Team 12 -3.5", 0.5),
        ("total", "47.5u", "under 47.5", None),
        ("total", "47 1/2 Over -110", "over 47.5", 10 / 11),
        ("team total", "Team 12 24.5u-110", "Team 12 under 24.5", 10 / 11),
        ("total", 47.5, "over 47.5", None),
        ("total", "U47.5 at 10/11", "under 47.5", 10 / 11),
        ("total", "Over 147 -105", "over 147", 100 / 105),
        ("team total", "Team 12 24.5", "Team 12 over 24.5", None),
        ("team total", "Team 12=24", "Team 12 over 24", None),
        ("team total", "Team 12 under 24.5 \u2212115", "Team 12 under 24.5", 100 / 115),
        ("moneyline", "Team 12", "Team 12 to win", None),
        ("moneyline", "Team 12=-150", "Team 12 to win", 2 / 3),
        ("moneyline", "Texas A&M-Commerce at 2.3", "Texas A&M-Commerce to win", 1.3),
    ],
)
def test_a_bet_is_read_as_a_bookmaker_would(market, typed, listed, profit):
    teams = "Team 12", "Texas A&M-Commerce"
    bet = parse_bet(market, typed, *teams)
    assert (bet.text(*teams), bet.profit) == (listed, pytest.approx(profit))


def test_miami_of_ohio_needs_no_brackets():
    bets = [
        parse_bet("spread", typed, "Miami", "Miami (OH)") for typed in ("Miami OH +3", "Miami -3")
    ]
    assert [bet.text("Miami", "Miami (OH)") for bet in bets] == ["Miami (OH) +3", "Miami -3"]


@pytest.mark.parametrize("typed", ["o47.5u", "over 47.5 under", "47.5 2u", "47.5 1/2"])
def test_a_total_that_could_mean_two_things_is_refused(typed):
    with pytest.raises(InputError, match="Give a total"):
        parse_bet("total", typed, "NE", "KC")


@given(st.integers(-40, 40), st.sampled_from(["spread", "total", "team total"]), st.booleans())
def test_a_bets_own_text_reads_back_as_that_bet(half_points, market, over):
    line = half_points / 2 if market == "spread" else abs(half_points) / 2
    quantity = {"total": Quantity.TOTAL, "team total": Quantity.AWAY_POINTS}.get(market)
    bet = Bet(market, line, over, quantity or Quantity.MARGIN)
    assert replace(parse_bet(market, bet.text("NE", "KC"), "NE", "KC"), team=None) == bet


@pytest.mark.parametrize("typed", ["-50", "+1.5", "0.5", "1", "0/1", "nan", "lots", ""])
def test_what_is_no_kind_of_odds_is_refused(typed):
    with pytest.raises(InputError, match="American"):
        parse_odds(typed)
