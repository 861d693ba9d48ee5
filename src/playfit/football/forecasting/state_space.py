"""The forecaster's model: one filter of margins and one of totals, over the same variables.

With strength = team + quarterback + the effects of the team's situation, a game observes

    margin = home advantage + strength[home] - strength[away] + noise
    total  = mean total     + strength[home] + strength[away] + noise

and each week, and again between seasons, every variable moves by

    x <- level + keep * (x - level) + step

A team's level is its programme's (see `programmes`), and a quarterback's is 0. A team's rating in
the filter of margins is its offense plus its defense. In the filter of totals it is its offense
less its defense. The sum and the difference are nearly independent, and two separate filters cost
a quarter as much as one joint filter.

Glickman and Stern (1998), "A state-space model for National Football League scores".
"""

from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass
from typing import TypeAlias

import numpy as np
import polars as pl

from playfit.arrays import Bools, Floats, Ints
from playfit.errors import InputError, listing
from playfit.football.forecasting.depth_chart import QUARTERBACK_EFFECTS
from playfit.football.forecasting.drives import FEATURES, luck_in_scores
from playfit.football.forecasting.inputs import Inputs
from playfit.football.forecasting.kalman import Transition
from playfit.football.forecasting.settings import Drift, ForecastSettings

Rows: TypeAlias = Ints | Bools | slice

MARGIN, TOTAL = range(2)
"""The two filters, along every array's first axis."""

COMMON, TEAM, QUARTERBACK = range(3)
"""The kinds of variable, in their order. The first variable is the only one of its kind, and all
games share it: it is home advantage in margins, and the mean in totals."""

# These are set, not fitted. They are loose enough to follow any league in any era.
_COMMON_VARIANCE = (1, 100)
_COMMON_DRIFT = (Drift(weekly_sd=0.02, yearly_sd=0.3), Drift(weekly_sd=0.1, yearly_sd=1.4))

_RESTING = "resting_starters"  # the effect of a backup's start, once a playoff place is clinched
_AWAY_SIGN: Floats = np.array([[-1.0], [1.0]])  # in the margin, and in the total


@dataclass(frozen=True)
class ObservationMatrix:
    """Rows of y = H x + offset, each with `weights` on a few `variables`."""

    variables: Ints
    weights: Floats
    offset: Floats

    def __getitem__(self, rows: Rows) -> "ObservationMatrix":
        return ObservationMatrix(self.variables[rows], self.weights[:, rows], self.offset[:, rows])


