"""Fit one league's forecast settings, and write them to forecasting/settings.json.

    python tools/fit_forecast_settings.py games-1999-2021.csv --through 2016 \
        --drives drives-2009-2018.csv
    python tools/fit_forecast_settings.py college/games-*.csv --lines college/lines-*.csv

Seasons after --through, by default 2021, are cut off before anything is fitted, so that later ones
stay a clean test.

The NFL's schedule is Lee Sharpe's and nflverse's (CC BY 4.0), and its drives are NFL GameCenter's,
by way of nflgame. College games and lines are CollegeFootballData's. The general league's settings
are not fitted, but set between the two.
"""

import argparse
import json
from dataclasses import asdict, fields, replace
from pathlib import Path

import numpy as np
import polars as pl
from scipy.optimize import least_squares
from scipy.special import expit, logit

from playfit import football
from playfit.football.data.leagues import COLLEGE, NFL
from playfit.football.forecasting.depth_chart import QUARTERBACK_EFFECTS
from playfit.football.forecasting.drives import FEATURES
from playfit.football.forecasting.filtering import run_filter
from playfit.football.forecasting.fixtures import Fixtures
from playfit.football.forecasting.inputs import ForecastOptions, Inputs
from playfit.football.forecasting.pricing import SPREADS
from playfit.football.forecasting.settings import (
    PATH,
    Drift,
    FilterSettings,
    ForecastSettings,
)
from playfit.football.forecasting.state_space import MARGIN, TOTAL, StateSpace
from playfit.football.game.score_table import game_sd
from playfit.metrics import slope
from playfit.threads import one_thread

PENALTY = 6.0  # toward the start, in points of error for each unit of a setting's natural size


def nfl_start():
    """Where the search starts, and for each filter the settings that it moves."""
    margin = FilterSettings(
        team=Drift(weekly_keep=0.99, weekly_sd=0.7, yearly_keep=0.7, yearly_sd=3.5),
        quarterback=Drift(yearly_keep=0.85, yearly_sd=1.2),
        newcomer_sd=2.0,
        noise=12.7,
        drive_noise=12.7,
        line_noise=6.0,
        blowout_limit=1.5,
        effects=dict.fromkeys(QUARTERBACK_EFFECTS, 0.0),
        drive_weights=dict.fromkeys(FEATURES, 0.0),
    )
    for_margins = (
        "rest_day",
        "resting_starters",
        "seed_locked",
    )
    settings = ForecastSettings(
        replace(
            margin, effects=margin.effects | dict.fromkeys((*for_margins, "division_game"), 0.0)
        ),
        replace(
            margin,
            noise=13.3,
            drive_noise=13.3,
            effects=margin.effects | dict.fromkeys(("division_game", "indoors", "wind"), 0.0),
        ),
        expects_quarterbacks=True,
    )
    shared = [
        *(f"team.{name}" for name in asdict(margin.team)),
        *(f"quarterback.{name}" for name in ("yearly_keep", "yearly_sd")),
        *("newcomer_sd", "blowout_limit", "quarterback_transfer"),
    ]
    free = [[*shared, *(f"effects.{name}" for name in each.effects)] for each in settings]
    return settings, [[*free[MARGIN], "team_transfer", "mean_scale"], free[TOTAL]]


def college_start(with_lines):
    """College files name no quarterbacks and we have no drives, so those settings are the NFL's."""
    margin, total = (
        replace(
            each,
            team=Drift(weekly_sd=1.0, yearly_keep=0.6, yearly_sd=6.0),
            noise=15.5,
            drive_noise=15.5 * each.drive_noise / each.noise,
            line_noise=8.0,
            blowout_limit=2.0,
            effects={name: each.effects[name] for name in QUARTERBACK_EFFECTS},
            team_transfer=0.0,
            mean_scale=1.0,
            sd_scale=1.0,
        )
        for each in ForecastSettings.of(NFL, past_lines=with_lines)
    )
    settings = ForecastSettings(
        replace(
            margin,
            programme_sd=6.0,
            conference_sd=8.0,
            division_gap=25.0,
            division_sd=5.0,
            easing_from=35.0,
        ),
        replace(
            total,
            team=replace(total.team, yearly_sd=4.0),
            programme_sd=3.0,
            conference_sd=2.0,
            effects=total.effects | {"academies": -10.0},
        ),
    )
    shared = [
        "team.weekly_sd",
        "team.yearly_keep",
        "team.yearly_sd",
        "programme_sd",
        "blowout_limit",
    ]
    groups = ["conference_sd", "division_gap"]
    return settings, [
        [*shared, *groups, "easing_from", "team_transfer", "mean_scale"],
        [*shared, "effects.academies"],
    ]


