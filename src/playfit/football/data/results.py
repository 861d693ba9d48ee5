"""The ways in which a drive can end, and how files spell them."""

import polars as pl

from playfit.tables import ROW, Table

# The first that matches wins: "Missed FG" is no field goal, and "Fumble, Safety" is a safety.
_PATTERNS = {
    "safety": r"safety|^sf$",
    "touchdown_against": r"(opp|def|int|fum|punt|ret|block|miss|pick).*(touchdown|td)|picksix",
    "missed_field_goal": r"(miss|block).*(fg|fieldgoal)|(fg|fieldgoal).*(miss|block|nogood)",
    "punt": r"punt",
    "touchdown": r"touchdown|td$",
    "field_goal": r"fieldgoal|^fg|fg$",
    "downs": r"downs",
    "interception": r"^int",
    "fumble": r"^fum",
    "turnover": r"turnover",
    "end_of_half": r"^end|half|clock|kneel|^eo[hg]$",
    "unknown": r"unknown|uncategori[sz]ed",
}
RESULTS = pl.Enum(list(_PATTERNS))


def parse_results(table: Table, frame: pl.DataFrame) -> pl.Series:
    """The `result` column in our own words."""
    written = frame["result"].fill_null("unknown")
    spellings = written.unique()
    letters = pl.lit(spellings).str.to_lowercase().str.replace_all(r"[\W_]", "")
    meanings = pl.coalesce(
        pl.when(letters == "touchdownagainst").then(pl.lit("touchdown_against")),
        *(
            pl.when(letters.str.contains(form)).then(pl.lit(name))
            for name, form in _PATTERNS.items()
        ),
    )
    results = written.replace_strict(spellings, pl.select(meanings).to_series().cast(RESULTS))
    if results.has_nulls():
        row = frame.filter(results.is_null()).row(0, named=True)
        raise table.error(
            row[ROW],
            f"the result {row['result'][:40]!r} is unknown. Use Touchdown, Field Goal, Missed FG, "
            "Punt, Downs, Interception, Fumble, Safety, End of Half or End of Game.",
        )
    return results


def yards_gained(start: pl.Expr, end: pl.Expr, scored: pl.Expr, out_of_time: pl.Expr) -> pl.Expr:
    """From the first snap to the last, or to the goal; null for a drive that the clock ended."""
    return pl.when(scored).then(start).when(~out_of_time).then(start - end)
