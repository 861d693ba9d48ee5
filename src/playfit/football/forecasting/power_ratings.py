"""Teams' ratings at one moment, in points a game."""

import math
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from playfit.arrays import Floats, Ints
from playfit.errors import counted
from playfit.football.data.drives import DRIVES_PER_GAME
from playfit.football.data.leagues import League
from playfit.football.data.schedule import Week
from playfit.football.forecasting.posterior import Posterior
from playfit.football.forecasting.state_space import COMMON, MARGIN, TOTAL
from playfit.football.game.matchup import EASED
from playfit.football.ratings.model import Ratings, affiliations
from playfit.notebook import Tabular


@dataclass(frozen=True, eq=False, repr=False)
class PowerRatings(Tabular):
    """A season's teams at one moment, in points a game about the top division's average.

    Attributes:
        members: The teams, with their conferences and divisions.
        starters: Each `team`'s `quarterback`, whom its offense is rated with, or null where the
            schedule names no one. It also says whether he is `assumed`, and `doubtful`.
        offense: What each team scores beyond the average.
        defense: What each allows short of the average.
        sd: The uncertainty about each team's `net` rating.
        home_edge: The home team's advantage.
        mean_total: The points in a game between average teams.
        luck: The luck in the league's games, as a multiple of the simulator's.
        easing_from: The margin past which a favourite eases off.
    """

    members: pl.DataFrame
    starters: pl.DataFrame
    offense: Floats
    defense: Floats
    sd: Floats
    home_edge: float
    mean_total: float
    luck: float
    easing_from: float

    def __repr__(self) -> str:
        return f"<PowerRatings: {counted(len(self.members), 'team')}>"

    @classmethod
    def in_week(cls, posterior: Posterior, week: Week) -> "PowerRatings":
        """The season's teams, each with that week's starter."""
        return cls.of(posterior, posterior.model.inputs.rows_in(week))

    @classmethod
    def of(cls, posterior: Posterior, rows: Ints) -> "PowerRatings":
        """A season's teams, each as it lines up in its one of these rows of `team_weeks`."""
        model = posterior.model
        inputs = model.inputs
        members = inputs.fixtures.members[inputs.team_weeks["member"][rows]]
        strengths = posterior.project(model.strengths[rows])
        means = posterior.mean_scale * strengths.mean
        home_edge, mean_total = (posterior.mean_scale * posterior.state.mean)[:, COMMON].tolist()
        average = means @ _average_weights(members)
        net, scoring = means - average[:, None]
        net += inputs.adjustments[rows]
        variance = centred(strengths.covariance[MARGIN], members).diagonal().clip(min=0)
        calibration = posterior.calibration
        return cls(
            members,
            inputs.lineup.frame[rows].hstack([members["team"]]),
            offense=(net + scoring) / 2,
            defense=(net - scoring) / 2,
            sd=np.sqrt(variance) * calibration.sd_scale,
            home_edge=home_edge,
            mean_total=mean_total + 2 * float(average[TOTAL]),
            luck=calibration.luck,
            easing_from=calibration.mean_scale * model.settings.margin.easing_from,
        )

    @property
    def teams(self) -> tuple[str, ...]:
        return tuple(self.members["team"])

    @property
    def net(self) -> Floats:
        return self.offense + self.defense

    def to_frame(self) -> pl.DataFrame:
        """`team`, `offense`, `defense`, `net`, its `sd`, and `quarterback`."""
        return self.starters.select(
            "team",
            offense=self.offense,
            defense=self.defense,
            net=self.net,
            sd=self.sd,
            quarterback="quarterback",
        )

    def reproducing(self, games: pl.DataFrame) -> "PowerRatings":
        """The nearest ratings that give these rows of `Tracking.games` their means."""
        home, away = (
            1.0 * (games[name].to_numpy()[:, None] == self.teams)
            for name in ("home_team", "away_team")
        )
        margins = games["home_margin"].to_numpy()
        excess = (np.abs(margins) - self.easing_from).clip(min=0)
        before_easing = margins + np.sign(margins) * excess * (1 / EASED - 1)
        home_edges = self.home_edge * ~games["neutral"].to_numpy()
        net = _nearest(self.net, home - away, before_easing - home_edges)
        extra_points = games["mean_total"].to_numpy() - self.mean_total
        scoring = _nearest(self.offense - self.defense, home + away, extra_points)
        average = scoring @ _average_weights(self.members)
        return replace(
            self,
            offense=(net + scoring - average) / 2,
            defense=(net - scoring + average) / 2,
            mean_total=self.mean_total + 2 * float(average),
        )

    def to_ratings(self, league: League, description: str) -> Ratings:
        """The ratings in points a drive, as `simulate` and the matchup site take them."""

        def per_drive(points: Floats) -> dict[str, float]:
            return dict(zip(self.teams, (points / DRIVES_PER_GAME).tolist(), strict=True))

        top = self.members["top"].to_numpy()
        team_variance = (self.sd[top] ** 2).sum() / max(top.sum() - 1, 1)
        return Ratings(
            0.0,
            per_drive(self.offense),
            per_drive(self.defense),
            home_edge=self.home_edge,
            mean_total=self.mean_total,
            margin_sd=math.sqrt(2 * team_variance),
            league=league.name,
            luck=self.luck,
            easing_from=self.easing_from if math.isfinite(self.easing_from) else None,
            description=description,
            **affiliations(self.members),
        )


def centred(covariance: Floats, members: pl.DataFrame) -> Floats:
    """The covariance of the teams' strengths, once the top division's average is taken off."""
    weights = _average_weights(members)
    about_average: Floats = covariance - weights @ covariance
    about_average -= (about_average @ weights)[:, None]
    return about_average


def _nearest(ratings: Floats, matrix: Floats, targets: Floats) -> Floats:
    """The ratings, changed as little as possible so that `matrix @ ratings` meets the targets."""
    shifts = np.linalg.lstsq(matrix, targets - matrix @ ratings, rcond=None)[0]
    return np.asarray(ratings + shifts)


def _average_weights(members: pl.DataFrame) -> Floats:
    """The weights that average the top division, or every team if the top division is absent."""
    top = members["top"].to_numpy()
    counts = top | ~top.any()
    return np.asarray(counts / counts.sum())
