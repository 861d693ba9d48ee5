"""Finding each drive's game in a schedule: by its game id, or else by its week and its teams."""

import polars as pl

from playfit.errors import InputError, counted, listing
from playfit.football.data.drives import Drives
from playfit.football.data.expressions import GAME_ID, NO_TEXT, SEASON
from playfit.football.data.findings import Notes
from playfit.football.data.leagues import is_year
from playfit.football.data.members import rows_by_team
from playfit.football.data.schedule import Schedule
from playfit.football.data.teams import TEAMS, match_keys, team_names

_PAIRING = ["week", "team", "opponent"]


def find_games(drives: Drives, schedule: Schedule) -> tuple[pl.DataFrame, Notes]:
    """A row for each drive, and notes on any seasons that were assumed.

    The columns are the `season`, `week`, `playoff` and `game_id` of the drive's game, and
    `offense_is_home`. All are null for a drive that matches no game.
    """
    keys = match_keys([*drives.categories, *team_names(schedule.frame)])
    games = schedule.frame.with_columns(pl.col(TEAMS).replace(keys)).with_columns(
        home_opponent="away_team", away_opponent="home_team", home_hosts=True, away_hosts=False
    )
    listed = rows_by_team(games, "week", "playoff", "game_id", "opponent", "hosts").with_row_index()

    # Matching is done once for each offense in each game.
    frame = drives.frame
    if "game_id" not in frame:
        frame = frame.with_columns(game_id=NO_TEXT)
    team_games = frame["season", "week", "offense", "defense", "game_id"].hash_rows()
    firsts = team_games.arg_unique()
    team, opponent = (pl.col(name).cast(pl.String).replace(keys) for name in ("offense", "defense"))
    offenses = frame[firsts].select("season", "week", "game_id", team=team, opponent=opponent)
    offenses, notes = _dated(offenses, drives, listed)

    # A match by a later way replaces one by an earlier way.
    ways = [["season", *_PAIRING], ["season", "game_id", "team"]]
    if drives.undated:
        ways.insert(0, ["game_id", "team", "opponent"])
    offenses = offenses.with_columns(index=pl.lit(None, pl.UInt32))
    for way in ways:
        offenses = offenses.update(listed.select(*way, "index").unique(way, keep="first"), way)
    games = listed.select("season", "week", "playoff", "game_id", offense_is_home="hosts")
    return games[team_games.replace_strict(team_games[firsts], offenses["index"])], notes


def placed_by(drives: Drives, schedule: Schedule) -> Drives:
    """Give drives that name their games the schedule's weeks, and in college its divisions."""
    if not (drives.unplaced or (schedule.league.divisions and "game_id" in drives.frame)):
        return drives
    games, notes = find_games(drives, schedule)
    if drives.unplaced and not games["game_id"].count():
        raise InputError(
            "The drives name only their games, and the schedule has none of them: "
            f"{listing(sorted(drives.unplaced), 4)}. Give the schedule of the same site and season."
        )
    frame = drives.frame if "playoff" in drives.frame else drives.frame.with_columns(playoff=False)
    frame = frame.update(games["season", "week", "playoff"])
    lost = sorted(drives.unplaced.intersection(frame["game_id"].filter(games["game_id"].is_null())))
    if lost:
        frame = frame.remove(GAME_ID.is_in(lost))
        count = counted(len(lost), "game")
        notes += (f"Left out the drives of {count} that the schedule lacks: {listing(lost, 4)}.",)

    key = ["season", "team"]
    teams = frame.unpivot(["offense", "defense"], index="season", value_name="team")[key].unique()
    members = (
        teams.cast({"team": pl.String})
        .join(drives.members, key, "left")
        .update(schedule.members.drop_nulls("division"), on=key)
        .with_columns(pl.col("top").fill_null(True))
        .sort(key)
    )
    undated = drives.undated.intersection(members["season"])
    return Drives(frame, members, undated, drives.notes + notes, drives.league)


def _dated(
    offenses: pl.DataFrame, drives: Drives, listed: pl.DataFrame
) -> tuple[pl.DataFrame, Notes]:
    """Where either table had no season column, tell the season by who played whom and when."""
    scheduled = set(listed["season"].unique())
    unsure = set(drives.undated)
    if not is_year(max(scheduled)):
        unsure |= set(drives.seasons) - scheduled
    found = {
        season: _season_of(offenses.filter(season=season), listed) for season in sorted(unsure)
    }
    years = {season: year for season, year in found.items() if year != season}
    offenses = offenses.with_columns(SEASON.replace(years))
    if years and offenses["season", *_PAIRING].is_duplicated().any():
        raise InputError(
            "The drives with no season column belong to a season of which another file has some of "
            "the same games. Give each game in one file only."
        )
    return offenses, tuple(
        f"Took the drives' season {season} to be the schedule's {year}, by their games."
        for season, year in years.items()
    )


def _season_of(offenses: pl.DataFrame, listed: pl.DataFrame) -> int:
    """The scheduled season that has most of these games, or else the drives' own number."""
    number: int = offenses["season"][0]
    # Either table may hold only part of the season. A few games are shared by chance.
    is_shared = listed[_PAIRING].hash_rows().is_in(offenses[_PAIRING].hash_rows().implode())
    fits = 2 * pl.sum("shared") > pl.len().clip(upper_bound=len(offenses))
    fitting: set[int] = set(
        listed.with_columns(shared=is_shared).filter(fits.over("season"))["season"]
    )
    if len(fitting) == 1:
        return fitting.pop()
    may_be_confused = fitting or (number in listed["season"] and not offenses["game_id"].count())
    if may_be_confused and number not in fitting:
        seasons = "several seasons" if fitting else "no season"
        raise InputError(
            f"The drives taken for season {number} fit {seasons} of the schedule. Give both tables "
            "a season column, or leave those drives out."
        )
    return number
