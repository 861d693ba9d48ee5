"""The table of power ratings, with records, the week's change and strengths of schedule."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import polars as pl

from playfit.arrays import Floats
from playfit.errors import counted
from playfit.football.data.schedule import Week
from playfit.football.forecasting.fixtures import Fixtures
from playfit.football.forecasting.posterior import Posterior
from playfit.football.forecasting.power_ratings import PowerRatings
from playfit.football.forecasting.starters import STARTER, note_on_assumed
from playfit.football.forecasting.state_space import MARGIN
from playfit.notebook import Tabular

_COLUMNS = (
    "rank",
    "team",
    "conference",
    "net",
    "offense",
    "defense",
    "sd",
    "won",
    "lost",
    "tied",
    "change",
    "quarterback",
    "schedule_past",
    "schedule_left",
    "quarterback_change",
)


@dataclass(frozen=True, eq=False, repr=False)
class Ranking(Tabular):
    """Power ratings, the best first.

    Attributes:
        week: The week that they go into, or the last one of a finished season.
        moment: That in words, such as "before week 10 of 2021".
        frame: As `to_frame`.
        notes: What was assumed or left out.
    """

    week: Week
    moment: str
    frame: pl.DataFrame
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        return f"<Ranking: {self.moment}, {counted(len(self.frame), 'team')}>"

    @classmethod
    def of(
        cls,
        fixtures: Fixtures,
        before: Posterior | None,
        standing: PowerRatings,
        shown: Collection[str],
        notes: tuple[str, ...],
    ) -> "Ranking":
        """`before` is what was known going into the last week to be finished."""
        teams = standing.to_frame().hstack(standing.members["conference", "number"])
        teams = teams.with_columns(**_changes(before, fixtures.last_finished, standing))
        teams = teams.join(_records(fixtures, teams), "number", "left")
        teams = teams.filter(pl.col("team").is_in(shown)).sort(-pl.col("net"), "team")
        counts = pl.col("won", "lost", "tied").fill_null(0).cast(int)
        frame = teams.with_columns(counts, rank=pl.row_index().cast(int) + 1).select(_COLUMNS)
        notes += note_on_assumed(standing.starters.join(frame, "team", "semi"))
        return cls(fixtures.now, fixtures.moment, frame, notes)

    def to_frame(self) -> pl.DataFrame:
        """A row a team. `net` is `offense` plus `defense`, in points a game, give or take `sd`.

        `change` is what the last week taught of the team with its next starter.
        `quarterback_change` is what he adds, if someone else started then. `won`, `lost` and `tied`
        are of the regular season. `schedule_past` and `schedule_left` are the mean `net` of the
        team's opponents in it, so far and to come.
        """
        return self.frame


def _changes(
    before: Posterior | None, week: Week | None, standing: PowerRatings
) -> dict[str, Floats | pl.Expr]:
    """Each team's `change` and `quarterback_change` since the eve of `week`."""
    if not (before and week):
        return dict.fromkeys(("change", "quarterback_change"), pl.lit(None, pl.Float64))
    inputs = before.model.inputs
    old_rows = inputs.rows_in(week)
    next_rows = inputs.next_rows()
    starters = inputs.lineup.players[:, STARTER]
    # A team that keeps its starter keeps its old row, so that his settling in counts as change.
    rows = np.where(starters[next_rows] == starters[old_rows], old_rows, next_rows)
    added = inputs.adjustments[next_rows] - inputs.adjustments[rows]
    new, old = (before.project(before.model.strengths[each]).mean for each in (rows, old_rows))
    return {
        "change": standing.net - added - PowerRatings.of(before, rows).net,
        "quarterback_change": (before.mean_scale * (new - old))[MARGIN],
    }


def _records(fixtures: Fixtures, teams: pl.DataFrame) -> pl.DataFrame:
    """Each team's results and strength of schedule in this regular season, by its `number`."""
    margin = pl.col("score") - pl.col("allowed")
    return (
        fixtures.team_games.filter(playoff=False, season=fixtures.now.season)
        .join(teams.select("net", opponent="number"), "opponent", maintain_order="left")
        .group_by("number")
        .agg(
            won=(margin > 0).sum(),
            lost=(margin < 0).sum(),
            tied=(margin == 0).sum(),
            schedule_past=pl.col("net").filter("played").mean(),
            schedule_left=pl.col("net").filter(played=False).mean(),
        )
    )
