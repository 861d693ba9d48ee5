"""What the forecaster expects of the rest of a season, in the form that simulations need."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import polars as pl

from playfit.arrays import Floats
from playfit.errors import counted
from playfit.football.data.expressions import PLAYED, WEEK
from playfit.football.data.leagues import League
from playfit.football.forecasting.posterior import Posterior
from playfit.football.forecasting.power_ratings import PowerRatings, centred
from playfit.football.forecasting.starters import note_on_assumed
from playfit.football.forecasting.state_space import MARGIN


@dataclass(frozen=True, eq=False, repr=False)
class Outlook:
    """The rest of a season, to simulate. A strength is a net rating, with that week's starter.

    Attributes:
        league: Whose rules it is played by.
        season: The season under way, or else the last.
        teams: Its teams, in the order of `strengths`.
        later_strengths: Their mean strengths after the last listed game, by `weeks_ahead`.
        covariance: The strengths' joint uncertainty.
        weekly_drift_sd: How far a strength moves in a week.
        home_edge: The home team's advantage.
        mean_total: The points in a game between average teams.
        luck: The luck in the league's games, as a multiple of the simulator's.
        starters: Who starts each team's next game, as in `PowerRatings`.
        games: The games left. Their columns are those of `Tracking.games`, and `weeks_ahead`,
            which is 0 for the next week.
        notes: What was assumed or left out.
    """

    league: League
    season: int
    teams: tuple[str, ...]
    later_strengths: Mapping[int, Floats]
    covariance: Floats
    weekly_drift_sd: float
    home_edge: float
    mean_total: float
    luck: float
    starters: pl.DataFrame
    games: pl.DataFrame
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        return f"<Outlook: {self.season}, {counted(len(self.games), 'game')} left>"

    @classmethod
    def of(
        cls, now: Posterior, standing: PowerRatings, games: pl.DataFrame, notes: tuple[str, ...]
    ) -> "Outlook":
        """From what is known now, and the `standing`, `games` and `notes` of a `Tracking`."""
        model = now.model
        inputs = model.inputs
        fixtures = inputs.fixtures
        next_week = fixtures.now.week + (fixtures.next_week is None)
        later_strengths = {
            week.week - next_week: PowerRatings.in_week(now, week).net
            for week in inputs.later_weeks
        }
        rows = inputs.rows_in(inputs.later_weeks[0])
        covariance = centred(
            now.project(model.strengths[rows]).covariance[MARGIN], standing.members
        )
        sd_scale = now.calibration.sd_scale
        left = games.filter(~PLAYED, season=fixtures.now.season)
        return cls(
            fixtures.league,
            fixtures.now.season,
            standing.teams,
            later_strengths,
            covariance * sd_scale**2,
            sd_scale * model.settings.margin.team.weekly_sd,
            standing.home_edge,
            standing.mean_total,
            standing.luck,
            standing.starters,
            left.with_columns(weeks_ahead=WEEK - next_week),
            notes,
        )

    @property
    def quarterbacks(self) -> dict[str, str]:
        """Each team's starter in its next game, where any is known."""
        return dict(self.starters.select("team", "quarterback").drop_nulls().rows())

    def note_on_starters(self, teams: Collection[str]) -> tuple[str, ...]:
        """What was assumed of the next starters of these teams, which are still playing."""
        starters = self.starters.filter(pl.col("team").is_in(teams))
        return () if self.games.is_empty() else note_on_assumed(starters)

    @property
    def strengths(self) -> Floats:
        """The teams' mean strengths in the week after the last listed game."""
        return self.strengths_in(0)

    def strengths_in(self, weeks_ahead: int) -> Floats:
        """The same in a later week, by when a starter may be back or an adjustment have run out."""
        nearest = min(self.later_strengths, key=lambda week: abs(week - weeks_ahead))
        return self.later_strengths[nearest]
