"""College conferences' races: the best record, who meets in the title game, and who wins it.

Conferences' own tiebreakers differ and change, so one ladder stands for them all. Teams level on
conference winning percentage are split by:

1. the games among them, if all have met; otherwise only by beating, or losing to, all the others;
2. their records against the conference opponents that they all played;
3. the combined conference record of their conference opponents;
4. their ratings.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from playfit.arrays import Bools, Floats, Ints
from playfit.football.data.leagues import COLLEGE, in_force
from playfit.football.data.members import ARMY_NAVY
from playfit.football.data.teams import TEAMS, match_team
from playfit.football.season import college_rules as rules
from playfit.football.season.prizes import (
    DOES_NOT_APPLY,
    IMPOSSIBLE,
    POSSIBLE,
    Proofs,
    only_one_left,
    proof,
)
from playfit.football.season.sampler import PlayGames
from playfit.football.seeding import tiebreakers
from playfit.football.seeding.games import (
    BEFORE_TITLE_GAMES,
    INDEPENDENT,
    IS_TITLE_GAME,
    LOSS,
    WIN,
    Outcomes,
    SeasonGames,
)
from playfit.football.seeding.tiebreakers import FinishedSeasons, Ladder, Ties, rank

_WITHIN_CONFERENCE = pl.col("home_conference") == pl.col("away_conference")


def _head_to_head(ties: Ties) -> Floats:
    all_have_met = ties.across(np.logical_and, ties.has_met_all())
    return tiebreakers.sweep_unless(all_have_met, ties)


_LADDER: Ladder = {
    "head-to-head": _head_to_head,
    "common opponents": tiebreakers.common_games,
    "opponents' records": tiebreakers.strength_of_schedule,
    "rating": tiebreakers.coin,
}


class Conference(NamedTuple):
    """How one conference finds its champion in one season.

    Attributes:
        name: As the schedule spells it.
        teams: Its teams' numbers.
        races: The groups of teams that finalists come from, such as its divisions. There are none
            if we don't know how it finds a champion.
        places: The finalists from each race. One finalist in all is the champion.
        is_hosted: Whether the better placed finalist hosts the title game.
        is_listed: Whether the schedule lists that game. Its teams are then the only race.
        lacks_title_game: Whether it should have played one by now, and none is listed.
    """

    name: str
    teams: Ints
    races: Sequence[Ints] = ()
    places: int = 1
    is_hosted: bool = False
    is_listed: bool = False
    lacks_title_game: bool = False

    @property
    def plays_title_game(self) -> bool:
        return len(self.races) * self.places == 2


class Titles(NamedTuple):
    """How the conferences' races went in a batch of runs. Each array is of shape (teams, runs).

    Attributes:
        best_record: Each team's share of the best record in its conference.
        is_champion: Whether it won its conference.
        opponent: The team that it met in its title game, or -1.
    """

    best_record: NDArray[np.float32]
    is_champion: Bools
    opponent: NDArray[np.int16]


class Conferences:
    """A season's conferences.

    Attributes:
        each: Every conference, with those of its teams that have conference games.
    """

    def __init__(self, season: SeasonGames, eligible: Bools, ratings: Floats) -> None:
        """Only the `eligible` teams may win a title."""
        # Some games between members are not conference games, and the schedule may say so.
        counts = pl.col("conference_game").fill_null(True) & BEFORE_TITLE_GAMES
        games = season.slots_where(counts & _WITHIN_CONFERENCE)
        self._teams = season.members["team"]
        self._opponents = np.where(games, season.slots.opponents, -1)
        self._title_slots = season.slots_where(IS_TITLE_GAME).argmax(axis=1)
        # Places in the order of ratings are never equal, so they always settle a tie.
        self._rating_order = ratings.argsort().argsort()[:, None]
        members = season.members.with_row_index().filter(games.max(axis=1))
        members = members.remove(pl.col("conference").str.contains(INDEPENDENT))
        groups = members.group_by("conference", maintain_order=True).agg("index").rows()
        self.each = [_conference(season, name, np.array(teams), eligible) for name, teams in groups]

    def play(self, outcomes: Outcomes, play_games: PlayGames | None = None) -> Titles:
        """Once the title games are over, there is no need for `play_games`."""
        finished = FinishedSeasons(self._opponents, outcomes, self._rating_order)
        shape = finished.percentage.shape
        run = np.arange(shape[1])
        titles = Titles(
            np.zeros(shape, np.float32), np.zeros(shape, bool), np.full(shape, -1, np.int16)
        )
        for conference in self.each:
            records = finished.percentage[conference.teams]
            leaders = records == records.max(axis=0)
            titles.best_record[conference.teams] = leaders / leaders.sum(axis=0)
            if not conference.races:
                continue
            finalists = _finalists(conference, finished)
            hosts, visitors = finalists[[0, -1]]
            hosts_win = outcomes[hosts, self._title_slots[hosts], run] == WIN
            if conference.plays_title_game:
                titles.opponent[finalists, run] = finalists[::-1]
                if play_games and not conference.is_listed:
                    hosts_win = play_games(0, finalists, conference.is_hosted)
            titles.is_champion[np.where(hosts_win, hosts, visitors), run] = True
        return titles

    def unlisted_title_games(self, outcomes: Outcomes) -> pl.DataFrame:
        """Those that one run leads to, as rows for a schedule."""
        finished = FinishedSeasons(self._opponents, outcomes, self._rating_order)
        rows = [
            (*self._teams[_finalists(each, finished).ravel()], each.name, not each.is_hosted)
            for each in self.each
            if each.plays_title_game and not each.is_listed
        ]
        games = pl.DataFrame(rows, [*TEAMS, "home_conference", "neutral"], orient="row")
        return games.with_columns(away_conference="home_conference", playoff=False, title_game=True)

    def prove(self, extremes: Outcomes, is_complete: Bools) -> Proofs:
        """What conference records prove. They prove nothing if a team's games are not complete."""
        worst, best = FinishedSeasons(self._opponents, extremes).percentage.T
        loses_title_game = extremes[np.arange(len(best)), self._title_slots, 1] == LOSS
        best_record, title_game, title = np.full((3, len(best)), DOES_NOT_APPLY)
        for conference in self.each:
            teams = conference.teams
            # For each team, the rivals that must finish ahead of it.
            must_trail = (best[:, None] < worst) & is_complete[teams].all()
            best_record[teams] = only_one_left(~must_trail[np.ix_(teams, teams)].any(axis=1))
            if not conference.races:
                continue
            title_game[teams] = IMPOSSIBLE
            for race in conference.races:
                trails = must_trail[np.ix_(race, race)]
                leads_enough = trails.sum(axis=0) >= len(race) - conference.places
                title_game[race] = proof(leads_enough, trails.sum(axis=1) < conference.places)
            has_lost = loses_title_game[teams] & conference.is_listed
            title[teams] = only_one_left((title_game[teams] != IMPOSSIBLE) & ~has_lost)
            if conference.lacks_title_game:  # It may have been played, and be missing.
                title_game[teams] = title[teams] = POSSIBLE
            elif not conference.plays_title_game:
                title_game[teams] = IMPOSSIBLE
        return {"conference_best": best_record, "title_game": title_game, "conference_title": title}