def moved(settings, names, steps):
    """Move each setting by a number of its own natural units, keeping it in its range."""
    figures = asdict(settings)
    for path, step in zip(names, steps, strict=True):
        group, _, name = path.rpartition(".")
        holder = figures[group] if group else figures
        if group in ("effects", "drive_weights"):
            holder[name] += step * (1.5 if group == "effects" else 0.2)
        elif name.endswith("transfer"):
            holder[name] += 0.3 * step
        elif name.endswith("keep"):
            holder[name] = float(expit(logit(holder[name]) + 0.7 * step))
        else:
            holder[name] *= float(np.exp(0.4 * step))
    return FilterSettings.from_dict(figures)


class Trial:
    """A schedule to walk through under many settings, graded on the top division's games."""

    def __init__(self, schedule, drives, warm_up, with_lines):
        self.schedule = schedule
        self.drives = drives
        self.with_lines = with_lines
        self.seasons = schedule.seasons[warm_up:]
        fixtures = Fixtures(schedule)
        self.fixtures = fixtures
        wanted = fixtures.games.select(
            pl.col("season").is_in(self.seasons) & (pl.col("status") == "played")
        )
        self.graded = wanted.to_series().to_numpy() & fixtures.involves(
            fixtures.members.filter("top")
        )

    def track(self, schedule, settings, drives=None):
        return football.track(schedule, drives, past_lines=self.with_lines, settings=settings)

    def fit(self, settings, free, *, result_share, drives=None):
        """Least squares on walk-forward forecasts.

        The target is part result and part closing line. Both aim at the same mean, and the line has
        far less noise, so the settings fit less of the games' luck. No forecast sees its own line.
        """
        inputs = Inputs(self.fixtures, drives, ForecastOptions(past_lines=self.with_lines))
        model = StateSpace(inputs, settings)
        scores = model.scores[:, self.graded]
        lines = model.lines[:, self.graded]
        # Favourites win by a little more than the spread on average, since it is nearer a median.
        lines[MARGIN] *= np.nansum(lines[MARGIN] * scores[MARGIN]) / np.nansum(lines[MARGIN] ** 2)
        target = scores + (1 - result_share) * np.nan_to_num(lines - scores)

        def at(steps):
            margin, total = map(moved, settings, free, np.split(steps, [len(free[MARGIN])]))
            return replace(settings, margin=margin, total=total)

        def errors(steps):
            means = run_filter(StateSpace(inputs, at(steps))).forecasts[:2]
            return np.append(means[:, self.graded] - target, PENALTY * steps)

        found = least_squares(errors, np.zeros(sum(map(len, free))), ftol=1e-5, max_nfev=15)
        if not found.success:
            print("The search stopped at its limit of steps.")
        return at(found.x)

    def fit_mean_scale(self, settings):
        """Scale the margins until results bear out both them and the chances, on the whole."""
        for _ in range(3):
            record = self.track(self.schedule, settings, self.drives).backtest(self.seasons)
            games = record.to_frame()
            margins = slope(games["home_margin"], games["home_score"] - games["away_score"])
            mean_scale = settings.margin.mean_scale * np.sqrt(
                margins.value * record.grades.calibration.value
            )
            settings = replace(settings, margin=replace(settings.margin, mean_scale=mean_scale))
        return settings

    def fit_sd_scale(self, settings):
        """Match how far a team's later results stray together to what the outlook says."""
        seen = claimed = 0.0
        results = self.fixtures.games.filter(self.graded).select("game_id", result=SPREADS.result)
        for season in self.seasons:
            for week in (0, 4, 8):
                outlook = self.track(self.schedule.through(season, week), settings).outlook()
                games = outlook.games.join(results, "game_id")
                home, away = (
                    games[column].to_numpy()[:, None] == outlook.teams
                    for column in ("home_team", "away_team")
                )
                signs = 1.0 * home - away
                ahead = games["weeks_ahead"].to_numpy()
                shared = signs @ signs.T
                drift = outlook.weekly_drift_sd**2 * np.minimum.outer(ahead, ahead) * shared
                np.fill_diagonal(shared, 0)  # a game's own luck says nothing of the ratings
                misses = (games["result"] - games["home_margin"]).to_numpy()
                seen += misses @ shared @ misses
                claimed += (shared * (signs @ outlook.covariance @ signs.T + drift)).sum()
        sd_scale = settings.margin.sd_scale * np.sqrt(seen / claimed)
        return replace(settings, margin=replace(settings.margin, sd_scale=sd_scale))

    def fit_luck(self, settings):
        """What is left of the errors' variance past the ratings' uncertainty."""
        games = self.track(self.schedule, settings).games.filter(self.graded)
        error = SPREADS.result - pl.col("home_margin")
        left = error**2 - pl.col("margin_sd") ** 2
        luck = np.sqrt(games.select(left.mean()).item()) / game_sd(self.schedule.league)
        return replace(settings, margin=replace(settings.margin, luck=luck))


