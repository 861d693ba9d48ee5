"""The College Football Playoff's field: chosen from a ranking, or read from the schedule."""

import itertools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from playfit.arrays import Bools, Floats, Ints
from playfit.football.data.leagues import COLLEGE
from playfit.football.season.college_rules import PlayoffFormat
from playfit.football.seeding.bracket import Bracket, Playoffs
from playfit.football.seeding.games import SeasonGames
from playfit.football.seeding.tiebreakers import places_in

# A logistic curve 1.7 times as steep as the normal's is within 0.01 of it, and a difference of two
# teams' noises has sqrt(2) times the sd of one.
_LOG_ODDS_PER_SD = 1.7 / np.sqrt(2)


class Selection:
    """A format's rules for filling the field, applied to the teams that are eligible."""

    def __init__(self, season: SeasonGames, format_: PlayoffFormat, eligible: Bools) -> None:
        self._format = format_
        self._teams = np.flatnonzero(eligible)
        written = season.members["conference"].fill_null("")
        conferences = list(map(COLLEGE.conference_named, written))
        names = np.array([season.teams, conferences], dtype=str)
        self._may_take = [np.isin(names, bids.among).max(axis=0) for bids in format_.bids]

    def field(self, scores: Floats, is_champion: Bools) -> Ints:
        """The field as `Playoffs` takes it, from arrays of (teams, runs)."""
        bracket = self._format.bracket
        # From here on, a row is a place in the ranking.
        ranking = self._teams[np.argsort(-scores[self._teams], axis=0)]
        champions = np.take_along_axis(is_champion, ranking, axis=0)
        has_bid = np.zeros_like(champions)
        for bids, may_take in zip(self._format.bids, self._may_take, strict=True):
            qualifies = may_take[ranking] & (champions | (not bids.champions_only))
            has_bid[: bids.lowest_rank] |= _first(qualifies[: bids.lowest_rank], bids.places)
        is_in = has_bid | _first(~has_bid, bracket.size - has_bid.sum(axis=0))
        has_bye = _first(champions, bracket.byes if self._format.champions_get_byes else 0)
        by_seed = np.lexsort([~is_in, ~has_bye], axis=0)[: bracket.size]
        return np.take_along_axis(ranking, by_seed, axis=0)[:, None]


def _first(flags: Bools, count: int | Ints) -> Bools:
    """The first `count` of each column's true flags."""
    return np.asarray(flags & (flags.cumsum(axis=0, dtype=np.int16) <= count))


class KnownField(NamedTuple):
    """A field that has been chosen. Schedules have no seeds, so several seedings may fit one.

    Attributes:
        seedings: Those that fit, as the runs of a field for `Playoffs`.
        chances: How likely the committee's model finds each.
        best_seeds: The best seed that each team may have. One past the last means out of the field.
        worst_seeds: The worst, likewise. These two rest on the schedule, and never on the model.
    """

    seedings: Ints
    chances: Floats
    best_seeds: NDArray[np.int8]
    worst_seeds: NDArray[np.int8]


def listed_field(
    season: SeasonGames, playoffs: Playoffs, scores: Floats, likeliest: Ints, may_have_bye: Bools
) -> KnownField | None:
    """The field that the schedule shows, if it lists the whole of the playoff's first round.

    Args:
        season: Its games.
        playoffs: Its bracket.
        scores: The committee's score for each team, in sds of its noise.
        likeliest: The field that those scores would give.
        may_have_bye: The teams that the format allows a bye.
    """
    bracket = playoffs.bracket
    games = season.playoff_games.filter(home_division="FBS", away_division="FBS")
    pairs = games["home", "away"].to_numpy()
    appearances = np.bincount(pairs.ravel(), minlength=len(scores))
    is_marked = games["playoff_round"].is_not_null().to_numpy()

    # A bowl is a team's only postseason game. A first-round game is its loser's only one.
    plays_on = appearances[pairs] > 1
    winner_plays_on = plays_on.any(axis=1)
    has_top_team = np.isin(pairs, likeliest).any(axis=1)
    in_playoff = is_marked if is_marked.any() else winner_plays_on | has_top_team
    may_be_first_round = in_playoff & ~plays_on.all(axis=1)
    if bracket.hosted_rounds:
        may_be_first_round &= ~games["neutral"].fill_null(False).to_numpy()
    likeliest_first = np.lexsort([-scores[pairs].max(axis=1), ~winner_plays_on])
    chosen = likeliest_first[may_be_first_round[likeliest_first]][: bracket.first_round_games]
    if len(chosen) < bracket.first_round_games:
        return None
    first_round = pairs[chosen]

    # A team with a bye is listed in a later round. Failing that, it has no game listed yet.
    is_playoff_game = is_marked | np.isin(pairs, first_round).any(axis=1)
    byes = np.setdiff1d(pairs[is_playoff_game], first_round)[: bracket.byes]
    idle = np.flatnonzero(may_have_bye & (appearances == 0))
    missing = bracket.byes - len(byes)
    # Where the byes are a guess, the next team in line may be the one that has the last of them.
    in_line = idle[np.argsort(-scores[idle])][: missing + 1 if missing else 0]
    orders = _orders(bracket, np.append(byes, in_line), first_round)
    if len(orders) < bracket.size:  # Too few teams are left for the byes, so this is no playoff.
        return None

    out = bracket.size + 1
    seeds = places_in(orders[: bracket.size], len(scores), out)
    best = seeds.min(axis=1)
    worst = seeds.max(axis=1)
    is_guess = (appearances == 0) & (missing > 0)
    if not bracket.hosted_rounds:
        # At a neutral site either team may be the better seed, and the game may be just a bowl.
        best[first_round] = 1
        worst[first_round] = bracket.size
        is_guess |= not (is_marked | winner_plays_on)[chosen].all()
    best[is_guess] = 1
    worst[is_guess] = out

    games_met = playoffs.listed_games_met(orders[: bracket.size, None]).sum(axis=0)
    orders = orders[:, np.isclose(games_met, games_met.max())]
    return KnownField(orders[: bracket.size, None], _chances(scores[orders]), best, worst)


def _chances(scores: Floats) -> Floats:
    """How likely the committee is to choose each column's order, given its teams' scores.

    An order is as likely as the product, over its pairs of teams, of the logistic chance that they
    are that way round. That comes to this (Mallows, "Non-null ranking models", 1957).
    """
    log_chances = -_LOG_ODDS_PER_SD * np.arange(len(scores)) @ scores
    chances = np.exp(log_chances - log_chances.max())
    return np.asarray(chances / chances.sum())


def _orders(bracket: Bracket, byes: Ints, first_round: Ints) -> Ints:
    """A column for each way to seed them. If there is a bye too many, one team comes last."""
    orders = []
    for teams in itertools.permutations(byes):
        for games in itertools.permutations(first_round.tolist()):
            # The best host meets the worst visitor.
            hosts, visitors = zip(*games, strict=True)
            orders.append([*teams[: bracket.byes], *hosts, *visitors[::-1], *teams[bracket.byes :]])
    return np.transpose(orders)