class StateSpace:
    """The model of one league's inputs, under one choice of settings.

    Attributes:
        kinds: The kind of each variable.
        prior_mean: Each variable's mean before it is first seen.
        prior_variance: Its variance then.
        weekly: How the variables move in a week.
        yearly: How they move between seasons.
        transfer: The share of each variable's mean in the other filter that counts in this one.
        strengths: The strength of the team in each row of `Inputs.team_weeks`.
        expected: Each game, with the starters who were expected.
        actual: Each game, with those who did start.
        played: Whether each game has a result.
        as_expected: Whether it was played, and with the starters who were expected.
        counted: Whether each game has a team of the top division.
        scores: Each game's margin and total; NaN if it has not been played.
        lines: The market's spreads and totals; NaN where there is none.
        corrected: The scores, less the luck that their drives show.
        score_noise: The variance of a corrected score.
        line_share: The weight of a game's line against its corrected score; 0 if it is not used.
        easing_from: That setting, as a column with a row for each filter.
        blowout_limit: Likewise.
    """

    def __init__(self, inputs: Inputs, settings: ForecastSettings) -> None:
        self.inputs = inputs
        self.settings = settings
        self.easing_from = settings.stack(lambda each: each.easing_from)
        self.blowout_limit = settings.stack(lambda each: each.blowout_limit)
        self._set_variables()
        self._set_games()
        self._set_results()

    def variables_in(self, matrix: ObservationMatrix) -> Bools:
        """Whether the matrix depends on each variable."""
        used = matrix.variables[matrix.weights.any(axis=0)]
        return np.bincount(used, minlength=len(self.kinds)) > 0

    def _set_variables(self) -> None:
        settings = self.settings
        fixtures = self.inputs.fixtures
        counts = [1, fixtures.team_count, self.inputs.lineup.player_count]
        self.kinds = kinds = np.repeat([COMMON, TEAM, QUARTERBACK], counts)
        common_mean = [fixtures.league.home_edge, fixtures.league.mean_total]
        self.prior_mean = np.outer(common_mean, kinds == COMMON)
        variances = settings.stack(lambda each: (each.team_variance, each.newcomer_sd**2))
        self.prior_variance = np.column_stack([_COMMON_VARIANCE, variances])[:, kinds]
        transfers = settings.stack(lambda each: (0, each.team_transfer, each.quarterback_transfer))
        self.transfer = transfers[:, kinds]

        drifts = [
            list(map(astuple, (common, each.team, each.quarterback)))
            for common, each in zip(_COMMON_DRIFT, settings, strict=True)
        ]
        by_figure = np.transpose(drifts, (2, 0, 1))
        weekly_keep, weekly_sd, yearly_keep, yearly_sd = by_figure[:, :, kinds]
        self.weekly = Transition(weekly_keep, weekly_sd**2)
        self.yearly = Transition(yearly_keep, yearly_sd**2)

    def _set_games(self) -> None:
        fixtures = self.inputs.fixtures
        lineup = self.inputs.lineup
        team_effects = fixtures.team_effects()
        game_effects = fixtures.game_effects()
        known = [*team_effects.columns, *game_effects.columns, *QUARTERBACK_EFFECTS, _RESTING]
        for each in self.settings:
            _check_names("effects", each.effects, known)
            _check_names("drive_weights", each.drive_weights, FEATURES)

        at_home = ~fixtures.games["neutral"].to_numpy()
        common_weight = np.stack([at_home, np.ones(len(at_home))])
        # In the margin, a game's own effects change the home advantage, which a neutral site lacks.
        game_points = common_weight * self._points(game_effects)

        def games(strengths: ObservationMatrix, backup: Floats) -> ObservationMatrix:
            resting = pl.col("has_clinched") * backup[: len(team_effects)]
            situation = self._points(team_effects.with_columns(resting.alias(_RESTING)))
            home = strengths[fixtures.home_rows]
            away = strengths[fixtures.away_rows]
            return ObservationMatrix(
                np.insert(np.hstack([home.variables, away.variables]), 0, COMMON, axis=1),
                np.dstack([common_weight, home.weights, away.weights * _AWAY_SIGN[:, None]]),
                game_points + self._by_game(strengths.offset) + self._by_game(situation),
            )

        self.strengths, backup = self._strengths(lineup.return_chance)
        self.expected = games(self.strengths, backup)
        self.actual = games(*self._strengths(lineup.replaced))

    def _by_game(self, of_teams: Floats) -> Floats:
        """From a figure for each row of `team_games`, each game's difference and sum."""
        fixtures = self.inputs.fixtures
        return of_teams[..., fixtures.home_rows] + _AWAY_SIGN * of_teams[..., fixtures.away_rows]

    def _strengths(self, alternate_chance: Floats | Bools) -> tuple[ObservationMatrix, Floats]:
        """Each row's strength where its alternate has this chance, and its size of `backup`."""
        team_count = self.inputs.fixtures.team_count
        players = self.inputs.lineup.players
        chances = np.column_stack([1 - alternate_chance, alternate_chance])
        sizes = np.einsum("rc,rce->er", chances, self.inputs.lineup.effects)
        effects = pl.DataFrame(sizes, QUARTERBACK_EFFECTS, orient="col")
        if not self.settings.expects_quarterbacks:
            chances *= players >= team_count  # so that placeholders count for nothing
        # The teams follow the common variable, and the quarterbacks follow them.
        variables = 1 + np.column_stack([self.inputs.team_weeks["number"], team_count + players])
        weights = np.insert(chances, 0, 1, axis=1)
        # Many leagues name no quarterbacks, and columns of zeros would slow every projection.
        needed = weights.any(axis=0)
        strengths = ObservationMatrix(
            variables[:, needed], np.stack([weights[:, needed]] * 2), self._points(effects)
        )
        return strengths, effects["backup"].to_numpy()

    def _points(self, effects: pl.DataFrame) -> Floats:
        """What each row of a table of effects' sizes is worth, in each filter."""
        worth = self.settings.stack(
            lambda each: [each.effects.get(name, 0) for name in effects.columns]
        )
        return np.asarray(worth @ effects.to_numpy().T)

    def _set_results(self) -> None:
        settings = self.settings
        fixtures = self.inputs.fixtures
        self.scores = self._by_game(fixtures.team_games["score"].to_numpy())
        self.lines = fixtures.games["spread_line", "total_line"].to_numpy().T
        self.played = ~np.isnan(self.scores[MARGIN])
        self.as_expected = self.played & ~fixtures.in_either_team(self.inputs.lineup.replaced)
        self.counted = fixtures.involves(fixtures.members.filter(tier=0))

        # The axes are feature, filter and game.
        luck = self._by_game(luck_in_scores(fixtures.team_games, self.inputs.drives).T[:, None])
        weights = settings.stack(
            lambda each: [each.drive_weights.get(name, 0) for name in FEATURES]
        )
        self.corrected = self.scores + np.nansum(weights.T[:, :, None] * luck, axis=0)
        noise = settings.stack(lambda each: each.noise)
        drive_noise = settings.stack(lambda each: each.drive_noise)
        self.score_noise = np.where(np.isnan(luck[0]), noise, drive_noise) ** 2
        uses_line = bool(self.inputs.lines_from) & ~np.isnan(self.lines)
        line_noise = settings.stack(lambda each: each.line_noise**2)
        self.line_share = uses_line * self.score_noise / (self.score_noise + line_noise)


def _check_names(setting: str, names: Iterable[str], known: Sequence[str]) -> None:
    for name in names:
        if name not in known:
            raise InputError(
                f"The settings have {name!r} among their {setting}, which means nothing to the "
                f"forecaster. Choose from {listing(sorted(known), 20)}."
            )
