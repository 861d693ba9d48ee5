"""`playfit football forecast`, `rank` and `backtest`."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from playfit import football
from playfit.cli.command import Files, Option, Texts
from playfit.cli.league_options import LeagueOptions, ShownOptions, parse_seasons
from playfit.cli.options import FormatOption, SaveOption, SeasonOption, parse_pairs, parse_span
from playfit.cli.output import Format, note, progress_bar
from playfit.io.writing import csv_text, write_whole

PastLinesOption = Annotated[bool, Option(help="Also learn from earlier weeks' closing lines.")]
WeekOption = Annotated[
    int | None,
    Option(metavar="W", help="Replay the eve of week W, with its lines and starters."),
]
ThroughWeekOption = Annotated[
    int | None, Option(metavar="W", help="Replay the end of week W, seeing nothing later.")
]


@dataclass(frozen=True)
class ForecasterOptions:
    """What the forecaster is told, beyond results."""

    past_lines: PastLinesOption = False
    market: Annotated[
        bool,
        Option(help="Learn from past lines, and forecast coming games at their lines."),
    ] = False
    adjust: Annotated[
        Texts,
        Option(
            metavar="TEAM=POINTS[:WEEKS]",
            help="Add points to a team's margins, from now on or for so many weeks. Repeatable.",
        ),
    ] = ()
    qb: Annotated[
        Texts,
        Option(
            metavar="TEAM=NAME[:WEEKS]",
            help="A team's starting quarterback, from now on or for so many weeks. Repeatable.",
        ),
    ] = ()

    def keywords(self) -> dict[str, Any]:
        """As `football.track` takes them."""
        return {
            "past_lines": self.past_lines,
            "market": self.market,
            "adjust": parse_pairs(self.adjust, "--adjust", "KC=-2 or KC=-2:4"),
            "quarterbacks": parse_pairs(self.qb, "--qb", 'KC="Patrick Mahomes" or KC=Wentz:4'),
        }


def forecast(
    league: LeagueOptions,
    forecaster: ForecasterOptions,
    shown: ShownOptions,
    season: SeasonOption = None,
    week: Annotated[
        str | None,
        Option(
            metavar="W|A-B",
            help="A week, or several such as 5-9. A past week is replayed without its results.  "
            "[default: the next to be played]",
        ),
    ] = None,
    save: SaveOption = None,
    style: FormatOption = Format.TABLE,
) -> None:
    """Forecast real games from the weeks before them: win chances, spreads and totals."""
    from playfit.cli.forecast_tables import print_forecasts
    from playfit.football.seeding.replay import schedule_as_of

    weeks = None if week is None else parse_span(week, "weeks", "5-9")
    schedule, drives = league.load(season or "latest")
    # A finished schedule has nothing to forecast, but its ratings can still be saved.
    is_default_week = season is None and week is None
    with progress_bar("Following the league") as progress:
        options: dict[str, Any] = forecaster.keywords() | {"progress": progress}
        if save and is_default_week and schedule_as_of(schedule).next_week() is None:
            tracking = football.track(schedule, drives, **options)
            tracking.ratings().save(save)
            note(*tracking.notes, f"No games are listed to forecast. Saved the ratings to {save}.")
            return
        options |= asdict(shown)
        result = football.forecast(schedule, drives, season=season, week=weeks, **options)
    note(*result.notes, f"Forecasts for {result.period}.")
    if save:
        result.ratings.save(save)
        note(f"Saved the ratings to {save}.")
    print_forecasts(result.to_frame(), style)


def rank(
    league: LeagueOptions,
    forecaster: ForecasterOptions,
    shown: ShownOptions,
    season: SeasonOption = None,
    week: WeekOption = None,
    through_week: ThroughWeekOption = None,
    style: FormatOption = Format.TABLE,
) -> None:
    """Rank teams by the forecaster's power ratings."""
    from playfit.cli.forecast_tables import print_ranking

    schedule, drives = league.load(season or "latest")
    with progress_bar("Following the league") as progress:
        ranking = football.rank(
            schedule,
            drives,
            season=season,
            week=week,
            through_week=through_week,
            **forecaster.keywords(),
            **asdict(shown),
            progress=progress,
        )
    note(*ranking.notes, f"Ratings {ranking.moment}, in points a game against an average team.")
    print_ranking(ranking.to_frame(), style)


def backtest(
    league: LeagueOptions,
    shown: ShownOptions,
    past_lines: PastLinesOption = False,
    seasons: Annotated[
        str | None,
        Option(metavar="A-B", help="The seasons to grade.  [default: all but the first]"),
    ] = None,
    against: Annotated[
        Files,
        Option(
            metavar="FILE",
            help="Also grade the forecasts in this file, which has game_id and a column of home "
            "win probabilities for each forecaster. Repeatable.",
        ),
    ] = (),
    out: Annotated[
        Path | None, Option(metavar="FILE.csv", help="Write every game's forecast.")
    ] = None,
    plot: Annotated[
        Path | None,
        Option(
            metavar="FILE.png",
            help="Draw how often the chances came true, and how other forecasts compare.",
        ),
    ] = None,
    by: Annotated[
        Literal["season", "week"],
        Option(help="Give the grades a row for each season, or for each week."),
    ] = "season",
    style: FormatOption = Format.TABLE,
) -> None:
    """Forecast each past week from the weeks before it, and grade the forecasts."""
    from playfit.cli.forecast_tables import print_record

    graded = parse_seasons(seasons) if seasons is not None else None
    schedule, drives = league.load(graded)
    with progress_bar("Following the league") as progress:
        record = football.backtest(
            schedule,
            drives,
            seasons=graded,
            past_lines=past_lines,
            against=against,
            **asdict(shown),
            progress=progress,
        )
    note(*record.notes)
    if out:
        write_whole(out, csv_text(record.to_frame()))
        note(f"Wrote every game's forecast to {out}.")
    if plot:
        from playfit.pages.figures import save_figure
        from playfit.pages.football_plots import plot_backtest

        save_figure(plot_backtest(record), plot)
        note(f"Drew the calibration in {plot}.")
    print_record(record, by, style)
