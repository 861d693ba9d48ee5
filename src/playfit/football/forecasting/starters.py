"""The one line-up: who is expected to start at quarterback for each team in each week.

The starter is the first of these that there is:

1. the one whom the user chose for that week;
2. the one whom the schedule lists;
3. the one whom the team's `DepthChart` assumes, which is nearly always its latest starter.

A game is forecast with the starter who was expected. It is learned from with the one whom its
play-by-play shows, where that is someone else.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from itertools import groupby
from operator import attrgetter

import numpy as np
import polars as pl

from playfit.errors import InputError, argument, counted, listing
from playfit.football.data.schedule import Week
from playfit.football.forecasting.depth_chart import DepthChart
from playfit.football.forecasting.overrides import Override
from playfit.football.forecasting.quarterbacks import Quarterback, Register

MAX_QUARTERBACKS = 2_000

STARTER, ALTERNATE = range(2)
"""A row's two candidates. The alternate is a displaced starter who may be back for a coming game,
or the one who really started a played game."""

_MOST_NAMED = 6  # in the note on assumed starters


@dataclass(slots=True)
class _TeamWeek:
    """A row of `Inputs.team_weeks`. `number` is the team's.

    The schedule gives the `qb_` fields, and the play-by-play the `seen_` ones.
    """

    row: int
    season: int
    week: int
    number: int
    qb_name: str | None
    qb_id: str | None
    seen_name: str | None
    seen_id: str | None
    played: bool | None
    playoff: bool


class Lineup:
    """The quarterbacks in each row of `Inputs.team_weeks`, found by a walk through the weeks.

    Attributes:
        players: For each row, the numbers of its starter and of its alternate.
        effects: For each of those, the size of each of `QUARTERBACK_EFFECTS`.
        return_chance: The chance that the alternate starts a coming game.
        replaced: Whether the alternate started a played game.
        overruled: Whether the user's choices replaced a starter whom the schedule lists.
        frame: The expected `quarterback`'s name, which is null for a placeholder. He is `assumed`
            if neither the schedule nor the user named him, and also `doubtful` if he is a backup
            or was not the team's last to be named.
        player_count: The number of quarterbacks, placeholders included.
        notes: What was made of misspelt names, the user's choices and the play-by-play.
    """

    def __init__(
        self, team_weeks: pl.DataFrame, team_count: int, choices: Mapping[int, Override[str]]
    ) -> None:
        self._register = Register(team_count)
        players = self._register.players
        self._charts = list(map(DepthChart, players))
        self._choices = choices
        self._chosen: dict[int, Quarterback] = {}
        self.notes = self._register.notes
        rows = len(team_weeks)
        self.return_chance = np.zeros(rows)
        self.replaced, self.overruled, self._assumed, self._doubtful = np.zeros((4, rows), bool)
        self._candidates = np.zeros((rows, 2, 3))  # each as `DepthChart.describe` gives him
        # A team for which no one is ever named keeps its placeholder, who has the team's number.
        self._candidates[:, STARTER, 0] = team_weeks["number"]

        for season, season_rows in groupby(self._rows_to_walk(team_weeks), attrgetter("season")):
            self._register.open_season(season)
            for chart in self._charts:
                chart.open_season()
            known = len(players)
            for _, week in groupby(season_rows, attrgetter("week")):
                self._add_week(list(week))
                if len(players) - known > MAX_QUARTERBACKS:
                    raise InputError(
                        f"More than the limit of {MAX_QUARTERBACKS:,} quarterbacks are new in "
                        f"{season}. Check that their columns name players, not games."
                    )

        corrections = (self.replaced & ~self._assumed).sum()
        if corrections:
            self.notes.append(
                f"The play-by-play shows another starter than the schedule's for "
                f"{counted(corrections, 'team-game')}, and was believed once each was over."
            )
        self.players = self._candidates[:, :, 0].astype(int)
        self.effects = self._candidates[:, :, 1:]
        self.player_count = len(players)
        names = pl.Series("quarterback", [player.name or None for player in players], pl.String)
        starters = names.gather(self.players[:, STARTER])
        self.frame = starters.to_frame().with_columns(
            assumed=self._assumed, doubtful=self._doubtful
        )

    def _rows_to_walk(self, team_weeks: pl.DataFrame) -> Iterator[_TeamWeek]:
        """In order of time, the rows of the teams that ever have a starter named."""
        is_named = pl.coalesce("qb_name", "qb_id", "seen_name", "seen_id").is_not_null()
        is_chosen_for = pl.col("number").is_in(list(self._choices))
        rows = team_weeks.filter(is_named.any().over("number") | is_chosen_for)
        rows = rows.sort("season", "week", pl.col("played").is_not_null(), maintain_order=True)
        return map(_TeamWeek, *(rows[each.name].to_list() for each in fields(_TeamWeek)))

    def _add_week(self, week: list[_TeamWeek]) -> None:
        """Settle who is expected in all of the week's games, and only then see who played."""
        identify = self._register.identify
        names = {each.number: each.qb_name for each in week}
        # All are placed first, so that no one listed for one team is assumed for his old one.
        listed = [identify(each.qb_name, each.qb_id, each.number, names) for each in week]
        expected = list(map(self._expect, week, listed))
        for each, starter in zip(week, expected, strict=True):
            if each.played:
                chart = self._charts[each.number]
                seen = identify(each.seen_name, each.seen_id, each.number, names) or starter
                if seen is not starter:
                    self._candidates[each.row, ALTERNATE] = chart.describe(seen)
                    self.replaced[each.row] = True
                chart.record(seen, each.playoff)

    def _expect(self, team_week: _TeamWeek, listed: Quarterback | None) -> Quarterback:
        """Settle a row's starter. One whose `played` is null only asks who would have started."""
        chart = self._charts[team_week.number]
        player = listed or chart.likeliest(team_week.playoff)
        self._assumed[team_week.row] = listed is None
        if team_week.played is False:
            player = self._coming_starter(team_week, player)
        self._candidates[team_week.row, STARTER] = chart.describe(player)
        return player

    def _coming_starter(self, team_week: _TeamWeek, player: Quarterback) -> Quarterback:
        """The starter of an unplayed game, who is `player` unless the user's choices say not."""
        if not self._chosen:
            self._find_chosen()
        row = team_week.row
        team = team_week.number
        chart = self._charts[team]
        week = Week(team_week.season, team_week.week)
        in_force = {
            other: chosen
            for other, chosen in self._chosen.items()
            if week <= self._choices[other].last
        }
        # The chart follows who would start but for the user's choices, which may run out.
        is_listed = not self._assumed[row]
        displaced = chart.displaced_by(player)
        return_chance = chart.return_chance
        chart.expect(player, team_week.playoff, is_listed=is_listed)
        taken = in_force.values()
        if team in in_force:
            starter = in_force[team]
        elif player in taken:
            starter = chart.usual(without=taken)
        elif is_listed:
            return player
        elif player is self._chosen.get(team):  # a backup, whose weeks have run out
            starter = chart.regular_starter(player)
        else:
            starter = player
            if displaced and displaced not in taken:
                self._candidates[row, ALTERNATE] = chart.describe(displaced)
                self.return_chance[row] = return_chance
        self.overruled[row] = is_listed and starter is not player
        self._assumed[row] = team not in in_force
        self._doubtful[row] = team not in in_force and chart.is_doubtful(starter)
        return starter

    def _find_chosen(self) -> None:
        """Look up the players whom the user named, once every earlier starter has been met."""
        teams_of: dict[Quarterback, str] = {}
        for team, choice in self._choices.items():
            typed = choice.value
            known = self._register.look_up(typed, team)
            player = known or self._register.add(typed, team)
            first_team = teams_of.setdefault(player, choice.team)
            if first_team != choice.team:
                raise InputError(
                    f"{player.name} cannot start for both {first_team} and {choice.team}. Keep one."
                )
            self._chosen[team] = player
            who = player.name if player.name == typed else f"{typed!r}, taken to be {player.name},"
            self.notes.append(f"{who} starts for {choice.team} {choice.period}.")
            if not self._charts[team].has_named_starter:
                self.notes.append(
                    f"None of {choice.team}'s earlier starters is named, so there is no one to "
                    f"compare {player.name} with; {argument('adjust')} moves a team by points."
                )
            elif known is None:
                self.notes.append(f"{player.name} has no earlier start, so counts as a newcomer.")


def note_on_assumed(starters: pl.DataFrame) -> tuple[str, ...]:
    """How many teams' starters are assumed, and which to check.

    `starters` has the columns of `Lineup.frame`, and each `team`.
    """
    # A null name that is not doubtful belongs to a team whose starters are never named.
    starters = starters.filter("assumed", pl.col("quarterback").is_not_null() | pl.col("doubtful"))
    if starters.is_empty():
        return ()
    teams = counted(starters["team"].n_unique(), "team")
    note = (
        f"Assumed the starting quarterbacks of {teams} ({argument('quarterbacks')} sets another)."
    )
    to_check = starters.filter("doubtful")["team", "quarterback"].rows()
    names = sorted({f"{team} {name or '(a newcomer)'}" for team, name in to_check})
    if names:
        note += f" Check first: {listing(names, _MOST_NAMED)}."
    return (note,)
