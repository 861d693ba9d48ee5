"""`playfit football report`."""

from typing import Annotated

import typer

from playfit import InputError, football
from playfit.cli.game import OutOption, TitleOption
from playfit.cli.output import SeedOption, note, progress_bar
from playfit.cli.sources import (
    CancelledOption,
    DrivesOption,
    NflverseOption,
    PastLinesOption,
    QuarterbackOption,
    RunsOption,
    ScheduleOption,
    ThroughWeekOption,
    load_league,
    parse_quarterbacks,
)
from playfit.errors import check_range


def report(
    out: OutOption,
    schedule: ScheduleOption = None,
    drives: DrivesOption = None,
    nflverse: NflverseOption = None,
    season: Annotated[
        int | None, typer.Option(help="The season to report on.  [default: the latest]")
    ] = None,
    week: Annotated[
        int | None,
        typer.Option(metavar="W", help="Replay the eve of week W, with its lines and starters."),
    ] = None,
    through_week: ThroughWeekOption = None,
    runs: RunsOption = 20_000,
    cancelled: CancelledOption = None,
    past_lines: PastLinesOption = False,
    qb: QuarterbackOption = None,
    title: TitleOption = None,
    seed: SeedOption = 0,
) -> None:
    """Write the week's page: forecasts, playoff odds, ratings and the model's record."""
    from playfit.football.data.calendar import MAX_WEEK
    from playfit.pages.html import check_page_name
    from playfit.pages.report import write_report

    check_page_name(out)
    if week is not None and through_week is not None:
        raise InputError("Give --week or --through-week, not both.")
    check_range("The week", week or through_week or 0, 0, MAX_WEEK)
    league = load_league(schedule, drives, nflverse, cancelled)
    games = league.schedule
    season = games.seasons[-1] if season is None else season
    if week is None:
        games = games.through(season, MAX_WEEK if through_week is None else through_week)
    elif week in games.games(season)["week"]:
        games = games.before(season, week)
    else:
        raise InputError(f"Season {season} has no games in week {week}.")

    with progress_bar("Rating teams") as progress:
        starters = parse_quarterbacks(qb)
        tracking = football.track(
            games, league.drives, past_lines=past_lines, quarterbacks=starters, progress=progress
        )
    with progress_bar("Simulating the season") as progress:
        notes = write_report(
            games, tracking, out, title=title, runs=runs, seed=seed, progress=progress
        )
    if games.next_week() is None:
        notes += ("No games are left to forecast. --week W replays the eve of an earlier week.",)
    note(*notes, f"Wrote {out}")
