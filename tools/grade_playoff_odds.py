"""Fit the model of the college playoff's committee, and grade college's playoff odds.

    python tools/grade_playoff_odds.py RANKINGS GAMES...

It prints the weights for `season/committee.py` and the tables of docs/accuracy.md. No season is
graded with weights that were fitted to it.
"""

import sys
from functools import cache

import numpy as np
import polars as pl
from odds_table import print_odds_table
from scipy.optimize import minimize, minimize_scalar
from scipy.special import log_ndtr

from playfit import football, metrics
from playfit.football.data.leagues import SHORT_COLLEGE_SEASON
from playfit.football.season.college import CollegePlayoffPrizes
from playfit.football.season.committee import FITTED, CommitteeWeights, latest_list
from playfit.football.season.sampler import GameSampler
from playfit.football.season.simulation import play_out
from playfit.football.seeding.games import SeasonGames

RUNS = 4_000
WEEKS = (4, 8, 12)
TOP = 16  # Pairs are fitted if one of the two is ranked this high, since that decides the field.
EDGES = [0, 0.01, 0.05, 0.2, 0.4, 0.6, 0.8, 0.95, 1]

rankings = football.read_rankings(sys.argv[1])
schedule = football.read_schedule(sys.argv[2:])
final_lists = rankings.filter("final")
SEASONS = sorted(set(final_lists["season"]) & set(schedule.seasons))


@cache
def replay(season, week):
    """The schedule after this week, and the forecaster's outlook on it."""
    past = schedule.through(season, week)
    return past, football.track(past).outlook()


def title_week(season):
    return final_lists.filter(season=season)["week"][0] - 1


@cache
def committee_view(season, week):
    """A season's games after this week, and the committee's model with those results."""
    past, outlook = replay(season, week)
    games = SeasonGames.of(past)
    return games, CollegePlayoffPrizes(games, GameSampler(games, outlook), None, FITTED)


@cache
def selection_day(season):
    """The FBS teams, their features and their final ranks. Unranked teams share the last place."""
    games, prizes = committee_view(season, title_week(season))
    committee = prizes.committee
    titles = prizes.conferences.play(prizes.today)
    features = committee.features(prizes.today, titles, committee.counted)
    ranked = latest_list(final_lists, games).teams
    ranks = np.full(len(games.teams), len(ranked) + 1)
    ranks[ranked] = 1 + np.arange(len(ranked))
    top = games.members["top"].to_numpy()
    return np.array(games.teams)[top], np.hstack(features)[top], ranks[top]


def leads(values, ranks):
    """For each pair of teams, the better ranked one's values less the other's."""
    better, worse = np.nonzero((ranks[:, None] < ranks) & (ranks[:, None] <= TOP))
    return values[better] - values[worse]


@cache
def fit(seasons):
    """Thurstone's model, by the likelihood of all pairs. 2020 is left out as unlike any other."""
    usual = [season for season in seasons if season != SHORT_COLLEGE_SEASON]
    pairs = np.vstack([leads(*selection_day(season)[1:]) for season in usual])
    slopes = minimize(lambda each: -log_ndtr(pairs @ each).sum(), [1, 0.1, 0, 0]).x
    return CommitteeWeights(*slopes[1:] / slopes[0], noise_sd=1 / (np.sqrt(2) * slopes[0]))


def without(season):
    return fit(tuple(other for other in SEASONS if other != season))


def fit_persistence(weights):
    """How much of a list's departure from the model lasts a week, from each season's lists."""
    cases = []
    for season in set(SEASONS) - {SHORT_COLLEGE_SEASON}:
        teams, features, ranks = selection_day(season)
        scores = features @ [1, *weights[:3]]
        for week in rankings.filter(~pl.col("final"), season=season)["week"].unique():
            games, prizes = committee_view(season, week - 1)
            prizes.committee.weights = weights
            departures = prizes.committee.departures(latest_list(rankings, games), prizes.today)
            departures = departures[[games.teams.index(name) for name in teams]]
            cases.append((title_week(season) + 1 - week, scores, departures, ranks))

    def loss(persistence):
        total = 0
        for weeks, scores, departures, ranks in cases:
            kept = persistence**weeks
            sd = weights.noise_sd * np.sqrt(2 * (1 - kept**2))
            total -= log_ndtr(leads(scores + kept * departures, ranks) / sd).sum()
        return total

    return minimize_scalar(loss, bounds=(0, 0.99)).x


