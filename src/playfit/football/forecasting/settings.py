"""The forecaster's hyperparameters, by league. `tools/fit_forecast_settings.py` fits them."""

import json
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from playfit.arrays import Floats
from playfit.football.data.leagues import League, league_named

PATH = Path(__file__).with_suffix(".json")

_WEEKS_A_SEASON = 18


@dataclass(frozen=True)
class Drift:
    """How a rating moves: each week, and between seasons, it keeps a share and takes a step."""

    weekly_keep: float = 1.0
    weekly_sd: float = 0.0
    yearly_keep: float = 1.0
    yearly_sd: float = 0.0

    @property
    def stationary_variance(self) -> float:
        """The variance at the start of a season, after many of them."""
        # The share of a step's variance that is left, by how many weeks before the end it came.
        kept = [self.yearly_keep**2 * self.weekly_keep ** (2 * n) for n in range(_WEEKS_A_SEASON)]
        return (self.yearly_sd**2 + self.weekly_sd**2 * sum(kept)) / (1 - kept[-1])


@dataclass(frozen=True)
class FilterSettings:
    """What one filter, of margins or of totals, does not learn as it goes. Sizes are in points.

    Attributes:
        team: How a team moves about its programme's level.
        quarterback: How a quarterback moves.
        newcomer_sd: How much quarterbacks differ before their first start.
        noise: The sd of a score about its mean.
        drive_noise: The same, once drives have corrected the score.
        line_noise: The sd of a closing line.
        blowout_limit: Innovations past about this many sds count for less.
        effects: What each effect of `QUARTERBACK_EFFECTS`, `Fixtures.team_effects` and
            `Fixtures.game_effects` is worth. `resting_starters` is a backup's start in the
            last week, for a team that has clinched a playoff place.
        drive_weights: What each of `drives.FEATURES` adds to the observed score.
        team_transfer: The share of a team's rating in the other filter that counts in this one.
        quarterback_transfer: The same for a quarterback.
        programme_sd: How much programmes' lasting levels differ within a conference.
        conference_sd: How much conferences differ within a division.
        division_gap: How far each division is expected to lie below the one above it.
        division_sd: The uncertainty about that, before its teams have played.
        easing_from: The mean margin past which a favourite eases off.
        mean_scale: What the filter's means are multiplied by, since its ratings lag.
        sd_scale: What the filter's sds are multiplied by, so that later games bear them out.
        luck: The sd of a game about its true mean, as a multiple of the simulator's.
    """

    team: Drift
    quarterback: Drift
    newcomer_sd: float
    noise: float
    drive_noise: float
    line_noise: float
    blowout_limit: float
    effects: Mapping[str, float]
    drive_weights: Mapping[str, float]
    team_transfer: float = 0.0
    quarterback_transfer: float = 0.0
    programme_sd: float = 0.0
    conference_sd: float = 0.0
    division_gap: float = 0.0
    division_sd: float = 0.0
    easing_from: float = math.inf
    mean_scale: float = 1.0
    sd_scale: float = 1.0
    luck: float = 1.0

    @property
    def team_variance(self) -> float:
        """How much the teams of one conference differ."""
        return self.team.stationary_variance + self.programme_sd**2

    @classmethod
    def from_dict(cls, figures: Mapping[str, Any]) -> "FilterSettings":
        """The inverse of `dataclasses.asdict`."""
        drifts = {name: Drift(**figures[name]) for name in ("team", "quarterback")}
        return cls(**{**figures, **drifts})


@dataclass(frozen=True)
class ForecastSettings:
    """The settings of a league's two filters. Change a copy with `dataclasses.replace`.

    Attributes:
        margin: The hyperparameters of the filter of margins.
        total: Those of the filter of totals.
        seasons: The real seasons that they were fitted on.
        expects_quarterbacks: Whether `team` was fitted apart from quarterbacks, so that a team
            whose starter is not named needs a placeholder for him.
        mean_scale_sd: The prior sd of the margins' `mean_scale`. Above 0, results correct it.
    """

    margin: FilterSettings
    total: FilterSettings
    seasons: range = range(0)
    expects_quarterbacks: bool = False
    mean_scale_sd: float = 0.0

    def __iter__(self) -> Iterator[FilterSettings]:
        return iter((self.margin, self.total))

    def stack(self, setting: Callable[[FilterSettings], ArrayLike]) -> Floats:
        """One setting, or a list of them, with a row for each filter."""
        return np.vstack(list(map(setting, self)))

    @classmethod
    @cache
    def of(cls, league: League | str, *, past_lines: bool = False) -> "ForecastSettings":
        """The settings that ship with playfit, for learning with or without past lines."""
        fitted = json.loads(PATH.read_text("utf-8"))[league_named(league).name]
        filters = fitted["with_lines" if past_lines else "results_alone"]
        seasons = fitted["seasons"]
        return cls(
            FilterSettings.from_dict(filters["margin"]),
            FilterSettings.from_dict(filters["total"]),
            range(seasons[0], seasons[-1] + 1) if seasons else range(0),
            fitted["expects_quarterbacks"],
            fitted["mean_scale_sd"],
        )
