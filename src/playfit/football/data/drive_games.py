"""Finding each drive's game in a schedule: by its game id, or else by its week and its teams."""

import polars as pl

from playfit.errors import InputError, counted, listing
from playfit.football.data.drives import Drives
from playfit.football.data.leagues import is_year
from playfit.football.data.members import rows_by_team
from playfit.football.data.schedule import Schedule
from playfit.football.data.teams import match_keys, team_names

_PAIRING = ["week", "team", "opponent"]


def find_games(drives: Drives, schedule: Schedule) -> tuple[pl.DataFrame, tuple[str, ...]]:
    """A row for each drive, and notes on any seasons that were assumed.

    The columns are the `season`, `week`, `playoff` and `game_id` of the drive's game, and
    `offense_is_home`. All are null for a drive that matches no game.
    """
    keys = match_keys([*drives.categories, *team_names(schedule.frame)])
    games = schedule.frame.with_columns(
        home_opponent="away_team", away_opponent="home_team", home_hosts=True, away_hosts=False
    )
    listed = rows_by_team(games, "week", "playoff", "game_id", "opponent", "hosts")
    listed = listed.with_columns(pl.col("team", "opponent").replace(keys)).with_row_index("listed")

    # Matching is done once for each offense in each game.
    frame = drives.frame
    if "game_id" not in frame:
        frame = frame.with_columns(game_id=pl.lit(None, pl.String))
    team_games = frame["season", "week", "offense", "defense", "game_id"].hash_rows()
    offenses = frame.with_columns(team_game=team_games)[team_games.arg_unique()]
    team, opponent = (pl.col(name).cast(pl.String).replace(keys) for name in ("offense", "defense"))
    dated, notes = _dated(offenses.with_columns(team=team, opponent=opponent), drives, listed)

    def look_up(*columns: str) -> pl.Series:
        candidates = listed.unique(columns, keep="first").select(*columns, "listed")
        return dated.join(candidates, columns, "left", maintain_order="left")["listed"]

    match = pl.coalesce(
        look_up("season", "game_id", "team"),
        look_up("season", *_PAIRING),
        pl.when(dated["season"].is_in(drives.undated)).then(look_up("game_id", "team", "opponent")),
    )
    rows = team_games.replace_strict(offenses["team_game"], pl.select(match).to_series())
    found = listed.select("season", "week", "playoff", "game_id", offense_is_home="hosts")
    return found[rows], notes


def placed_by(drives: Drives, schedule: Schedule) -> Drives:
    """Give drives that name their games the schedule's weeks, and in college its divisions."""
    if not (drives.unplaced or (schedule.league.divisions and "game_id" in drives.frame)):
        return drives
    games, notes = find_games(drives, schedule)
    frame = drives.frame if "playoff" in drives.frame else drives.frame.with_columns(playoff=False)
    frame = frame.update(games.select("season", "week", "playoff"))
    is_lost = games["game_id"].is_null() & frame["game_id"].is_in(drives.unplaced).fill_null(False)
    lost = sorted(set(frame["game_id"].filter(is_lost)))
    if lost:
        if not games["game_id"].count():
            raise InputError(
                "The drives name only their games, and the schedule has none of them: "
                f"{listing(lost, 4)}. Give the schedule of the same site and season."
            )
        frame = frame.remove(is_lost)
        count = counted(len(lost), "game")
        notes += (f"Left out the drives of {count} that the schedule lacks: {listing(lost, 4)}.",)

    teams = frame.unpivot(["offense", "defense"], index="season").unique(["season", "value"])
    key = ["season", "team"]
    members = (
        teams.select("season", team=pl.col("value").cast(pl.String))
        .join(drives.members, key, "left")
        .update(schedule.members.drop_nulls("division"), on=key)
        .with_columns(pl.col("top").fill_null(True))
        .sort(key)
    )
    undated = drives.undated.intersection(members["season"])
    return Drives(frame, members, undated, drives.notes + notes, drives.league)


def _dated(
    offenses: pl.DataFrame, drives: Drives, listed: pl.DataFrame
) -> tuple[pl.DataFrame, tuple[str, ...]]:
    """Where either table had no season column, tell the season by who played whom and when."""
    scheduled = set(listed["season"].unique())
    unsure = set(drives.undated)
    if not is_year(max(scheduled)):
        unsure |= set(drives.seasons) - scheduled
    years = {}
    for season in sorted(unsure):
        year = _season_of(offenses.filter(season=season), season, listed)
        if year != season:
            years[season] = year
    if not years:
        return offenses, ()
    offenses = offenses.with_columns(pl.col("season").replace(years))
    games = offenses.select("season", *_PAIRING)
    repeated = games.filter(games.is_duplicated())
    if not repeated.is_empty():
        raise InputError(
            f"The drives with no season column are of {repeated['season'][0]}, by their games, and "
            "another file has some of the same games. Give each game in one file only."
        )
    return offenses, tuple(
        f"Took the drives' season {season} to be the schedule's {year}, by their games."
        for season, year in years.items()
    )


def _season_of(offenses: pl.DataFrame, number: int, listed: pl.DataFrame) -> int:
    """The scheduled season that has most of these games, or else the drives' own `number`."""
    shared = listed.join(offenses.select(_PAIRING), _PAIRING).group_by("season").len()
    fitting: list[int] = sorted(shared.filter(2 * pl.col("len") > len(offenses))["season"])
    if number in fitting:
        return number
    if len(fitting) > 1:
        raise InputError(
            f"The drives of season {number} fit seasons {listing(fitting)} of the schedule "
            "alike. Give both tables a season column."
        )
    if fitting:
        return fitting[0]
    # The schedule may list only part of that season. But a few games are shared by chance.
    found = shared.filter(season=number)["len"].sum()
    is_chance = 0 < 2 * found <= (listed["season"] == number).sum()
    if is_chance and not offenses["game_id"].count():
        raise InputError(
            f"The drives taken for season {number} fit no season of the schedule. "
            "Give both tables a season column, or leave those drives out."
        )
    return number