def fit_league(schedule, drives, with_lines):
    is_college = schedule.league == COLLEGE
    trial = Trial(schedule, drives, 1 if is_college else 3, with_lines)
    # Only ratios of variances matter to the forecasts, so a score's noise stays as it starts.
    settings, free = college_start(with_lines) if is_college else nfl_start()
    free = [names + ["line_noise"] * with_lines for names in free]
    settings = trial.fit(settings, free, result_share=0.5)
    if drives is not None:
        # There are fewer seasons of drives, so their weights rely more on the lines.
        names = ["drive_noise", *(f"drive_weights.{name}" for name in FEATURES)]
        settings = trial.fit(settings, [names, names], result_share=0.25, drives=drives)
    settings = trial.fit_sd_scale(settings)
    # The NFL's simulator was fitted to the luck alone, and college's to the errors of the line.
    return trial.fit_mean_scale(trial.fit_luck(settings) if is_college else settings)


def written(settings):
    """Rounded, and without what is at its default."""

    def rounded(figures):
        if isinstance(figures, dict):
            return {name: rounded(value) for name, value in figures.items()}
        return round(float(figures), 4)

    defaults = {each.name: each.default for each in fields(settings)}
    return rounded(
        {name: value for name, value in asdict(settings).items() if value != defaults[name]}
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("schedule", type=Path, nargs="+")
    parser.add_argument("--lines", type=Path, nargs="+", default=())
    parser.add_argument("--drives", type=Path, nargs="+")
    parser.add_argument("--through", type=int, default=2021, help="the last season to fit on")
    parser.add_argument("--out", type=Path, default=PATH)
    arguments = parser.parse_args()

    schedule = football.read_schedule(arguments.schedule, lines=arguments.lines)
    schedule = schedule.through(arguments.through)
    drives = arguments.drives and football.read_drives(arguments.drives)
    entry = {"seasons": [schedule.seasons[0], schedule.seasons[-1]]}
    with one_thread():
        for name, with_lines in (("results_alone", False), ("with_lines", True)):
            settings = fit_league(schedule, drives, with_lines)
            entry[name] = {"margin": written(settings.margin), "total": written(settings.total)}
            print(name, entry[name], flush=True)
    entry |= {"expects_quarterbacks": settings.expects_quarterbacks, "mean_scale_sd": 0}
    document = json.loads(PATH.read_text("utf-8")) | {schedule.league.name: entry}
    arguments.out.write_text(json.dumps(document, indent=2) + "\n", "utf-8")


if __name__ == "__main__":
    main()
