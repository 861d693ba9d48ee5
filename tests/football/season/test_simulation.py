import numpy as np
import polars as pl
import pytest

from playfit import InputError, football, metrics
from playfit.football.season.conditioning import ConditionalSampler
from playfit.football.season.sampler import GameSampler
from playfit.football.season.tally import win_range
from playfit.football.season.what_if import FixedResults
from playfit.football.seeding.games import SeasonGames


def simulate(games, **options):
    return football.simulate_season(football.read_schedule(games), **{"runs": 2000} | options)


def row(odds, team):
    return odds.to_frame().filter(team=team).row(0, named=True)


@pytest.mark.parametrize(("season", "seeds"), [(2019, 6), (2020, 7)])
@pytest.mark.parametrize(("through", "ties"), [(0, 0), (9, 0.02), (9, 1), (16, 1)])
def test_probabilities_add_up(nfl_games, season, seeds, through, ties):
    odds = simulate(nfl_games(season=season, through=through, ties=ties), runs=500)
    table = odds.to_frame()
    assert table["title"].sum() == pytest.approx(1)
    assert table["wins"].sum() == pytest.approx(256)
    assert table.group_by("division_name").agg(pl.sum("division"))[
        "division"
    ].to_list() == pytest.approx([1] * 8)
    halves = table.group_by("conference_name").agg(pl.col(pl.Float64).sum())
    for column in ["conference", *(f"seed_{seed + 1}" for seed in range(seeds))]:
        assert halves[column].to_list() == pytest.approx([1, 1])
    assert halves["playoffs"].to_list() == pytest.approx([seeds] * 2)
    assert (table["title"] <= table["conference"]).all()
    rounds = table.select("playoffs", "divisional_round", "conference_final", "conference")
    assert (np.diff(rounds.to_numpy()) <= 0).all()
    assert rounds.sum().row(0) == pytest.approx([2 * seeds, 8, 4, 2])
    assert table.select("first_pick", "mean_pick").sum().row(0) == pytest.approx([1, 16 * 33])
    for name in odds.chances:
        known = odds.proved[name].is_not_null()
        assert table[name].filter(known).to_list() == odds.proved[name].filter(known).to_list()
    shares = odds.win_distribution.group_by("team").sum()["probability"]
    assert shares.to_list() == pytest.approx([1] * 32)


def test_a_seed_repeats_whatever_the_row_order(nfl_games):
    games = nfl_games(through=9)
    shuffled = games.sample(fraction=1, shuffle=True, seed=3)
    assert simulate(games, seed=5).to_frame().equals(simulate(shuffled, seed=5).to_frame())
    assert not simulate(games, seed=5).to_frame().equals(simulate(games, seed=6).to_frame())


def test_a_replay_sees_nothing_later(real_schedule):
    games = real_schedule.to_frame().filter(pl.col("season") >= 2018).drop("status")
    later = (pl.col("season") > 2020) | ((pl.col("season") == 2020) & (pl.col("week") > 8))
    columns = ["home_score", "away_score", "spread_line", "home_qb_id", "home_qb_name"]
    scrambled = pl.concat(
        [games.filter(~later), games.filter(later).with_columns(pl.col(columns).shuffle(1))]
    ).filter(~(later & pl.col("playoff")))
    one, other = (
        simulate(each, season=2020, through_week=8, past_lines=True) for each in (games, scrambled)
    )
    assert one.to_frame().equals(other.to_frame())


def test_a_teams_results_are_correlated(nfl_games):
    spread = simulate(nfl_games(through=0)).win_distribution
    variance = ((spread["wins"] - 8) ** 2 * spread["probability"]).sum() / 32
    assert variance > 1.3 * 16 / 4  # coin flips would give 16 / 4


def test_game_chances_agree_with_the_forecast(nfl_games):
    schedule = football.read_schedule(nfl_games(through=9))
    swings = football.simulate_season(schedule, runs=20_000).swings
    both = football.forecast(schedule).to_frame().join(swings, "game_id")
    assert both.height == 16
    assert (both["home_win_probability"] - both["home_win_probability_right"]).abs().max() < 0.02


def test_the_market_and_adjustments_reach_the_games(real_schedule):
    schedule = football.read_schedule(real_schedule.games(2021))
    known = {"week": 10, "market": True}
    swings = football.simulate_season(schedule, runs=8000, **known).swings
    both = football.forecast(schedule, **known).to_frame().join(swings, "game_id")
    assert both.height == 14 and (both["spread"] == both["spread_line"]).all()
    assert (both["home_win_probability"] - both["home_win_probability_right"]).abs().max() < 0.025

    wins = [
        row(football.simulate_season(schedule, week=10, runs=1000, adjust=adjust), "KC")["wins"]
        for adjust in ({"KC": -10}, {"KC": (-10, 3)}, {})
    ]
    assert (np.diff(wins) > 0.3).all()


