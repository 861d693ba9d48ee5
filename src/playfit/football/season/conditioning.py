"""Drawing runs given the results that a user has fixed.

A fixed result is evidence of the teams' strengths. So their errors are drawn given the fixed
results, by sampling-importance-resampling (Rubin, 1988). Few draws from the prior would explain
"wins out", so the proposal is the prior moved to about the posterior's mode, by
Cov(error, edge) alpha. A draw then has the weight

    log weight = log P(fixed results | edge) - alpha . edge

A fixed record, such as 3-1 or 2-1-1, leaves open which games are won or tied. Those are drawn
given their counts, as for the conditional Bernoulli distribution (Chen and Liu, 1997).
"""

import numpy as np

from playfit.arrays import Floats
from playfit.errors import InputError
from playfit.football.season.sampler import Errors, GameSampler, Runs, edges
from playfit.football.season.what_if import FixedResults
from playfit.football.seeding.games import TIE, WIN

_NEWTON_STEPS = 6  # The weights are right for any alpha, so the mode need only be near.
_OUTCOMES = np.arange(WIN + 1)[:, None]


class ConditionalSampler:
    def __init__(self, sampler: GameSampler, fixed: FixedResults) -> None:
        self._sampler = sampler
        self._fixed = fixed
        # The proposal is aimed as if each game of a record were won by its share of the wins.
        shares = {
            game: (TIE + sign * (np.mean(outcomes) - TIE)) / WIN
            for games, outcomes in fixed.records
            for game, sign in games.items()
        }
        # The evidence is those open games, and then the postseason's that are listed.
        self._fixed_games = list(shares)
        winners, losers = np.nonzero(fixed.postseason & ~np.isnan(sampler.listed_margins))
        postseason = [np.zeros_like(winners), winners, losers]
        self._games = np.hstack([sampler.games[:, self._fixed_games], postseason])
        self._margins: Floats = np.append(
            sampler.margins[self._fixed_games], sampler.listed_margins[winners, losers]
        )
        home_shares = np.append([*shares.values()], np.ones(len(winners)))

        # The covariance of each week's errors with each fixed game's edge. Two weeks' errors share
        # the drift up to the earlier of them.
        week, home, away = self._games
        teams = np.eye(len(sampler.covariance))
        contrasts = teams[:, home] - teams[:, away]
        shared_weeks = np.minimum(np.arange(sampler.weeks)[:, None, None], week)
        drift = sampler.outlook.weekly_drift_sd**2 * shared_weeks * contrasts
        errors_with_edges = sampler.covariance @ contrasts + drift
        self._alpha = self._mode(edges(errors_with_edges, self._games), home_shares)
        self._shift = errors_with_edges @ self._alpha[:, None]

    def draw(self, random: np.random.Generator, count: int) -> Runs:
        """Play the open games `count` times, given the fixed results."""
        errors = self._sampler.draw_errors(random, count)
        if not self._alpha.size:
            return self._sampler.play(random, errors, {}, self._fixed.postseason)
        errors += self._shift
        fixed_edges = edges(errors, self._games)
        margins = self._margins[:, None] + fixed_edges
        lose, win = self._sampler.win_chance([-margins, margins], playoff=False)
        # For each game, the chance of each of its home team's outcomes in each run.
        chances = np.stack([lose, 1 - lose - win, win], axis=1).clip(min=1e-9)
        by_game = dict(zip(self._fixed_games, chances, strict=False))
        tilt = self._alpha @ fixed_edges
        postseason_chance = win[len(by_game) :].prod(axis=0)
        weights = np.exp(tilt.min() - tilt) * postseason_chance
        # The records that leave no choice go first, so that no other is drawn against them.
        for games, outcomes in sorted(self._fixed.records, key=lambda each: len({*each.outcomes})):
            # An away team's outcomes are the home team's in reverse.
            for_team = [by_game[game][::sign] for game, sign in games.items()]
            weights *= _draw_record(random, for_team, outcomes.count(WIN), outcomes.count(TIE))
        if not weights.any():
            raise InputError("The supposed results cannot all happen. Leave one of them out.")

        kept = random.choice(count, count, p=weights / weights.sum())
        settled = {game: chance.argmax(axis=0)[kept] for game, chance in by_game.items()}
        return self._sampler.play(random, errors[:, :, kept], settled, self._fixed.postseason)

    def _mode(self, covariance: Errors, home_shares: Floats) -> Floats:
        """Alpha, from the edges' covariance, by Newton's method with a logistic win curve."""
        # A logistic rises at a quarter of its `slope` in the middle.
        slope = 4 * (self._sampler.win_chance(5) - 0.5) / 5
        alpha = np.zeros_like(home_shares)
        for _ in range(_NEWTON_STEPS):
            chances = self._sampler.win_chance(self._margins + covariance @ alpha)
            curvature = slope**2 * chances * (1 - chances)
            jacobian = np.eye(len(alpha)) + curvature[:, None] * covariance
            alpha += np.linalg.solve(jacobian, slope * (home_shares - chances) - alpha)
        return alpha


def _draw_record(
    random: np.random.Generator, chances: list[Floats], wins: int, ties: int
) -> Floats:
    """Draw a team's outcome in each game given its record, and return the chance of that record.

    `chances` has those of its outcomes in each game, of shape (outcomes, runs). They are changed in
    place, to 1 for the outcome drawn and 0 for the others.
    """
    count = chances[0].shape[1]
    # ahead[g, w + 1, t + 1] is the chance of exactly w wins and t ties from game g on.
    ahead = np.zeros((len(chances) + 1, wins + 2, ties + 2, count))
    ahead[-1, 1, 1] = 1
    for game, (lose, tie, win) in reversed(list(enumerate(chances))):
        after = ahead[game + 1]
        ahead[game, 1:, 1:] = lose * after[1:, 1:] + tie * after[1:, :-1] + win * after[:-1, 1:]

    wins_left = np.full(count, wins + 1)
    ties_left = np.full(count, ties + 1)
    run = np.arange(count)
    for chance, after in zip(chances, ahead[1:], strict=True):
        rest = after[wins_left - (_OUTCOMES == WIN), ties_left - (_OUTCOMES == TIE), run]
        cumulative = (chance * rest).cumsum(axis=0)
        outcome = (random.random(count) * cumulative[-1] > cumulative).sum(axis=0)
        chance[:] = outcome == _OUTCOMES
        wins_left -= outcome == WIN
        ties_left -= outcome == TIE
    return np.asarray(ahead[0, -1, -1])
