"""`playfit football forecast` and `playfit football backtest`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from playfit.cli import sources
from playfit.cli.output import Format, FormatOption, note, print_frame, progress_bar, say
from playfit.files import csv_text, write_whole

if TYPE_CHECKING:
    import polars as pl

    from playfit.football.forecasting.record import Backtest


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
    if style is Format.TABLE:
        print_frame(_for_people(result.to_frame()), style, {"total": ".1f", "market total": ".1f"})
    else:
        print_frame(result.to_frame(), style)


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

        plot_backtest(record, plot)
        note(f"Drew the calibration in {plot}.")
    if style is Format.TABLE:
        _print_record(record)
    else:
        print_frame(_all_figures(record), style)


def _for_people(games: "pl.DataFrame") -> "pl.DataFrame":
    import polars as pl

    from playfit.football.game.lines import spread_text

    rows = []
    for game in games.iter_rows(named=True):
        home, away, line = game["home_team"], game["away_team"], game["spread_line"]
        home_wins = game["home_win_probability"]
        away_wins = 1 - home_wins - game["tie_probability"]
        chance = max(home_wins, away_wins)
        starters = (game["away_quarterback"], game["home_quarterback"])
        rows.append(
            {
                "game": f"{away} {'vs' if game['neutral'] else 'at'} {home}",
                "favourite": home if home_wins >= away_wins else away,
                "wins": ">99%" if chance > 0.99 else f"{chance:.0%}",
                "spread": spread_text(game["spread"], home, away),
                "market": None if line is None else spread_text(line, home, away),
                "total": game["total"],
                "market total": game["total_line"],
                "quarterbacks": ", ".join(name or "?" for name in starters)
                if any(starters)
                else None,
            }
        )
    table = pl.DataFrame(rows, infer_schema_length=None)
    return table.select(column for column in table if column.count())


def _by_season(record: "Backtest") -> "pl.DataFrame":
    import polars as pl

    seasons = record.by_season().cast({"season": pl.String})
    return pl.concat(
        [seasons, record.summary().with_columns(season=pl.lit("all"))], how="diagonal_relaxed"
    )


def _all_figures(record: "Backtest") -> "pl.DataFrame":
    """Our rows by season and in all, then a row for each other forecaster."""
    import polars as pl

    ours = _by_season(record).select(pl.lit("playfit").alias("forecast"), pl.all())
    others = record.comparison().with_columns(season=pl.lit("all"))
    return pl.concat([ours, others], how="diagonal_relaxed")


def _print_record(record: "Backtest") -> None:
    import polars as pl

    grades, seasons = record.grades, _by_season(record)
    table = seasons.select("season", "games", "brier", "log_loss", "margin_mae", "total_mae")
    if grades.wins + grades.losses:
        table = table.with_columns(
            against_spread=seasons.select(
                pl.concat_str("wins", "losses", "pushes", separator="-")
            ).to_series(),
            won=_intervals(seasons.select("ats", "ats_low", "ats_high"), ".1%"),
        )
    print_frame(table, Format.TABLE, _SPECS)
    say("", grades.verdict)
    if grades.games > 2:
        say(f"Calibration slope: {grades.calibration:.2f}; 1 is ideal, and below 1 is too sure.")
    say(f"The 80% intervals held {grades.coverage:.1%} of margins.")
    others = record.comparison()
    if others.is_empty():
        return
    say("", "On the games that both forecast. A gap is ours less theirs: below 0, we did better.")
    for measure, digits in (("brier", 4), ("log_loss", 4), ("margin_mae", 2)):
        rows = others.drop_nulls(measure)
        gaps = _intervals(
            rows.select(f"{measure}_{part}" for part in ("gap", "low", "high")), f"+.{digits}f"
        )
        table = rows.select("forecast", "games", theirs=measure, ours=f"our_{measure}")
        table = table.with_columns(gaps.alias("gap (95% interval)")).rename({"forecast": measure})
        if not table.is_empty():
            say("")
            print_frame(table, Format.TABLE, dict.fromkeys(("theirs", "ours"), f".{digits}f"))


_SPECS = {"brier": ".4f", "log_loss": ".4f", "margin_mae": ".2f", "total_mae": ".2f"}


def _intervals(figures: "pl.DataFrame", spec: str) -> "pl.Series":
    import polars as pl

    from playfit.metrics import Interval

    texts = [None if None in row else format(Interval(*row), spec) for row in figures.iter_rows()]
    return pl.Series(texts, dtype=pl.String)