def _conference(season: SeasonGames, name: str, teams: Ints, eligible: Bools) -> Conference:
    standard_name = COLLEGE.conference_named(name) or name
    declared = rules.TITLE_GAMES.get(standard_name)
    if not (declared and rules.is_playoff_era(season.year) and len(teams) >= rules.FEWEST_MEMBERS):
        return Conference(name, teams)

    # An independent may be in a title game too, as Notre Dame was in the ACC's in 2020.
    conferences = pl.col("home_conference", "away_conference")
    may_meet = _WITHIN_CONFERENCE | pl.any_horizontal(conferences.str.contains(INDEPENDENT))
    listed = season.games.filter(IS_TITLE_GAME, may_meet, pl.any_horizontal(conferences == name))
    if listed.height:
        pair = listed["home", "away"].to_numpy()[0]
        return Conference(name, np.union1d(teams, pair), [pair], places=2, is_listed=True)

    contenders = teams[eligible[teams]]
    pairing = in_force(declared, season.year)
    if pairing is rules.NO_TITLE_GAME or title_week_is_over(season):
        return Conference(name, teams, [contenders], lacks_title_game=pairing is not None)
    is_hosted = season.year >= rules.HOSTED_TITLE_GAMES.get(standard_name, np.inf)
    division = named_teams(season, pairing)[contenders]
    if division.any() and not division.all():
        return Conference(name, teams, [contenders[division], contenders[~division]], 1, is_hosted)
    return Conference(name, teams, [contenders], 2, is_hosted)


def _finalists(conference: Conference, finished: FinishedSeasons) -> Ints:
    """Of shape (finalists, runs), with the better placed first."""
    run = np.arange(finished.outcomes.shape[2])
    places = range(conference.places)
    winners = [
        rank(finished, race[None, :, None], run, _LADDER, places) for race in conference.races
    ]
    if len(winners) == 1:
        return winners[0]
    return rank(finished, np.stack(winners, axis=1), run, _LADDER, range(2))


def title_week_is_over(season: SeasonGames) -> bool:
    """Whether all the title games that will be played have been, so that the committee can meet."""
    games = pl.concat([season.games, season.playoff_games]).filter(home_division="FBS")
    has_begun = games.filter(IS_TITLE_GAME | pl.col("playoff")).height > 0
    # Army and Navy meet after the committee does.
    waiting = games.filter(~ARMY_NAVY, playoff=False, status="scheduled")
    return has_begun and waiting.is_empty()


def named_teams(season: SeasonGames, names: str) -> Bools:
    """Which of the season's teams are in a list of names, however the schedule spells them."""
    spelled = [match_team(name, season.teams) for name in names.split(", ") if name]
    return np.array([team in spelled for team in season.teams])