def test_what_if_matches_the_runs_in_which_it_happened(nfl_games):
    games = nfl_games(through=12)
    game = simulate(games, runs=10_000).swings.row(0, named=True)
    home, away, week = game["home_team"], game["away_team"], game["week"]
    won = simulate(games, runs=10_000, what_if=[f"{home.lower()} beats {away}"])
    lost = simulate(games, runs=10_000, what_if=[f"{home} loses to {away} in week {week}"])
    assert row(won, home)["playoffs"] == pytest.approx(game["home_if_won"], abs=0.035)
    assert row(lost, home)["playoffs"] == pytest.approx(game["home_if_lost"], abs=0.035)
    assert row(lost, away)["playoffs"] == pytest.approx(game["away_if_won"], abs=0.035)


@pytest.mark.parametrize(
    ("result", "message"),
    [
        ("KC", "Write a result"),
        ("KC goes 12-4", "7 games left.*not its final record"),
        ("KC goes 4-3-1", "7 games left"),
        (["KC goes 0-0-1", "KC wins"], "Another result has it that .* ties"),
        ("KC beats BUFF", "BUF"),
        ("KC beats DEN", "no game left"),
        ("KC wins in week 3", "KC plays in week 10, 11"),
        ("KC wins out in week 12", "every game left"),
        (["KC wins out", "KC loses in week 12"], "Another result has it"),
        (["KC wins out", "SF wins out"], "Another result has it that (KC beats SF|SF loses to KC)"),
    ],
)
def test_a_result_that_cannot_be_fixed_is_explained(nfl_games, result, message):
    with pytest.raises(InputError, match=message):
        simulate(nfl_games(through=9), what_if=result)


def test_a_team_that_wins_out_has_its_total_and_its_place(real_schedule):
    odds = simulate(real_schedule.games(2021), through_week=12, what_if=["NE wins out"], runs=200)
    team = row(odds, "NE")
    assert (team["won"], team["wins"], team["wins_low"], team["wins_high"]) == (8, 13, 13, 13)
    assert (team["status"], team["clinched"]) == ("clinched", "division")
    assert "What if: NE wins its last 5 games." in odds.notes


@pytest.mark.parametrize(
    ("results", "weeks", "wins"),
    [
        ([f"JAX wins in week {week}" for week in (3, 4, 9)], (3, 4, 9), 3),
        (["JAX goes 3-1"], (3, 4, 5, 6), 3),
    ],
)
def test_runs_given_fixed_results_are_like_the_runs_with_those_results(
    real_schedule, results, weeks, wins
):
    """Rejection sampling is the oracle, and a result too rare for it still leaves many draws."""
    schedule = football.read_schedule(real_schedule.games(2021)).through(2021, 2)
    season = SeasonGames.of(schedule)
    sampler = GameSampler(season, football.track(schedule).outlook())
    team, random = season.teams.index("JAX"), np.random.default_rng(0)
    slots = season.slots_where(pl.col("week").is_in(weeks))[team]

    def sample(results, count):
        runs = ConditionalSampler(sampler, FixedResults(season, results)).draw(random, count)
        wins = runs.outcomes[team] / 2
        return wins[~slots].sum(axis=0), wins[slots]

    ours, our_games = sample(results, 4000)
    other_wins, games = sample([], 30_000)
    happened = games.sum(axis=0) == wins
    oracle = other_wins[happened]
    assert oracle.mean() > other_wins.mean() + 0.4 and (our_games.sum(axis=0) == wins).all()
    assert ours.mean() == pytest.approx(oracle.mean(), abs=0.12 * float(oracle.std()))
    assert ours.std() == pytest.approx(oracle.std(), rel=0.1)
    assert our_games.mean(axis=1) == pytest.approx(games[:, happened].mean(axis=1), abs=0.04)

    class Spy(GameSampler):
        def play(self, random, errors, *_):
            return errors

    for rare in ("JAX wins out", "JAX goes 14-1"):
        strengths = ConditionalSampler(Spy(season, sampler.outlook), FixedResults(season, [rare]))
        assert len(np.unique(strengths.draw(random, 1000)[0, 0])) > 400


def test_records_and_single_results_hold_together(nfl_games):
    games = nfl_games(through=12)
    next_game = games.filter(week=13).row(0, named=True)
    one, other = next_game["home_team"], next_game["away_team"]
    results = [f"{one} goes 3-1", f"{other} goes 1\u20133", f"{one} loses in week 13"]
    odds = simulate(games, what_if=results, runs=300)
    for team, wins in ((one, 3), (other, 1)):
        team = row(odds, team)
        assert team["wins"] == team["won"] + team["tied"] / 2 + wins
    assert f"What if: {one} goes 3-1 in its last 4 games." in odds.notes
    with pytest.raises(InputError, match="cannot all happen"):
        simulate(games, what_if=[f"{one} goes 3-1", f"{one} goes 2-2"], runs=50)


