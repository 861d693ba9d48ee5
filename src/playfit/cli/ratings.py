"""`playfit football fit` and `playfit football train`."""

from dataclasses import asdict, dataclass, replace
from decimal import Decimal
from typing import Annotated

from playfit import InputError, football
from playfit.cli.command import Files, Option
from playfit.cli.league_options import DriveOptions, ShownOptions
from playfit.cli.options import FormatOption, PlotOption, SaveOption, SeasonOption, parse_span
from playfit.cli.output import Format, note, print_frame, print_lines, progress_bar
from playfit.errors import check_range, counted
from playfit.football.ratings.options import MAX_PENALTIES, NONZERO, TOLERANCE, Solver


@dataclass(frozen=True)
class SolverOptions:
    """How each fit is found, and how its parameters are counted."""

    solver: Annotated[
        Solver,
        Option(
            help="The exact solver finds the best fit directly. The ternary one is for teaching."
        ),
    ] = "exact"
    tolerance: Annotated[
        float,
        Option(help="The ternary solver stops when no parameter moved this far in a pass."),
    ] = TOLERANCE
    threshold: Annotated[
        float,
        Option(help="A parameter counts as non-zero from this size."),
    ] = NONZERO


def fit(
    source: DriveOptions,
    solving: SolverOptions,
    shown: ShownOptions,
    penalty: Annotated[
        float | None,
        Option(help="How hard to pull ratings toward 0. Try 0.01.  [default: 0]"),
    ] = None,
    num_nonzero: Annotated[
        int | None,
        Option(metavar="K", help="Choose the penalty that leaves K parameters non-zero."),
    ] = None,
    tune_on: Annotated[
        Files,
        Option(metavar="FILE", help="Keep as many ratings as `train` finds best on these drives."),
    ] = (),
    season: SeasonOption = None,
    weeks: Annotated[str | None, Option(metavar="A-B", help="Use only these weeks.")] = None,
    last_weeks: Annotated[
        int | None, Option(metavar="N", help="Use only the last N weeks.")
    ] = None,
    save: SaveOption = None,
    plot: PlotOption = None,
    style: FormatOption = Format.TABLE,
) -> None:
    """Rate each team's offense and defense from drives."""
    ways_to_choose = [penalty is not None, num_nonzero is not None, bool(tune_on)]
    if sum(ways_to_choose) > 1:
        raise InputError("Give only one of --penalty, --num-nonzero and --tune-on.")
    if None not in (weeks, last_weeks):
        raise InputError("Give --weeks or --last-weeks, not both.")
    drives = source.load()
    if season is None and len(drives.seasons) > 1:
        note(f"Using the latest season, {drives.seasons[-1]}; --season picks another.")
    drives = drives.season(season)
    if weeks is not None:
        span = parse_span(weeks, "weeks", "1-6")
        drives = drives.weeks(span[0], span[-1])
    if last_weeks is not None:
        drives = drives.last_weeks(last_weeks)
    size = 1 + 2 * len(drives.teams)
    if tune_on:
        tuning = replace(source, files=tune_on, nflverse=None, cfbd=None).load()
        with progress_bar("Tuning") as progress:
            sweep = football.train(tuning, progress=progress, **asdict(solving))
        _note_findings(sweep)
        num_nonzero = min(sweep.conclusion.count, size)

    ratings = football.fit(drives, penalty, num_nonzero=num_nonzero, **asdict(solving))
    table = ratings.to_frame(**asdict(shown))
    if save:
        ratings.save(save)
    if plot:
        from playfit.pages.figures import save_figure
        from playfit.pages.football_plots import plot_ratings

        save_figure(plot_ratings(ratings, **asdict(shown)), plot)
    specs = dict.fromkeys(["offense", "defense", "net"], "+z.3f")
    print_frame(table.drop("constant") if style is Format.TABLE else table, style, specs)
    note(*ratings.notes)
    if len(table) < len(ratings.teams):
        note(f"{len(table):,} of {len(ratings.teams):,} teams are shown. --division all shows all.")
    note(
        f"These are points a drive, from {ratings.description}. Higher is better for both.",
        f"At a penalty of {ratings.penalty:.4g}, the constant is {ratings.constant:+z.3f}, and "
        f"{ratings.count_nonzero(solving.threshold)} of {size} parameters are non-zero. "
        f"The mean squared error is {ratings.loss(drives):.4f} (in-sample).",
        *(f"Wrote {path}" for path in (save, plot) if path),
    )


def train(
    source: DriveOptions,
    solving: SolverOptions,
    window: Annotated[int, Option(help="The number of weeks in each fit.")] = 6,
    penalties: Annotated[
        str,
        Option(help="The penalties to try, as FROM:TO:STEP or as a list such as 0.02,0.01,0."),
    ] = "0.05:0:0.001",
    through_week: Annotated[
        int | None,
        Option(help="The last week to test.  [default: by the league's calendar]"),
    ] = None,
    plot: PlotOption = None,
    style: Annotated[
        Format | None,
        Option("--format", help="Print every column, not just the count and the error."),
    ] = None,
) -> None:
    """Find how many ratings are worth keeping, by testing each fit on the week after.

    For each fit, it prints the number of non-zero parameters, and how far the fit's error is above
    the best of its week.
    """
    grid = _parse_penalties(penalties)
    drives = source.load()
    with progress_bar("Training") as progress:
        sweep = football.train(
            drives,
            window=window,
            penalties=grid,
            through_week=through_week,
            progress=progress,
            **asdict(solving),
        )
    if plot:
        from playfit.pages.figures import save_figure
        from playfit.pages.football_plots import plot_sweep

        save_figure(plot_sweep(sweep), plot)
    table = sweep.to_frame()
    if style is None:
        results = table["nonzero", "normalized_error"].rows()
        print_lines(*(f"{count:2d} {error:g}" for count, error in results))
    else:
        print_frame(table, style, {"penalty": "g", "error": ".4f", "normalized_error": ".4f"})
    _note_findings(sweep)
    if plot:
        note(f"Wrote {plot}")


def _note_findings(sweep: "football.Sweep") -> None:
    found = sweep.conclusion
    periods = len(sweep.test_weeks)
    gain = found.gain if periods > 1 else found.gain.value  # one week gives no interval
    note(
        *sweep.notes,
        f"The best penalty over {counted(periods, 'test week')} is {found.penalty:.3g}, "
        f"with about {found.count} non-zero parameters (the best count).",
        "Penalties of {:.3g} to {:.3g} are nearly as good, with {} to {} non-zero.".format(
            *found.near_penalties, *found.near_counts
        ),
        f"On the weeks that chose it, it saves {gain:.1%} of the squared error.",
    )


def _parse_penalties(text: str) -> list[float]:
    try:
        if ":" not in text:
            return [float(part) for part in text.split(",")]
        start, stop, step = map(Decimal, text.split(":"))
        step = step.copy_sign(stop - start)
        count = int((stop - start) / step) + 1
    except (ValueError, ArithmeticError) as error:
        raise InputError(
            f"--penalties should look like 0.05:0:0.001 or 0.02,0.01,0, not {text!r}."
        ) from error
    check_range("The number of penalties", count, 1, MAX_PENALTIES)
    return [float(start + index * step) for index in range(count)]
