"""A model of the College Football Playoff's selection committee.

The committee ranks teams as if by a score, in wins, plus noise (Thurstone, "A law of comparative
judgment", 1927):

    score = wins above bubble + per_point * rating + per_loss * losses + for_title * is champion
            + N(0, noise_sd^2)

A team's wins above bubble are its wins less those that the 25th-best team would expect against the
same schedule. A loss in a title game costs half as many of them, and is not among the `losses`.
Ratings are today's in every run, since letting them move with the run made the odds no better.

A published list shows where the committee departs from the model. The list's n-th team is given the
n-th best score, and the difference from its own score fades as an autoregression. With k lists to
come, a share persistence^k of it is kept, and the noise's variance is 1 - persistence^(2 k) of the
whole. The final list is taken as it stands.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from playfit.arrays import Bools, Floats
from playfit.errors import InputError
from playfit.football.data.teams import find_team
from playfit.football.season.conferences import Titles, title_week_is_over
from playfit.football.season.sampler import GameSampler
from playfit.football.seeding.games import (
    BEFORE_TITLE_GAMES,
    IS_TITLE_GAME,
    WIN,
    Outcomes,
    SeasonGames,
    half_wins_in,
)

_BUBBLE_RANK = 25  # the last that the committee ranks
_TITLE_LOSS_SHARE = 0.5  # Fitting it freely did no better on seasons left out.
_MOST_DEPARTURE = 5.0  # in wins; the first and last lists of 2018-2024 stay within 2.1
_FIRST_LIST_WEEK = 10  # No list has come out sooner.
_ONE_RANK_APART = 100.0  # in wins: far more than any difference of scores


class CommitteeWeights(NamedTuple):
    """The model's constants. `tools/grade_playoff_odds.py` fits them to 2018-2024, less 2020.

    The first three are the weights of `Committee.features` after the first, in that order.
    """

    per_point: float = 0.11
    per_loss: float = -0.49
    for_title: float = 0.61
    noise_sd: float = 0.52
    persistence: float = 0.75


FITTED = CommitteeWeights()


class PublishedList(NamedTuple):
    """One of the committee's lists.

    Attributes:
        week: The first week whose games it had not seen.
        teams: Its teams' numbers, the best first.
        is_final: Whether it chose the playoff's field.
    """

    week: int
    teams: list[int]
    is_final: bool


class Committee:
    """The committee of one season.

    Attributes:
        weights: The model's constants.
        counted: The slots of the games that it judges teams on, besides the title games.
    """

    def __init__(
        self, season: SeasonGames, sampler: GameSampler, weights: CommitteeWeights
    ) -> None:
        self.weights = weights
        self._season = season
        self._ratings = sampler.ratings[:, None]
        self._offsets = np.zeros_like(sampler.ratings)
        self._noise_sd = weights.noise_sd
        self.counted = season.slots_where(BEFORE_TITLE_GAMES)

        bubble_leads = np.sort(sampler.ratings)[-_BUBBLE_RANK] - sampler.ratings
        edge = sampler.outlook.home_edge * ~season.games["neutral"].fill_null(False).to_numpy()
        margins = bubble_leads[season.slots.opponents] + season.slots.by_team(edge, -edge)
        self._bubble_wins = sampler.win_chance(margins)
        self._bubble_wins_title = sampler.win_chance(bubble_leads)

    def features(self, outcomes: Outcomes, titles: Titles | None, games: Bools) -> list[Floats]:
        """Wins above bubble in these `games` and the `titles`, ratings, losses, and champions."""
        wins = half_wins_in(outcomes, games) / WIN
        losses = games.sum(axis=1, keepdims=True) - wins
        above_bubble = wins - self._bubble_wins.sum(axis=1, keepdims=True, where=games)
        if titles is None:
            return [above_bubble, self._ratings, losses]
        team, run = np.nonzero(titles.opponent >= 0)
        expected = self._bubble_wins_title[titles.opponent[team, run]]
        won = titles.is_champion[team, run]
        above_bubble[team, run] += np.where(won, 1 - expected, -_TITLE_LOSS_SHARE * expected)
        return [above_bubble, self._ratings, losses, titles.is_champion.astype(np.float64)]

    def scores(
        self, outcomes: Outcomes, titles: Titles | None, games: Bools | None = None
    ) -> Floats:
        """Each team's score in each run, before the noise."""
        scores, *others = self.features(outcomes, titles, self.counted if games is None else games)
        for weight, feature in zip(self.weights, others, strict=False):
            scores += weight * feature
        scores += self._offsets[:, None]
        return scores

    def with_noise(self, random: np.random.Generator, scores: Floats) -> Floats:
        return scores + self._noise_sd * random.standard_normal(scores.shape, dtype=np.float32)

    def learn(self, published: PublishedList, outcomes_so_far: Outcomes) -> None:
        """Take a published list as evidence of how the committee sees each team."""
        departures = self.departures(published, outcomes_so_far)
        if departures.max() > _MOST_DEPARTURE:
            team = self._season.teams[departures.argmax()]
            raise InputError(
                f"The rankings put {team} far higher than its results allow. Check that name, and "
                f"that the list is of {self._season.year}."
            )
        if published.is_final:
            self._offsets = self._leads(published)
            return
        # The final list comes two weeks after the last regular one, once the titles are decided.
        final_week = self._season.games.filter(BEFORE_TITLE_GAMES)["week"][-1] + 2
        kept = self.weights.persistence ** max(final_week - published.week, 1)
        self._offsets = kept * departures
        self._noise_sd *= np.sqrt(1 - kept**2)

    def departures(self, published: PublishedList, outcomes_so_far: Outcomes) -> Floats:
        """How much higher a list puts each team than the model did then, in wins."""
        was_seen = (pl.col("week") < published.week) & pl.col("outcome").is_not_null()
        games = self._season.slots_where(BEFORE_TITLE_GAMES & was_seen)
        scores = self.scores(outcomes_so_far, None, games)[:, 0]
        # Lower divisions' teams have few games here, so their scores would look too good.
        scores[~self._season.members["top"].to_numpy()] = scores.min()
        in_listed_order = np.empty_like(scores)
        in_listed_order[np.argsort(scores + self._leads(published))] = np.sort(scores)
        return in_listed_order - scores

    def _leads(self, published: PublishedList) -> Floats:
        """What to add to any scores to put the list's teams first, and in its order."""
        leads = np.zeros_like(self._offsets)
        leads[published.teams] = _ONE_RANK_APART * np.arange(len(published.teams), 0, -1)
        return leads


