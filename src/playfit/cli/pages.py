"""The commands that write a page: `football site` and `football report`."""

from dataclasses import asdict
from typing import Annotated

from playfit import football
from playfit.cli.command import Option
from playfit.cli.forecast import ForecasterOptions, ThroughWeekOption, WeekOption
from playfit.cli.game import HomeEdgeOption, PlayedAsOption, RatingsOption, RawOption
from playfit.cli.league_options import LeagueOptions, ShownOptions
from playfit.cli.options import PageOption, SeasonOption, SeedOption
from playfit.cli.output import note, progress_bar
from playfit.cli.season import RankingsOption, RunsOption

TitleOption = Annotated[str | None, Option(help="The page's heading.")]


def site(
    ratings: RatingsOption,
    out: PageOption,
    title: TitleOption = None,
    home_edge: HomeEdgeOption = None,
    raw: RawOption = False,
    league: PlayedAsOption = None,
    division: Annotated[
        str | None, Option(metavar="all", help="List every team, not just the top division.")
    ] = None,
    seed: SeedOption = 0,
) -> None:
    """Write one offline page on which to pick any two teams and play them."""
    from playfit.pages.site import write_site

    teams = football.load_ratings(ratings)
    notes = write_site(
        teams,
        out,
        title=title,
        home_edge=home_edge,
        raw=raw,
        league=league,
        division=division,
        seed=seed,
    )
    note(*notes, f"Wrote {out}.")


def report(
    out: PageOption,
    league: LeagueOptions,
    forecaster: ForecasterOptions,
    shown: ShownOptions,
    season: SeasonOption = None,
    week: WeekOption = None,
    through_week: ThroughWeekOption = None,
    rankings: RankingsOption = None,
    runs: RunsOption = 20_000,
    title: TitleOption = None,
    seed: SeedOption = 0,
) -> None:
    """Write the week's page: forecasts, playoff odds, ratings and the model's record."""
    from playfit.football.forecasting.inputs import ForecastOptions
    from playfit.football.seeding.replay import schedule_as_of
    from playfit.pages.html import check_page_name
    from playfit.pages.report import HISTORY_SEASONS, write_report

    check_page_name(out)
    schedule, drives = league.load(season or "latest")
    schedule = schedule_as_of(schedule, season, week=week, through_week=through_week)
    options = ForecastOptions(**forecaster.keywords())
    history_since = schedule.seasons[-1] - HISTORY_SEASONS + 1
    with progress_bar("Rating teams") as progress:
        tracking = football.Tracking(schedule, drives, options, progress, history_since)
    with progress_bar("Simulating the season") as progress:
        notes = write_report(
            schedule,
            tracking,
            out,
            title=title,
            rankings=rankings,
            runs=runs,
            seed=seed,
            progress=progress,
            **asdict(shown),
        )
    if schedule.next_week() is None:
        notes += ("No games are left to forecast. --week W replays the eve of an earlier week.",)
    note(*notes, f"Wrote {out}.")
