import numpy as np
import pytest

from playfit import InputError, football
from playfit.football.data.leagues import COLLEGE, NFL
from playfit.football.game.distribution import Quantity
from playfit.football.game.score_table import game_sd, score_distributions


@pytest.mark.parametrize(
    ("margin", "total", "margin_sd", "luck", "rules"),
    [
        (2.9, 43.0, 0.0, 1, {}),
        (-9.3, 57.5, 4.0, 1, {"season": 2010}),
        (1.0, 36.0, 0.0, 1, {"season": 2019, "playoff": True}),
        (21.0, 48.0, 9.0, 1, {"season": 2015}),
        (3.5, 61.0, 4.0, 1, {"league": "college", "season": 2018}),
        (-4.0, 50.0, 3.0, 1.4, {"league": "general"}),
        (5.0, 30.0, 2.0, 0.7, {"league": "general"}),
        (30.0, 45.0, 8.0, 1.4, {"league": "general"}),
        (-52.0, 55.0, 10.0, 0.89, {"league": "college"}),
    ],
)
def test_the_table_agrees_with_the_simulator(margin, total, margin_sd, luck, rules):
    """This fails if the drive tables or the engine change and the table is not made again."""
    ratings = football.Ratings(
        0,
        {"A": margin, "B": 0},
        {"A": 0, "B": 0},
        drives_per_game=1,
        home_edge=0,
        mean_total=total,
        margin_sd=margin_sd,
        luck=luck,
    )
    games = football.simulate(ratings, "A", "B", games=300_000, seed=1, **rules)
    total = max(total, abs(margin) + 6)  # the least that the simulator plays
    table = score_distributions(margin, total, margin_sd=margin_sd, luck=luck, **rules)
    assert table.home_win_probability == pytest.approx(games.home_win_probability, abs=0.004)
    assert table.tie_probability == pytest.approx(games.tie_probability, 0.07, 0.0006)
    for line in (-7, -3, 3, 6, 7, 20):
        assert table.cover_probability(line) == pytest.approx(
            games.cover_probability(line), abs=0.004
        )
        assert table.push_probability(line) == pytest.approx(
            games.push_probability(line), abs=0.002
        )
    for line in range(20, 90, 3):
        assert table.over_probability(line) == pytest.approx(
            games.over_probability(line), abs=0.004
        )
    for quantity in (Quantity.HOME_POINTS, Quantity.AWAY_POINTS):
        points = getattr(games, quantity.name.lower())
        team = table.distribution(quantity)
        assert team.above(20) == pytest.approx(
            np.mean(points > 20), abs=0.004 if luck >= 1 else 0.03
        )
    margins = games.home_points - games.away_points
    assert table.spread == games.spread == pytest.approx(np.median(margins), abs=0.5)
    assert table.total == games.total
    assert games.total == pytest.approx(np.median(games.home_points + games.away_points), abs=1)


def test_distributions_sum_to_one_and_have_the_means_asked_for():
    margins, totals = np.random.default_rng(0).uniform([[-20], [35]], [[20], [65]], (2, 500))
    table = score_distributions(margins, totals, margin_sd=2)
    results = table.home_win_probability + table.tie_probability + table.away_win_probability
    for ones in (
        results,
        np.diff(table.margin_distribution.cumulative).sum(axis=1),
        np.diff(table.total_distribution.cumulative).sum(axis=1),
    ):
        np.testing.assert_allclose(ones, 1)
    np.testing.assert_allclose(table.margin_distribution.mean, margins, atol=0.1)
    np.testing.assert_allclose(table.total_distribution.mean, totals, atol=0.15)


@pytest.mark.parametrize("league", [NFL, COLLEGE])
@pytest.mark.parametrize("luck", [0.4, 0.8, 1.05, 1.5, 4])
def test_any_luck_sets_the_spread_and_keeps_the_mean_and_the_key_numbers(league, luck):
    means = luck * np.array([-14, 0, 2.5, 8])
    table = score_distributions(means, league=league, luck=luck)
    chances, errors = (
        np.diff(table.margin_distribution.cumulative),
        table.margin_distribution.points - means[:, None],
    )
    np.testing.assert_allclose((chances * errors).sum(axis=1), 0, atol=0.6)
    sds = np.sqrt((chances * errors**2).sum(axis=1))
    np.testing.assert_allclose(sds, luck * game_sd(league), rtol=0.08)
    push = {line: table.push_probability(line) for line in range(1, 11)}
    assert all((chance > 0).all() for chance in push.values())
    assert (push[3] > 1.5 * np.maximum(push[2], push[4])).all()
    assert (push[7] > push[8]).all()