def test_a_record_may_have_ties_in_any_of_its_games(real_schedule):
    schedule = football.read_schedule(real_schedule.games(2021)).through(2021, 2)
    season = SeasonGames.of(schedule)
    sampler = GameSampler(season, football.track(schedule).outlook())
    team = season.teams.index("KC")
    slots = season.slots_where(pl.col("week").is_between(3, 6))[team]
    fixed = FixedResults(season, ["KC goes 2-1-1"])
    runs = ConditionalSampler(sampler, fixed).draw(np.random.default_rng(0), 2000)
    half_wins = runs.outcomes[team, slots]
    assert (np.sort(half_wins, axis=0).T == [0, 1, 2, 2]).all()
    assert (half_wins == 1).mean(axis=1) == pytest.approx(0.25, abs=0.12)
    assert fixed.notes == ["What if: KC goes 2-1-1 in its next 4 games."]


def test_games_rank_by_how_far_they_move_everyones_odds(real_schedule):
    odds = simulate(real_schedule.games(2021), week=18, runs=6000)
    assert odds.swings["importance"].is_sorted(descending=True)
    # These could move no team's odds. Sampling error shows as an effect about once in 50 games.
    idle = odds.swings.filter(pl.col("home_team").is_in(["NYG", "PHI", "MIN", "DET", "DEN"]))
    assert (idle["importance"] == 0).sum() >= 4 and idle["importance"].max() < 0.02
    # New Orleans needed the Rams to beat San Francisco.
    game = odds.swings.filter(home_team="LA").row(0, named=True)
    assert game["other_team"] == "NO" and game["other_if_away_won"] == 0
    won, lost = (
        simulate(real_schedule.games(2021), week=18, what_if=[f"LA {verb}"]).to_frame().sort("team")
        for verb in ("wins", "loses")
    )
    chance = game["home_win_probability"]
    moved = 2 * chance * (1 - chance) * (won["playoffs"] - lost["playoffs"]).abs().sum()
    assert game["importance"] == pytest.approx(moved, abs=0.06)


def test_a_win_total_has_no_value_at_the_markets_own_price(nfl_games):
    odds = simulate(nfl_games(through=3))
    line = round(row(odds, "KC")["wins"]) + 1.5  # well above our own view
    bets = [f"KC over {line} at -110", f"kc u{line} -110"]
    prices = odds.price_win_totals(bets)
    assert prices["value"].to_list() == pytest.approx([-1 / 22] * 2, abs=0.006)
    assert prices["our_win_probability"][0] < 0.35

    others = [f"KC over {line} at +120", f"KC over {line - 1} at -110", f"KC over {line - 0.5} @ 2"]
    judged = odds.price_win_totals(others, market=bets)
    better_price, better_line, whole = judged.to_dicts()
    assert better_price["value"] == pytest.approx(0.1, abs=0.006)
    assert better_line["win_probability"] == pytest.approx(
        0.5 + whole["push_probability"], abs=0.01
    )
    assert whole["push_probability"] > 0.1
    with pytest.raises(InputError, match="more than a win apart"):
        odds.price_win_totals(bets, [f"KC over {line - 2} at +200", f"KC over {line} at -200"])
    with pytest.raises(InputError, match="BUF, but no bet"):
        odds.price_win_totals(bets, "BUF over 8.5 at -110")


@pytest.mark.parametrize(
    ("bet", "message"),
    [
        ("KC over 10.5", "with its price"),
        ("KC over 30.5 at -110", "cannot be priced"),
        ("Kansas over 9.5 at -110", "no team"),
        ("KC over 9.5 at -5", "Give odds"),
    ],
)
def test_a_win_total_that_cannot_be_priced_is_explained(nfl_games, bet, message):
    with pytest.raises(InputError, match=message):
        simulate(nfl_games(through=3), runs=200).price_win_totals(bet)


def test_a_range_holds_the_share_nearest_to_80_percent():
    shares = np.zeros((3, 13))
    shares[0, ::2] = [0.02, 0.11, 0.22, 0.3, 0.25, 0.09, 0.01]  # its deciles would hold 88%
    shares[1, [5, 7]] = [0.8, 0.2]  # a team with a tie: 2.5 alone would leave out the mean
    shares[2, 12] = 1
    assert list(map(win_range, shares)) == [(2, 4), (2.5, 3.5), (6, 6)]