def latest_list(rankings: pl.DataFrame, season: SeasonGames) -> PublishedList | None:
    """The last of the lists from `read_rankings` that follows only games already played.

    A list with no week is taken to follow all of those.
    """
    played = season.games.drop_nulls("outcome")
    next_week = played["week"][-1] + 1 if played.height else 0
    titles_are_decided = title_week_is_over(season)
    lists = rankings.filter(pl.col("season").fill_null(season.year) == season.year)
    is_undated = pl.col("week").is_null() & pl.col("final").ne_missing(True)
    if titles_are_decided and lists.filter(is_undated).height:
        raise InputError(
            "The rankings could be from before the title games or after them. If they chose the "
            "field, add a column named final that says true. If not, add a column named week."
        )
    lists = lists.with_columns(week=pl.col("week").fill_null(next_week))
    if not titles_are_decided:
        lists = lists.filter(pl.col("week") <= next_week, pl.col("final").ne_missing(True))
    lists = lists.filter(pl.col("week") == pl.col("week").max()).sort("rank", maintain_order=True)
    if lists.is_empty():
        return None

    teams = [season.teams.index(find_team(name, season.teams)) for name in lists["team"]]
    week = lists["week"][0]
    if week < _FIRST_LIST_WEEK:
        raise InputError(
            f"The committee publishes no list before week {_FIRST_LIST_WEEK}, so these rankings "
            f"cannot be those of week {week}. In a column named week, give the week of the season "
            "that they precede."
        )
    for place, rank in enumerate(lists["rank"], 1):
        if rank > place:
            raise InputError(f"The rankings have no team at rank {place}. Add it.")
    follows_titles = (played.filter(IS_TITLE_GAME, home_division="FBS")["week"] < week).all()
    is_final = titles_are_decided and (lists["final"].any() or follows_titles)
    return PublishedList(week, teams, is_final)