@pytest.mark.parametrize(("margin", "total"), [(60, 70), (-85.5, 100), (4, 210), (300, 400)])
def test_means_past_the_grid_are_kept(margin, total):
    table = score_distributions(margin, total, margin_sd=6)
    assert table.margin_distribution.mean == pytest.approx(margin, abs=0.2)
    assert table.spread == pytest.approx(margin, abs=1.5)
    assert table.total_distribution.mean == pytest.approx(total, abs=1)


@pytest.mark.parametrize("luck", [0.3, 1.3])
def test_luck_leaves_an_ordinary_games_total_alone(luck):
    usual, other = (score_distributions(4, 50, margin_sd=3, luck=each) for each in (1, luck))
    for line in (35, 50, 65):
        assert other.over_probability(line) == pytest.approx(
            usual.over_probability(line), abs=0.005
        )


@pytest.mark.parametrize("margin_sd", [0, 5, 11])
def test_a_mismatch_keeps_its_mean_total(margin_sd):
    margins = np.array([31.5, 38, 40, -52, 60])
    totals = np.array([42, 44.3, 46, 60, 76])
    table = score_distributions(margins, totals, margin_sd=margin_sd, league=COLLEGE)
    np.testing.assert_allclose(table.total_distribution.mean, totals, atol=0.35)
    np.testing.assert_allclose(table.margin_distribution.mean, margins, atol=0.2)


def test_a_matchup_is_a_linear_blend_of_the_grids_points():
    margins, totals = [2, 4, 2, 4, 2.5], [45, 45, 50, 50, 47]
    chances = score_distributions(margins, totals, margin_sd=3.3).margin_distribution.cumulative
    weights = np.outer([0.6, 0.4], [0.75, 0.25]).ravel()
    np.testing.assert_allclose(weights @ chances[:4], chances[4], atol=1e-12)


@pytest.mark.parametrize("rules", [{"league": COLLEGE}, {"playoff": True, "season": 2021}])
@pytest.mark.parametrize("luck", [0.5, 1.0, 3.0])
def test_no_game_is_tied_where_the_rules_allow_none_however_far_past_the_grid(rules, luck):
    table = score_distributions(np.arange(-120, 121, 1.5), margin_sd=12, luck=luck, **rules)
    assert not table.tie_probability.any() and not table.push_probability(0).any()
    assert np.diff(table.margin_distribution.cumulative).sum(axis=1) == pytest.approx(1)
    assert table.home_win_probability == pytest.approx(table.away_win_probability[::-1])


def test_college_games_are_never_tied_and_reach_the_widest_real_lines():
    table = score_distributions([0, 60, -62], [55, 70, 90], margin_sd=4, league="college")
    assert not table.tie_probability.any()
    np.testing.assert_allclose(table.margin_distribution.mean, [0, 60, -62], atol=0.3)


def test_an_interval_holds_about_its_share():
    table = score_distributions(np.linspace(-20, 20, 41), margin_sd=3)
    low, high = table.margin_distribution.interval(0.8)
    held = table.cover_probability(low - 1) - table.cover_probability(high)
    np.testing.assert_allclose(held, 0.8, atol=0.04)
    assert held.mean() == pytest.approx(0.8, abs=0.005)


def test_the_table_is_its_own_mirror_image():
    one, other = (score_distributions(sign * np.array([0, 3.7, 49]), 44) for sign in (1, -1))
    np.testing.assert_allclose(
        np.diff(one.margin_distribution.cumulative),
        np.diff(other.margin_distribution.cumulative)[:, ::-1],
        atol=1e-12,
    )
    assert np.array_equal(one.spread, -other.spread)


def test_each_matchup_gets_its_own_rules_whatever_its_neighbours():
    matchups = [(3, 41, 0, False, 2005), (-6, 52, 3, True, 2023), (0, 47, 1, False, 2025)]

    def chances(margin, total, sd, playoff, season):
        return score_distributions(margin, total, margin_sd=sd, playoff=playoff, season=season)

    together = chances(*zip(*matchups, strict=True))
    alone = np.vstack([chances(*matchup).margin_distribution.cumulative for matchup in matchups])
    np.testing.assert_allclose(together.margin_distribution.cumulative, alone, atol=1e-12)
    assert together.tie_probability[1] == 0 < together.tie_probability[0]


def test_no_matchups_give_no_results():
    assert score_distributions([]).spread.shape == (0,)


@pytest.mark.parametrize(
    "options",
    [
        {"total": np.nan},
        {"margin_sd": -1},
        {"luck": 0},
        {"league": "xfl"},
        {"total": [40, 41, 42]},
        {"total": "many"},
    ],
)
def test_bad_matchups_are_refused(options):
    with pytest.raises(InputError):
        score_distributions([1, 2], **options)
