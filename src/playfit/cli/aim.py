"""`playfit aim predict`, `aim table`, `aim compare` and `aim playground`."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from playfit import InputError, aim
from playfit.cli.command import Argument, Option, Texts
from playfit.cli.log_options import (
    LOG_HELP,
    LogArgument,
    LogOptions,
    MinProbabilityOption,
    parse_number,
    parse_ranges,
)
from playfit.cli.options import (
    FormatOption,
    PageOption,
    PlotOption,
    SeedOption,
    parse_names,
    parse_pairs,
)
from playfit.cli.output import Format, as_text, note, print_frame, progress_bar, write_bytes
from playfit.errors import listing
from playfit.io.writing import write_whole

if TYPE_CHECKING:
    import polars as pl

MAX_KS = 50

KernelOption = Annotated[
    Literal["auto", "rbf", "matern52", "matern32", "exponential"],
    Option(
        metavar="NAME",
        help="How smooth the Gaussian process takes the surface to be. `auto` finds out. From "
        "smooth to rough, the others are rbf, matern52, matern32 and exponential.",
    ),
]
ScaleOption = Annotated[bool, Option(help="Put the inputs on one scale before finding neighbours.")]
MaxSdOption = Annotated[
    float | None,
    Option(
        metavar="X",
        help="Hold fire where the standard deviation of the first target is above this.  "
        "[default: what is usual among the makes]",
    ),
]
_CHANCE_HELP = (
    "`chance` is the Aimer's model, which picks the shot likeliest to go in. The others learn from "
    "makes alone.  [default: chance if the log has a miss, and otherwise gp]"
)


@dataclass(frozen=True)
class ModelOptions:
    """Those of `Recommender`."""

    kernel: KernelOption = "auto"
    keep_outliers: Annotated[bool, Option(help="Fit every make, however far from the rest.")] = (
        False
    )
    max_sd: MaxSdOption = None
    min_probability: MinProbabilityOption = 0.5
    seed: SeedOption = 0


def predict(
    log: LogArgument,
    reading: LogOptions,
    model: ModelOptions,
    at: Annotated[
        Texts,
        Option(metavar="NAME=VALUE", help="The value of an input. Give it for each one."),
    ] = (),
    queries: Annotated[
        Path | None, Option(metavar="FILE", help="A table of situations, in place of --at.")
    ] = None,
    predictor: Annotated[
        Literal["gp", "knn", "plane", "chance"] | None, Option(help=_CHANCE_HELP)
    ] = None,
    k: Annotated[
        int, Option("--k", "-k", min=1, metavar="K", help="How many neighbours knn averages.")
    ] = 3,
    scale: ScaleOption = False,
    style: FormatOption = Format.TABLE,
) -> None:
    """Say where to fire, how sure that is, and whether to hold fire."""
    import polars as pl

    from playfit.aim.log.queries import parse_query, read_queries
    from playfit.aim.recommend import frame_of, spelled

    simple = {"knn": aim.Knn(k, scale=scale), "plane": aim.Plane()}.get(predictor or "")
    if simple and model.max_sd is not None:
        raise InputError(f"{predictor} gives no sd for --max-sd to limit. Give --predictor gp.")
    logs = reading.load(log, several_targets=True, makes_only=predictor not in {None, "chance"})
    first, *_ = logs.values()
    if first.inputs and bool(at) == bool(queries):
        raise InputError("Give either --at NAME=VALUE for each input, or --queries FILE.")
    if queries:
        notes: list[str] = []
        points = read_queries(queries, first.inputs, notes, first.levels)
        note(*notes)
    else:
        points = parse_query(at, first.inputs, first.levels)
    situations = spelled(points.T, first.inputs, first.levels)
    frames = []
    for direction, shots in logs.items():
        columns: list[tuple[str, Any]] = list(situations.items())
        if direction:
            note(f"Direction {direction}:")
            columns.append(("direction", direction))
        if simple:
            for target in shots.targets:
                makes = shots.for_target(target).clean_makes()
                columns.append((target, simple.fit(makes.X, makes.y).predict(points)))
            columns += dict.fromkeys(["sd", "shot_sd", "fire"]).items()
        else:
            recommender = aim.Recommender(shots, predictor=predictor, **asdict(model))
            note(*recommender.notes[len(shots.notes) :])
            with progress_bar("Choosing") as progress:
                # A fixed target has one situation, with nothing in it.
                answer = recommender.recommend(situations or [{}], progress)
            columns += answer.to_frame().to_dict().items()
        frames.append(frame_of(columns))
    _print_answers(pl.concat(frames, how="diagonal"), first, style)


def _print_answers(frame: "pl.DataFrame", log: "aim.ShotLog", style: Format) -> None:
    import polars as pl

    if style is Format.TABLE:
        frame = frame.with_columns(pl.col(pl.Boolean).replace_strict({True: "yes", False: "no"}))
    specs = {name: ".6g" if name in log.inputs else ".5g" for name in log.names - log.levels.keys()}
    print_frame(frame, style, specs | {"make_probability": ".0%"})


def table(
    log: LogArgument,
    reading: LogOptions,
    model: ModelOptions,
    max_error: Annotated[
        Texts,
        Option(
            metavar="[TARGET=]X",
            help="How far the table may stray from the model. Repeatable.  "
            "[default: well within the noise of a shot]",
        ),
    ] = (),
    span: Annotated[
        Texts,
        Option(
            "--range",
            metavar="INPUT=LOW:HIGH",
            help="The values of an input that the table covers. Repeatable.  "
            "[default: the range of the makes]",
        ),
    ] = (),
    predictor: Annotated[Literal["gp", "chance"] | None, Option(help=_CHANCE_HELP)] = None,
    style: Annotated[
        Literal["csv", "json", "java"],
        Option("--format", help="`java` writes a whole class, named after --out."),
    ] = "csv",
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write it here instead of printing it.")
    ] = None,
) -> None:
    """Write a small lookup table that a robot can interpolate in place of the model."""
    shots = _only_direction(reading.load(log, several_targets=True, makes_only=predictor == "gp"))
    if len(shots.targets) == 1:  # which then needs no naming
        max_error = [text if "=" in text else f"{shots.target}={text}" for text in max_error]
    errors = _as_logged(shots, parse_pairs(max_error, "--max-error", "speed=5"))
    result = aim.lookup_table(
        shots,
        max_error={name: parse_number(text, "--max-error") for name, text in errors.items()},
        ranges=_as_logged(shots, parse_ranges(span)),
        predictor=predictor,
        **asdict(model),
    )
    text = result.to_java(_java_name(out)) if style == "java" else as_text(result.to_frame(), style)
    note(*result.notes[len(shots.notes) :], result.summary())
    if out is None:
        write_bytes(text.encode())
    else:
        write_whole(out, text)
        note(f"Wrote {out}.")


def _only_direction(logs: dict[str, "aim.ShotLog"]) -> "aim.ShotLog":
    if len(logs) > 1:
        raise InputError(
            f"The log has the directions {listing(logs)}. Choose one with --direction."
        )
    return logs[""]


def _as_logged(log: "aim.ShotLog", typed: dict[str, Any]) -> dict[str, Any]:
    """The same values, under the log's own spelling of each name."""
    from playfit.io.tables import name_key

    spelling = {name_key(name): name for name in log.names}
    return {spelling.get(name_key(name), name): value for name, value in typed.items()}


