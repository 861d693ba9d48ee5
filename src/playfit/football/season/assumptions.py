"""What a season's simulation assumed, for the user to see."""

from collections.abc import Collection, Iterator

from playfit.errors import counted, listing
from playfit.football.data.calendar import nfl_last_week
from playfit.football.forecasting.outlook import Outlook
from playfit.football.season.league import FIRST_NFL_SEASON, League


def assumptions(
    league: League, outlook: Outlook, contenders: Collection[str], *, playoffs_kept: bool
) -> Iterator[str]:
    yield from outlook.notes
    playing = league.teams if league.open.any() else contenders
    starters = [f"{team} {name}" for team, name in outlook.quarterbacks.items() if team in playing]
    if len(playing) > 1 and starters:
        yield f"Quarterbacks assumed (--qb sets another): {listing(starters, 40)}."
    if not league.seeds:
        yield (
            f"Divisions are known only for the NFL's 32 teams from {FIRST_NFL_SEASON}, "
            "so this league gets win totals alone."
        )
        return
    if league.playoff_games.height and not playoffs_kept:
        yield (
            f"Left out {counted(league.playoff_games.height, 'listed playoff game')}: "
            "the regular season's results do not lead to them."
        )
    games = (league.opponents >= 0).sum(axis=1)
    if games.min() < nfl_last_week(league.season) - 2:
        yield (
            f"The schedule gives {league.teams[games.argmin()]} only "
            f"{counted(games.min(), 'game')}. List games to come as rows with blank scores."
        )
