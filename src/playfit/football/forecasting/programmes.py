"""The lasting level of each team's programme, toward which it falls back between seasons.

It is an empirical Bayes mean of the team's past seasons, shrunk toward its conference's, which is
shrunk toward its division's:

    past[t]       = the mean of team t's final ratings, weighted by _FADE^age; w[t] is their sum
    division[d]   = the mean of past over its teams
    conference[c] = division + n / (n + team variance / conference_sd^2) * (mean of past - division)
    level[t]      = conference + w / (w + form variance / programme_sd^2) * (past - conference)

New teams share the uncertainty about their conference, so one's results are news of the others.
Conferences and divisions are not variables of their own. So a team that moves keeps its rating,
and a renamed conference loses nothing. A programme's level could be a variable, but the filter
would then take four times as long.

Efron and Morris (1975), "Data analysis using Stein's estimator and its generalizations".
"""

import numpy as np
import polars as pl

from playfit.arrays import Bools, Floats, Ints
from playfit.football.forecasting.fixtures import Fixtures
from playfit.football.forecasting.settings import ForecastSettings

_FADE = 0.9  # set, not fitted: seven seasons are too few to tell


class Programmes:
    """Every team's past seasons. Call `open` and `close` in turn."""

    def __init__(self, fixtures: Fixtures, settings: ForecastSettings) -> None:
        self._settings = settings
        # Conferences are numbered. An independent is a conference of one.
        alone = pl.col("conference").str.contains("(?i)indep").fill_null(True)
        key = pl.struct("tier", pl.when(~alone).then("conference"), pl.when(alone).then("number"))
        self._members = fixtures.members.select(
            "season", "number", "tier", conference=key.rank("dense") - 1
        )
        conferences = self._members.unique("conference").sort("conference")
        self._tier_of = conferences["tier"].to_numpy()
        self._last_conference = np.zeros(fixtures.team_count, int)  # when the team last played
        self._past = np.zeros((2, fixtures.team_count))
        self._past_weight = np.zeros(fixtures.team_count)

    def open(self, season: int, playing: Bools) -> tuple[Floats, Floats]:
        """Every team's level, and the covariance of the errors that `playing` teams share."""
        stack = self._settings.stack
        members = self._members.filter(season=season)
        self._current_conference = conferences = self._last_conference.copy()
        conferences[members["number"]] = members["conference"]
        tiers = self._tier_of[conferences]
        has_played = self._past_weight > 0
        past = self._past[:, has_played]
        past_conferences = self._last_conference[has_played]

        tier_count = self._tier_of.max() + 1
        tier_sizes, tier_means = _group_means(past, self._tier_of[past_conferences], tier_count)
        division_gap = stack(lambda each: each.division_gap)[:, 0]
        for tier in range(1, tier_count):
            if not tier_sizes[tier]:
                tier_means[:, tier] = tier_means[:, tier - 1] - division_gap
        division_levels = tier_means[:, self._tier_of]

        sizes, means = _group_means(past, past_conferences, len(self._tier_of))
        between = stack(lambda each: each.conference_sd**2)
        share = sizes * between / (sizes * between + stack(lambda each: each.team_variance))
        conference_levels = division_levels + share * (means - division_levels)

        # A new name in the same division is taken for the team's old conference.
        has_new_name = has_played & (sizes[conferences] == 0)
        same_division = tiers == self._tier_of[self._last_conference]
        renamed = has_new_name & same_division
        prior = conference_levels[:, np.where(renamed, self._last_conference, conferences)]
        lasting = self._past_weight * stack(lambda each: each.programme_sd**2)
        form = stack(lambda each: each.team.stationary_variance)
        levels = prior + lasting / (lasting + form) * (self._past - prior)

        conference_variance = (between * (1 - share))[:, conferences[playing], None]
        division_variance = stack(lambda each: each.division_sd**2)[:, None]
        is_in_new_division = tier_sizes[tiers] == 0
        shared = conference_variance * _pairs(conferences[playing], ~has_played[playing])
        shared += division_variance * _pairs(tiers[playing], is_in_new_division[playing])
        return levels, shared

    def close(self, played: Bools, ratings: Floats) -> None:
        """Add a season, given which teams played in it and every team's final rating."""
        self._last_conference[played] = self._current_conference[played]
        self._past_weight = _FADE * self._past_weight + played
        self._past[:, played] += (ratings - self._past)[:, played] / self._past_weight[played]


def _pairs(groups: Ints, is_new: Bools) -> Bools:
    """For each pair of teams, whether both are new and they are in one group."""
    return np.outer(is_new, is_new) & np.equal.outer(groups, groups)


def _group_means(values: Floats, groups: Ints, group_count: int) -> tuple[Ints, Floats]:
    """The size of each group, and each filter's mean in it, which is 0 in an empty one."""
    sizes = np.bincount(groups, minlength=group_count)
    sums = np.array([np.bincount(groups, each, group_count) for each in values])
    return sizes, sums / np.maximum(sizes, 1)
