"""How forecasts, ranks and their record are printed."""

from typing import Any

import polars as pl

from playfit.cli.output import Format, note, print_frame, print_lines, print_table
from playfit.football.forecasting.backtest import Backtest
from playfit.football.forecasting.pricing import SPREADS, TOTALS
from playfit.football.game.lines import spread_text
from playfit.metrics import Interval

_MEASURES = {"brier": ".4f", "log_loss": ".4f", "margin_mae": ".2f", "total_mae": ".2f"}


def print_forecasts(games: pl.DataFrame, style: Format) -> None:
    if style is not Format.TABLE:
        print_frame(games, style)
        return
    # Pushes are left out, so that 46% for one side of a bet is never read as 54% for the other.
    games = games.with_columns(covers=SPREADS.share_above(), over=TOTALS.share_above())
    table = pl.DataFrame(map(_forecast_row, games.to_dicts()), infer_schema_length=None)
    if table["week"].n_unique() == 1:
        table = table.drop("week")
    print_table(table, {"total": ".1f", "market total": ".1f", "home covers": ".0%", "over": ".0%"})
    if games["covers"].count() or games["over"].count():
        note(
            "The chances to cover and to go over are given the market's price, and leave out "
            "pushes. Wins, spread and total are playfit's own forecast."
        )


def _forecast_row(game: dict[str, Any]) -> dict[str, Any]:
    home = game["home_team"]
    away = game["away_team"]
    line = game["spread_line"]
    home_wins = game["home_win_probability"]
    away_wins = 1 - home_wins - game["tie_probability"]
    chance = max(home_wins, away_wins)
    starters = (game["away_quarterback"], game["home_quarterback"])
    conferences = filter(None, map(game.get, ("away_conference", "home_conference")))
    return {
        "week": game["week"],
        "game": f"{away} {'vs' if game['neutral'] else 'at'} {home}",
        "favourite": home if home_wins >= away_wins else away,
        "wins": ">99%" if chance > 0.99 else f"{chance:.0%}",
        "spread": spread_text(game["spread"], home, away),
        "market": None if line is None else spread_text(line, home, away),
        "home covers": game["covers"],
        "total": game["total"],
        "market total": game["total_line"],
        "over": game["over"],
        "quarterbacks": ", ".join(name or "?" for name in starters) if any(starters) else None,
        "conferences": ", ".join(dict.fromkeys(conferences)) or None,
    }


def print_ranking(teams: pl.DataFrame, style: Format) -> None:
    if style is not Format.TABLE:
        print_frame(teams, style)
        return
    ties = pl.col("tied").replace(0, None)
    table = teams.select(
        "rank",
        "team",
        "conference",
        pl.concat_str("won", "lost", ties, separator="-", ignore_nulls=True).alias("record"),
        "net",
        "sd",
        "change",
        pl.col("quarterback_change").replace(0, None).alias("new starter"),
        "offense",
        "defense",
        pl.col("schedule_past").alias("opponents so far"),
        pl.col("schedule_left").alias("to come"),
        "quarterback",
    )
    signed = dict.fromkeys(table.select(pl.col(float)).columns, "+z.1f")
    print_table(table, signed | {"sd": ".1f"})


def print_record(record: Backtest, by: str, style: Format) -> None:
    """`by` is "season" or "week"."""
    periods = record.by_week() if by == "week" else record.by_season()
    ours = pl.concat([periods, record.summary()], how="diagonal_relaxed")
    period = pl.col(by).cast(str).fill_null("all")
    if style is not Format.TABLE:
        ours = ours.select(pl.lit("playfit").alias("forecast"), pl.all())
        everyone = pl.concat([ours, record.comparison()], how="diagonal_relaxed")
        print_frame(everyone.with_columns(period), style)
        return
    table = ours.select(
        period,
        "games",
        *_MEASURES,
        against_spread=pl.concat_str("wins", "losses", "pushes", separator="-"),
        spreads_won=_intervals(ours, "ats", ".1%"),
        against_total=pl.concat_str("total_wins", "total_losses", "total_pushes", separator="-"),
    )
    print_table(table.with_columns(pl.col(str).replace("0-0-0", None)), _MEASURES)
    grades = record.grades
    print_lines("", grades.verdict)
    if grades.total_wins + grades.total_losses:
        print_lines(f"Against the closing total, {grades.against_total:.1%} of bets won.")
    if grades.games > 2:
        print_lines(
            f"The calibration slope is {grades.calibration:.2f}. Below 1, the chances are too sure."
        )
    print_lines(f"The 80% intervals held {grades.coverage:.1%} of margins.")
    for section, print_section in (
        (record.prices(), _print_prices),
        (record.openers(), _print_openers),
        (record.comparison(), _print_gaps),
    ):
        if len(section):
            print_section(section)


def _print_prices(prices: pl.DataFrame) -> None:
    print_lines(
        "\nThese are one bet a game, on the side that our own forecast favours. The unblended\n"
        "figures are that forecast's alone, ignoring the price. A coin's Brier score is 0.25.\n"
    )
    specs = {
        "brier given the price": ".4f",
        "unblended": ".4f",
        "value given the price": "+.1%",
        "unblended value": "+.1%",
    }
    table = prices["market", "bets", "brier", "our_brier", "value", "our_value"]
    table.columns = ["market", "bets", *specs]
    print_table(
        table.with_columns(_intervals(prices, "return", "+.1%").alias("real return")), specs
    )


def _print_openers(openers: pl.DataFrame) -> None:
    print_lines(
        "\nThis is how many points the spread moved toward ours after it opened. An opener that\n"
        "was posted before results which we used flatters us. That cannot happen in a first week\n"
        "or a playoff, so the last two columns count those games alone.\n"
    )
    table = {
        "our gap to the opener": openers["least_gap"].cast(str) + " or more",
        "games": openers["games"],
        "moved our way": _intervals(openers, "move", "+.2f"),
        "first week or playoff": openers["fresh_games"],
        "their move": _intervals(openers, "fresh_move", "+.2f"),
    }
    print_table(pl.DataFrame(table), {})


def _print_gaps(others: pl.DataFrame) -> None:
    print_lines(
        "\nEach rival is graded on the games that we both forecast. The gap is our score less\n"
        "theirs, so a gap below 0 means that we did better."
    )
    for measure, spec in _MEASURES.items():
        rows = others.drop_nulls(measure)
        table = {
            measure: rows["forecast"],
            "games": rows["games"],
            "theirs": rows[measure],
            "ours": rows[f"our_{measure}"],
            "gap (95% interval)": _intervals(rows, measure, f"+{spec}", suffix="_gap"),
        }
        if len(rows):
            print_lines("")
            print_table(pl.DataFrame(table), {"theirs": spec, "ours": spec})


def _intervals(table: pl.DataFrame, name: str, spec: str, suffix: str = "") -> pl.Series:
    """A column and its `_low` and `_high`, as text."""
    rows = table[name + suffix, f"{name}_low", f"{name}_high"].rows()
    return pl.Series([None if None in row else format(Interval(*row), spec) for row in rows])
