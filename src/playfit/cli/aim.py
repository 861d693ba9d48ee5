"""`playfit aim predict`, `compare` and `playground`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from playfit import InputError
from playfit.cli.aim_log import (
    LOG_HELP,
    Columns,
    Controls,
    Direction,
    Inputs,
    Kernel,
    Log,
    MaxSd,
    Scale,
    TableName,
    Target,
    load_logs,
    names,
)
from playfit.cli.output import Format, FormatOption, SeedOption, note, progress_bar
from playfit.errors import listing
from playfit.files import write_whole

MAX_KS = 50


def predict(
    log: Log,
    at: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="One input of the query. Give it for each input."),
    ] = None,
    queries: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table with a row for each query.")
    ] = None,
    predictor: Annotated[
        Literal["gp", "knn", "plane", "chance"] | None,
        typer.Option(
            help="`chance` picks the shot likeliest to go in, from makes and misses.  "
            "[default: chance if the log has misses, else gp]"
        ),
    ] = None,
    max_sd: MaxSd = None,
    min_probability: Annotated[
        float,
        typer.Option(min=0, max=1, metavar="P", help="Hold fire below this chance of a make."),
    ] = 0.5,
    k: Annotated[int, typer.Option("--k", "-k", min=1, help="How many neighbours KNN uses.")] = 3,
    scale: Scale = False,
    kernel: Kernel = "rbf",
    direction: Direction = None,
    inputs: Inputs = None,
    target: Target = None,
    controls: Controls = None,
    columns: Columns = None,
    table: TableName = "shots",
    seed: SeedOption = 0,
    style: FormatOption = Format.TABLE,
) -> None:
    """Say where to fire, how sure that is, and whether to hold fire."""
    from playfit.aim.queries import parse_query, read_queries
    from playfit.cli.aim_predict import Choice, print_predictions

    if bool(at) == (queries is not None):
        raise InputError("Give either --at NAME=VALUE for each input, or --queries FILE.")
    if max_sd is not None and predictor in {"knn", "plane"}:
        raise InputError(f"--max-sd needs a predictor with an sd, which {predictor} lacks. Use gp.")
    logs = load_logs(
        log,
        inputs=inputs,
        target=target,
        controls=controls,
        columns=columns,
        table=table,
        direction=direction,
    )
    needed = next(iter(logs.values())).inputs
    notes: list[str] = []
    points = read_queries(queries, needed, notes) if queries else parse_query(at or [], needed)
    note(*notes)
    print_predictions(
        logs, points, Choice(predictor, max_sd, k, scale, kernel, min_probability, seed), style
    )


def compare(
    log: Log,
    method: Annotated[
        Literal["position", "time"],
        typer.Option(help="Leave out one position at a time, or walk forward in time."),
    ] = "position",
    k: Annotated[str, typer.Option("--k", "-k", metavar="K,K", help="The Ks to try.")] = "1,3,5,10",
    scale: Scale = False,
    kernel: Kernel = "rbf",
    max_sd: MaxSd = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the chart to a PNG, SVG or PDF file.")
    ] = None,
    direction: Direction = None,
    inputs: Inputs = None,
    target: Target = None,
    controls: Controls = None,
    columns: Columns = None,
    table: TableName = "shots",
    seed: SeedOption = 0,
    style: FormatOption = Format.TABLE,
) -> None:
    """Score every predictor on shots that it has not seen."""
    from playfit.cli.aim_compare import draw_findings, find, print_findings

    ks = names(k)
    if len(ks) > MAX_KS or not all(one.isdecimal() and 0 < float(one) < 1e9 for one in ks):
        raise InputError(f"--k takes up to {MAX_KS} whole numbers such as 1,3,5, not {k!r}.")
    logs = load_logs(
        log,
        inputs=inputs,
        target=target,
        controls=controls,
        columns=columns,
        table=table,
        direction=direction,
    )
    options = {"method": method, "scale": scale, "kernel": kernel, "max_sd": max_sd}
    findings = find(logs, seed, ks=[int(one) for one in ks], **options)
    print_findings(findings, style)
    if plot is not None:
        draw_findings(findings, plot)


def playground(
    log: Annotated[
        Path | None, typer.Argument(metavar="[LOG]", help=f"{LOG_HELP} Without one, it simulates.")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="FILE.html", help="The page to write.")] = Path(
        "predictor_playground.html"
    ),
    kernel: Kernel = "rbf",
    direction: Direction = None,
    inputs: Inputs = None,
    target: Target = None,
    controls: Controls = None,
    columns: Columns = None,
    table: TableName = "shots",
    seed: SeedOption = 1,
) -> None:
    """Write a page for exploring the predictors, on simulated shots or on your own."""
    from playfit.pages.html import check_page_name
    from playfit.pages.playground import log_playground, synthetic_playground

    check_page_name(out)
    if log is None:
        page = synthetic_playground(kernel=kernel, seed=seed)
    else:
        logs = load_logs(
            log,
            inputs=inputs,
            target=target,
            controls=controls,
            columns=columns,
            table=table,
            direction=direction,
        )
        if len(logs) > 1:
            raise InputError(
                f"A page shows one direction. Choose with --direction: {listing(logs)}."
            )
        with progress_bar("Fitting") as progress:
            page = log_playground(logs[""], kernel=kernel, seed=seed, progress=progress)
    write_whole(out, page)
    note(f"Wrote {out}. Open it in a browser.")