def _java_name(out: Path | None) -> str:
    """Java wants a class named after its file, and a package named after its folders."""
    if out is None or out.suffix != ".java":
        return "ShotTable"
    path = out.absolute().with_suffix("").as_posix()
    _, is_in_project, within = path.rpartition("/src/main/java/")
    return within.replace("/", ".") if is_in_project else out.stem


def compare(
    log: LogArgument,
    reading: LogOptions,
    method: Annotated[
        Literal["position", "time"],
        Option(help="Predict each position from the others, or each shot from earlier ones."),
    ] = "position",
    k: Annotated[
        str, Option("--k", "-k", metavar="K,K", help="The numbers of neighbours to try.")
    ] = "1,3,5,10",
    scale: ScaleOption = False,
    kernel: KernelOption = "auto",
    max_sd: MaxSdOption = None,
    plot: PlotOption = None,
    seed: SeedOption = 0,
    style: FormatOption = Format.TABLE,
) -> None:
    """Score every predictor on shots that it has not seen."""
    from playfit.cli.aim_compare import compare_directions

    ks = parse_names(k)
    are_counts = all(one.isdecimal() and 0 < float(one) < 1e9 for one in ks)
    if len(ks) > MAX_KS or not are_counts:
        raise InputError(f"--k takes up to {MAX_KS} whole numbers such as 1,3,5, not {k!r}.")
    compare_directions(
        reading.load(log, makes_only=True),
        style,
        plot,
        seed,
        ks=list(map(int, ks)),
        method=method,
        scale=scale,
        kernel=kernel,
        max_sd=max_sd,
    )


def playground(
    reading: LogOptions,
    model: ModelOptions,
    log: Annotated[
        Path | None, Argument(metavar="[LOG]", help=f"{LOG_HELP} Leave it out for simulated shots.")
    ] = None,
    out: PageOption = Path("predictor_playground.html"),
    at: Annotated[
        Texts,
        Option(
            metavar="NAME=VALUE",
            help="The map covers the first two inputs that are numbers. Give this once for each "
            "other input.  [default: those of a middling make]",
        ),
    ] = (),
) -> None:
    """Write a page for exploring the predictors, on simulated shots or on your own."""
    from playfit.pages.html import check_page_name
    from playfit.pages.playground import log_playground, synthetic_playground

    check_page_name(out)
    if log is not None:
        shots = _only_direction(reading.load(log, several_targets=True))
        with progress_bar("Fitting") as progress:
            page = log_playground(shots, at=at, progress=progress, **asdict(model))
    elif at or reading != LogOptions() or model != ModelOptions(model.kernel, seed=model.seed):
        raise InputError(
            "Without a log, the playground takes only --kernel, --seed and --out. Name your log "
            "first, as in: playfit aim playground shots.csv"
        )
    else:
        page = synthetic_playground(kernel=model.kernel, seed=model.seed)
    write_whole(out, page)
    note(f"Wrote {out}. Open it in a browser.")
