"""Grade season odds against what happened. Prints the tables of docs/accuracy.md's Seasons.

Usage: python tools/grade_season_odds.py games-1999-2021.csv [COLLEGE_GAMES...]
"""

import sys
from dataclasses import replace

import polars as pl
from odds_table import print_odds_table

from playfit import football, metrics
from playfit.football.season.simulation import play_out

RUNS = 5_000


def coin_flips(outlook):
    return replace(
        outlook,
        later_strengths={0: 0 * outlook.strengths},
        covariance=0 * outlook.covariance,
        weekly_drift_sd=0,
        home_edge=0,
        games=outlook.games.with_columns(home_margin=0.0),
    )


def replays(schedule, seasons, weeks, chance):
    """Each team's odds after these weeks, beside the `final_wins` and `final` chance."""
    for season in seasons:
        whole = schedule.through(season)
        final = football.simulate_season(whole, runs=1).to_frame()
        final = final.select("team", final_wins="wins", final=chance)
        for week in weeks:
            past = schedule.through(season, week)
            outlook = football.track(past).outlook()
            ours, coin = (
                play_out(past, each, runs=RUNS).to_frame()
                for each in (outlook, coin_flips(outlook))
            )
            table = ours.select("team", "wins_low", "wins_high", ours=chance)
            table = table.join(coin.select("team", coin=chance), "team").join(final, "team")
            yield table.with_columns(season=season, week=week)


def grade(results):
    print("\n| after week | Brier | coin flips | our lead | slope | 80% ranges held |")
    print("|---|---|---|---|---|---|")
    for (week,), part in results.group_by("week", maintain_order=True):
        ours, coin = (metrics.brier_scores(part[name], part["final"]) for name in ("ours", "coin"))
        gap = metrics.paired(coin, ours, part["season"])
        slope = metrics.slope(part["ours"], part["final"])
        held = part["final_wins"].is_between(part["wins_low"], part["wins_high"]).mean()
        print(
            f"| {week} | {ours.mean():.4f} | {coin.mean():.4f} | {gap:.4f} | {slope:.2f} "
            f"| {held:.1%} |"
        )

    edges = [0, 0.05, 0.2, 0.4, 0.6, 0.8, 0.95, 1]
    print_odds_table(results["ours"], results["final"], edges)


nfl = football.read_schedule(sys.argv[1])
print("NFL: playoff odds")
grade(
    pl.concat(
        replays(nfl, [each for each in nfl.seasons if each >= 2002], (0, 4, 8, 12), "playoffs")
    )
)
if sys.argv[2:]:
    college = football.read_schedule(sys.argv[2:])
    print("\nCollege: bowl eligibility, after two seasons to learn from")
    seasons = [each for each in college.seasons[2:] if each != 2020]  # Everyone was eligible then.
    grade(pl.concat(replays(college, seasons, (0, 4, 8), "bowl_eligible")))
