"""`playfit football forecast` and `playfit football backtest`."""

from pathlib import Path
from typing import Annotated

import typer

from playfit.cli import sources
from playfit.cli.output import Format, FormatOption, note, progress_bar
from playfit.files import csv_text, write_whole


def forecast(
    schedule: sources.ScheduleOption = None,
    drives: sources.DrivesOption = None,
    nflverse: sources.NflverseOption = None,
    season: Annotated[int | None, typer.Option(help="The season of --week.")] = None,
    week: Annotated[
        int | None, typer.Option(help="The week, played or not. [default: the next unplayed]")
    ] = None,
    past_lines: sources.PastLinesOption = False,
    qb: sources.QuarterbackOption = None,
    cancelled: sources.CancelledOption = None,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write ratings for `game` and `site`.")
    ] = None,
    style: FormatOption = Format.TABLE,
) -> None:
    """Forecast a week of real games from the weeks before it."""
    from playfit import football
    from playfit.cli.forecast_tables import print_forecasts

    starters = sources.parse_quarterbacks(qb)
    league = sources.load_league(schedule, drives, nflverse, cancelled)
    finished = season is None and week is None and league.schedule.next_week() is None
    with progress_bar("Following the league") as progress:
        if save and finished:
            tracking = football.track(
                league.schedule,
                league.drives,
                past_lines=past_lines,
                quarterbacks=starters,
                progress=progress,
            )
            tracking.ratings().save(save)
            note(
                *tracking.notes, f"No games are left to forecast. Saved the last ratings to {save}."
            )
            return
        result = football.forecast(
            league.schedule,
            league.drives,
            season=season,
            week=week,
            past_lines=past_lines,
            quarterbacks=starters,
            progress=progress,
        )
    note(*result.notes, f"Forecasts for {result.week}, from the weeks before it.")
    if save:
        result.ratings.save(save)
        note(f"Saved the ratings to {save}.")
    print_forecasts(result.to_frame(), style)


def backtest(
    schedule: sources.ScheduleOption = None,
    drives: sources.DrivesOption = None,
    nflverse: sources.NflverseOption = None,
    seasons: Annotated[
        str | None,
        typer.Option(metavar="A-B", help="Seasons to grade. [default: all but the first]"),
    ] = None,
    past_lines: sources.PastLinesOption = False,
    against: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Other forecasts: game_id and home win probabilities."),
    ] = None,
    cancelled: sources.CancelledOption = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Write every game's forecast.")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE.png", help="Draw the calibration and the gaps.")
    ] = None,
    style: FormatOption = Format.TABLE,
) -> None:
    """Forecast each past week from the weeks before it, and grade the forecasts."""
    from playfit import football
    from playfit.cli.forecast_tables import print_record

    graded = sources.parse_seasons(seasons) if seasons is not None else None
    league = sources.load_league(schedule, drives, nflverse, cancelled)
    with progress_bar("Following the league") as progress:
        record = football.backtest(
            league.schedule,
            league.drives,
            seasons=graded,
            past_lines=past_lines,
            against=against or (),
            progress=progress,
        )
    note(*record.notes)
    if out:
        write_whole(out, csv_text(record.to_frame()))
        note(f"Wrote every game's forecast to {out}.")
    if plot:
        from playfit.pages.backtest import plot_backtest
        from playfit.pages.figures import save_figure

        save_figure(plot_backtest(record), plot)
        note(f"Drew the calibration in {plot}.")
    print_record(record, style)
