"""Drawing team strengths, and game results from them."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from playfit.arrays import Bools, Ints
from playfit.football.forecasting.outlook import Outlook
from playfit.football.game.distributions import win_curve
from playfit.football.season.bracket import ROUNDS
from playfit.football.season.league import League, Marks
from playfit.football.season.what_if import Fixed

Singles = NDArray[np.float32]

_STEP, _REACH = 0.05, 60.0  # of the grid of mean margins, in NFL points


class Chances:
    """A forecaster's outlook as arrays in the league's order, with margins in steps of a grid."""

    def __init__(self, league: League, outlook: Outlook, fixed: list[Fixed]) -> None:
        unit = outlook.scale * _STEP
        order = [outlook.teams.index(team) for team in league.teams]
        self._strengths = outlook.strengths[order] / unit
        self._home_edge = outlook.home_edge / unit
        self._drift = outlook.weekly_drift_sd / unit
        # The symmetric root, which exists even where the covariance is singular.
        sizes, axes = np.linalg.eigh(outlook.covariance[np.ix_(order, order)])
        self._root = ((axes * np.sqrt(sizes.clip(min=0))) @ axes.T / unit).astype(np.float32)

        expected = outlook.games.select("game_id", "home_margin", "weeks_ahead")
        games = league.games.filter(league.open).join(expected, "game_id", maintain_order="left")
        self._home, self._away, self._ahead = (
            games[name].to_numpy() for name in ("home", "away", "weeks_ahead")
        )
        self._margins = (games["home_margin"].to_numpy()[:, None] / unit).astype(np.float32)
        rounds_played = league.playoff_games.filter(pl.col("mark").is_not_null().all().over("week"))
        self._first_round = self._ahead.max(initial=-1) + 1 - rounds_played["week"].n_unique()
        self._weeks = max(1, self._first_round + (ROUNDS if league.seeds else 0))

        # A listed playoff game is forecast with its own quarterbacks.
        self._playoff_margins = self._strengths[:, None] - self._strengths + self._home_edge
        self._final_margins = self._playoff_margins - self._home_edge
        listed = league.playoff_games.join(expected, "game_id")
        for home, away, margin in listed.select("home", "away", "home_margin").iter_rows():
            self._playoff_margins[home, away] = self._final_margins[home, away] = margin / unit
            self._final_margins[away, home] = -margin / unit

        grid = np.arange(-_REACH, _REACH + _STEP / 2, _STEP)
        total = outlook.mean_total / outlook.scale
        regular, playoff = (
            win_curve(total, playoff=p, season=league.season) for p in (False, True)
        )
        self._win, self._win_or_tie, self._playoff_win = (
            np.interp(grid, regular.margins, chance).astype(np.float32)
            for chance in (regular.home_win, regular.home_win + regular.tie, playoff.home_win)
        )
        self._fixed = fixed

    def draw_form(self, random: np.random.Generator, runs: int) -> Singles:
        """How much better than expected each team really is, of shape (weeks, teams, runs)."""
        form = random.standard_normal((self._weeks, len(self._root), runs), dtype=np.float32)
        form[0] = self._root @ form[0]
        for week in range(1, self._weeks):
            form[week] = form[week - 1] + np.float32(self._drift) * form[week]
        return form[:, :, self._favoured(random, form)] if self._fixed else form

    def play_season(self, random: np.random.Generator, form: Singles) -> Marks:
        """The home sides' marks in the open games, of shape (games, runs)."""
        at = self._regular_steps(form, slice(None))
        luck = random.random(at.shape, dtype=np.float32)
        marks: Marks = (luck < self._win.take(at)).view(np.int8)
        marks += luck < self._win_or_tie.take(at)
        for result in self._fixed:
            if result.game is not None:
                marks[result.game] = result.mark
        return marks

    def play_round(
        self, random: np.random.Generator, form: Singles, stage: int, hosts: Ints, visitors: Ints
    ) -> Bools:
        """Whether each host wins its playoff game."""
        run = np.arange(len(hosts)).reshape(-1, *[1] * (hosts.ndim - 1))
        now = form[max(0, self._first_round + stage)]
        margins = self._final_margins if stage == ROUNDS - 1 else self._playoff_margins
        at = _steps(margins[hosts, visitors] + now[hosts, run] - now[visitors, run])
        return np.asarray(random.random(at.shape) < self._playoff_win.take(at))

    def _regular_steps(self, form: Singles, games: slice | int) -> Ints:
        week = self._ahead[games]
        edge = form[week, self._home[games]] - form[week, self._away[games]]
        return _steps(edge + self._margins[games])

    def _favoured(self, random: np.random.Generator, form: Singles) -> Ints:
        """Runs drawn again by how well they explain the fixed results: a win is also news."""
        weights = np.zeros(form.shape[2])
        for result in self._fixed:
            if result.game is None:
                margin = self._playoff_margins[result.home, result.away]
                at = _steps(margin + form[0, result.home] - form[0, result.away])
                win = win_or_tie = self._playoff_win.take(at)
            else:
                at = self._regular_steps(form, result.game)
                win, win_or_tie = self._win.take(at), self._win_or_tie.take(at)
            weights += np.log((1 - win_or_tie, win_or_tie - win, win)[result.mark].clip(min=1e-9))
        weights = np.exp(weights - weights.max())
        return random.choice(len(weights), len(weights), p=weights / weights.sum())


def _steps(margins: NDArray[np.floating]) -> Ints:
    """The nearest places on the grid."""
    middle = round(_REACH / _STEP)
    return np.asarray((margins + (middle + 0.5)).clip(0, 2 * middle), dtype=np.int64)