def top_twelve(season, weights):
    _, features, ranks = selection_day(season)
    scores = features @ [1, *weights[:3]]
    return (ranks[np.argsort(-scores)[:12]] <= 12).sum()


def odds(season, week, **options):
    return play_out(*replay(season, week), runs=RUNS, committee=without(season), **options)


def real_field(season):
    return set(odds(season, title_week(season), rankings=final_lists).field)


def grade_title_games():
    print(
        "| season | title games | pairings right | finalists right | missed |\n" + "|---" * 5 + "|"
    )
    for season in SEASONS:
        real = schedule.games(season).filter("title_game", home_division="FBS")
        if season == SHORT_COLLEGE_SEASON:
            continue
        table = odds(season, real["week"].min() - 1).to_frame()
        ours = set(table.filter(pl.col("title_game") > 0.5)["team"])
        pairs = real["home_team", "away_team"].rows()
        right = sum(set(pair) <= ours for pair in pairs)
        missed = sorted(set(np.ravel(pairs)) - ours)
        finalists = 2 * len(pairs) - len(missed)
        print(f"| {season} | {len(pairs)} | {right} | {finalists} | {', '.join(missed)} |")


def grade_selection_day():
    print("\n| season | field | top twelve | fitted to earlier seasons only |\n" + "|---" * 4 + "|")
    for season in SEASONS:
        real = real_field(season)
        ours = set(odds(season, title_week(season)).field)
        earlier = tuple(other for other in SEASONS if other < season)
        forward = top_twelve(season, fit(earlier)) if earlier else ""
        left_out = top_twelve(season, without(season))
        print(f"| {season} | {len(ours & real)} of {len(real)} | {left_out} | {forward} |")


def replayed_odds(season, week):
    """Each team's playoff odds, with and without the committee's list, beside what happened."""
    real = real_field(season)
    _, outlook = replay(season, week)
    ratings = pl.DataFrame({"team": outlook.teams, "rating": outlook.strengths_in(0)})
    table = odds(season, week).to_frame().select("team", ours="playoffs").join(ratings, "team")
    listed = odds(season, week, rankings=rankings).to_frame().select("team", listed="playoffs")
    return table.join(listed, "team").with_columns(
        best_rated=(pl.col("rating").rank("ordinal", descending=True) <= len(real)).cast(pl.Int64),
        made_it=pl.col("team").is_in(real),
        season=season,
        week=week,
    )


def grade_odds():
    results = pl.concat(replayed_odds(season, week) for season in SEASONS for week in WEEKS)
    print("\n| after week | Brier | with the lists | best rated get in | difference | slope |")
    print("|---" * 6 + "|")
    for (week,), part in results.group_by("week", maintain_order=True):
        ours, listed, best_rated = (
            metrics.brier_scores(part[name], part["made_it"])
            for name in ("ours", "listed", "best_rated")
        )
        gap = metrics.paired(best_rated, ours, part["season"])
        slope = metrics.slope(part["ours"], part["made_it"])
        print(
            f"| {week} | {ours.mean():.4f} | {listed.mean():.4f} | {best_rated.mean():.4f} "
            f"| {gap:.4f} | {slope:.2f} |"
        )

    print_odds_table(results["ours"], results["made_it"], EDGES)


if __name__ == "__main__":
    fitted = fit(tuple(SEASONS))
    print(fitted._replace(persistence=fit_persistence(fitted)), end="\n\n")
    grade_title_games()
    grade_selection_day()
    grade_odds()
