"""What ratings expect of a game: its mean margin and its mean total."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from numpy.typing import ArrayLike

from playfit.errors import InputError, check_range
from playfit.football.data.leagues import League, league_named
from playfit.football.data.teams import find_team
from playfit.football.game.market import FORECAST_WEIGHTS, Weights
from playfit.football.game.score_table import (
    LEAST_LUCK,
    MOST_LUCK,
    ScoreDistributions,
    score_distributions,
    score_table,
)
from playfit.football.ratings.model import Ratings, Trust

MAX_HOME_EDGE = 30
EASED = 0.5
"""The share of each further point that a favourite wins by, once it eases off in a blowout.

It was fitted to college margins of 2016-2021.
"""
TOTAL_SHARE = 0.6
"""How much of the edges in expected points shows in a game's total.

The rest is field position: a turnover costs one team points, but hands them to the other. The
share was measured in the simulator.
"""
SHRUNK_TOTAL_SHARE = 0.45
"""The same for fitted ratings, which say less about totals than about margins even when shrunk.

It is the slope of real totals on the edges from six weeks' drives, in 2009-2021.
"""


@dataclass(frozen=True)
class Matchup:
    """One game's expectations, in points.

    Attributes:
        home: The home team, as the ratings spell it.
        away: The away team.
        home_margin: The mean of home points minus away points, with the home edge.
        total: The mean of both teams' points, unless a note says that it is out of reach.
        home_edge: The home advantage that `home_margin` includes.
        ratings: The ratings that it is played from.
        notes: What was assumed.
    """

    home: str
    away: str
    home_margin: float
    total: float
    home_edge: float
    ratings: "GameRatings"
    notes: tuple[str, ...]

    def distribution(self, season: int | None = None, playoff: bool = False) -> ScoreDistributions:
        """What endless games would give, from the table of scores."""
        total = score_table(self.ratings.league).playable_total(self.home_margin, self.total)
        return self.ratings.distributions(self.home_margin, total, season, playoff)


class GameRatings:
    """Ratings as they are played: in points a game, about the top division's average.

    Unless `raw`, they are first shrunk to what their data supports. `home_edge` and `league`
    override the ratings' own.

    Attributes:
        offense: What each team scores beyond the average.
        defense: What each team allows short of the average.
        home_edge: The home team's advantage.
        mean_total: The points in a game between average teams.
        total_share: How much of the teams' edges shows in the total.
        market_weights: How much their disagreement with a price counts.
        margin_sd: The ratings' own uncertainty about a matchup's margin.
        league: Whose rules and style its games are played by.
        luck: The sd of a game's margin, as a multiple of that style's.
        easing_from: The mean margin past which each point counts as `EASED`, if there is one.
        conferences: Each team's conference, where it is known.
        top_division: The teams to show unless asked for more.
        notes: What was assumed.
    """

    def __init__(
        self,
        ratings: Ratings,
        *,
        home_edge: float | None = None,
        raw: bool = False,
        league: League | str | None = None,
    ) -> None:
        self.league = league_named(league or ratings.league)
        if home_edge is None:
            home_edge = self.league.home_edge if ratings.home_edge is None else ratings.home_edge
        check_range("The home edge", home_edge, -MAX_HOME_EDGE, MAX_HOME_EDGE)
        if not np.isfinite(
            [ratings.luck, *ratings.offense.values(), *ratings.defense.values()]
        ).all():
            raise InputError("Every rating must be a finite number.")
        self.home_edge = home_edge
        self.margin_sd = ratings.margin_sd
        self.luck = min(max(ratings.luck, LEAST_LUCK), MOST_LUCK)
        self.easing_from = ratings.easing_from
        self.conferences = ratings.conferences
        self.top_division = ratings.top_division or ratings.teams
        self.notes = _shrinkage_notes(ratings.trust, raw)

        def in_points(per_drive: Mapping[str, float]) -> dict[str, float]:
            mean = fmean(per_drive[team] for team in self.top_division)
            return {
                team: ratings.drives_per_game * (each - mean) for team, each in per_drive.items()
            }

        is_shrunk = ratings.trust != Trust() and not raw
        played = ratings.shrunk() if is_shrunk else ratings
        self.offense = in_points(played.offense)
        self.defense = in_points(played.defense)
        # Only the forecaster learns a league's total. Its ratings come from scores, where those of
        # `fit` come from expected points, and only its disagreement with a price has earned weight.
        from_forecaster = ratings.mean_total is not None
        self.mean_total = ratings.mean_total or self.league.mean_total
        share_of_fitted = SHRUNK_TOTAL_SHARE if is_shrunk else TOTAL_SHARE
        self.total_share = 1.0 if from_forecaster else share_of_fitted
        self.market_weights = FORECAST_WEIGHTS[self.league.name] if from_forecaster else Weights()

    def distributions(
        self, margin: ArrayLike, total: ArrayLike, season: int | None = None, playoff: bool = False
    ) -> ScoreDistributions:
        """The scores of games with these means, and with these ratings' uncertainty and luck."""
        return score_distributions(
            margin,
            total,
            margin_sd=self.margin_sd,
            playoff=playoff,
            season=season,
            league=self.league,
            luck=self.luck,
        )

    def matchup(self, home: str, away: str, *, neutral: bool = False) -> Matchup:
        home = find_team(home, self.offense)
        away = find_team(away, self.offense)
        if home == away:
            raise InputError(f"{home} cannot play itself. Name two different teams.")
        home_gain = self.offense[home] - self.defense[away]
        away_gain = self.offense[away] - self.defense[home]
        edge = 0.0 if neutral else self.home_edge
        margin = self._eased(home_gain - away_gain + edge)
        total = self.mean_total + self.total_share * (home_gain + away_gain)
        table = score_table(self.league)
        played_margin = float(np.clip(margin, *table.mean_margins[[0, -1]]))
        limits = (
            ("margin", abs(margin), abs(played_margin)),
            ("total", total, table.playable_total(played_margin, total)),
        )
        notes = [
            f"The ratings imply a {name} of {implied:,.1f} points. It is played as {played:.1f}, "
            "the nearest that the simulator reaches."
            for name, implied, played in limits
            if implied != played
        ]
        return Matchup(home, away, played_margin, total, edge, self, (*self.notes, *notes))

    def _eased(self, margin: float) -> float:
        past = 0 if self.easing_from is None else max(abs(margin) - self.easing_from, 0)
        return margin - math.copysign((1 - EASED) * past, margin)


def _shrinkage_notes(trust: Trust, raw: bool) -> tuple[str, ...]:
    if trust == Trust():
        return ()
    if raw:
        return ("The ratings are played at face value, which overstates the gaps between teams.",)
    return (
        "Fitted ratings overstate, so they are shrunk to what their data supports: offenses to "
        f"{trust.offense:.0%} of their size and defenses to {trust.defense:.0%}.",
    )