def test_the_last_week_says_who_is_in_and_who_is_out(real_schedule):
    odds = simulate(real_schedule.games(2021), week=18, runs=5)
    table = odds.to_frame()
    assert row(odds, "JAX")["status"] == "eliminated"
    assert row(odds, "GB")["clinched"] == "top seed"
    assert {*table.filter(pl.col("status").is_null())["team"]} == {
        "BAL",
        "PIT",
        "IND",
        "LAC",
        "LV",
        "NO",
        "SF",
    }
    in_reach = odds.chances_as_text().filter(pl.col("first_pick") != "no")
    assert {*in_reach["team"]} == {"JAX", "DET"}


def test_cancelled_games_are_not_simulated_and_postponed_ones_are(nfl_games):
    games = nfl_games(through=9).with_columns(
        gameday=pl.date(2020, 9, 3) + pl.duration(weeks="week")
    )
    blank = games[:1].with_columns(pl.col("home_score", "away_score") * None)
    put_off = blank.with_columns(gameday=pl.date(2020, 12, 1))
    totals = [
        simulate(pl.concat([first, games[1:]]), runs=200).to_frame()["wins"].sum()
        for first in (games[:0], blank, put_off)
    ]
    assert totals == pytest.approx([255, 255, 256])


def test_another_league_gets_win_totals(nfl_games):
    odds = simulate(nfl_games(through=5).with_columns(pl.col("home_team", "away_team") + " FC"))
    assert odds.to_frame()["wins"].sum() == pytest.approx(256)
    assert odds.to_frame()["playoffs"].null_count() == 32
    assert "win totals alone" in odds.notes[-1]


def test_only_proved_chances_are_shown_as_certain(nfl_games):
    early = simulate(nfl_games(through=6), runs=3).chances_as_text()
    assert {"<1%", ">99%"} <= set(early["playoffs"])
    assert not {"yes", "no", "0%", "100%"} & {*early["playoffs"], *early["title"]}
    done = simulate(nfl_games(), runs=3).chances_as_text()
    assert set(done["playoffs"]) == {"yes", "no"}
    assert (done["title"] == "no").sum() == 18
    assert (done["divisional_round"] == "yes").sum() == 2


def test_seeds_that_hang_on_a_coin_are_not_settled(nfl_games):
    odds = simulate(nfl_games(ties=1), runs=400)
    assert odds.to_frame()["status"].null_count() == 32 and odds.bracket.is_empty()
    assert odds.to_frame()["playoffs"].to_list() == pytest.approx([7 / 16] * 32, abs=0.1)
    assert "tosses a coin" in odds.notes[-1]


def test_played_playoff_games_are_kept(real_schedule):
    def odds(week, **options):
        return simulate(real_schedule.games(2021), through_week=week, **options)

    assert row(odds(None), "LA")["title"] == row(odds(21), "CIN")["conference"] == 1
    assert odds(20).contenders == {"KC", "CIN", "LA", "SF"}
    assert row(odds(20, what_if=["CIN beats KC"]), "CIN")["conference"] == 1
    assert row(odds(20, what_if=["KC loses"]), "CIN")["conference"] == 1
    assert row(odds(18, what_if=["PIT wins out"]), "PIT")["title"] == 1
    assert odds(None).to_frame().sort("mean_pick")["team"][[0, -2, -1]].to_list() == [
        "JAX",
        "CIN",
        "LA",
    ]
    with pytest.raises(InputError, match="no game left"):
        odds(20, what_if=["GB beats LA"])


def test_real_odds_are_calibrated(real_schedule):
    chances, made_it = [], []
    for season in range(2003, 2022, 3):
        final = football.standings(real_schedule, season).to_frame().sort("team")
        odds = football.simulate_season(real_schedule, season=season, through_week=8, runs=1000)
        chances += list(odds.to_frame().sort("team")["playoffs"])
        made_it += list(final["seed"].is_not_null())
    assert metrics.slope(chances, made_it).covers(1)
    assert np.mean(metrics.brier_scores(chances, made_it)) < 0.15


def test_a_frame_will_do_and_its_reading_notes_are_kept(nfl_games):
    games = nfl_games(through=16).drop("season")
    odds = football.simulate_season(games, runs=10)
    assert "took it as season 1" in odds.notes[0]
    assert repr(odds) == "<SeasonOdds: 1, 32 teams, 10 runs>"
    assert "<table" in odds._repr_html_()


@pytest.mark.parametrize("points", [None, 20])
def test_a_playoff_game_that_is_over_needs_a_winner(real_schedule, points):
    odd = pl.col("game_id") == "2021_19_LV_CIN"
    games = real_schedule.games(2021).drop("status")
    games = games.with_columns(
        pl.when(odd).then(points).otherwise(name).alias(name)
        for name in ("home_score", "away_score")
    )
    with pytest.raises(InputError, match="final score of 2021_19_LV_CIN"):
        simulate(games)
