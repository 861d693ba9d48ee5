"""`playfit football season`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from playfit import InputError, football
from playfit.cli.command import Option, Texts
from playfit.cli.forecast import ForecasterOptions, ThroughWeekOption, WeekOption
from playfit.cli.league_options import LeagueOptions, ShownOptions
from playfit.cli.options import FormatOption, SeasonOption, SeedOption
from playfit.cli.output import Format, note, print_frame, print_lines, print_table, progress_bar
from playfit.errors import counted

if TYPE_CHECKING:
    from playfit.football import SeasonOdds

RunsOption = Annotated[int, Option(help="The number of seasons to simulate.")]
RankingsOption = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        help="The college playoff committee's rankings, with columns rank and team.",
    ),
]

_NFL_SUMMARY = ("playoffs", "division", "seed_1", "conference", "title", "first_pick")
_COLLEGE_SUMMARY = ("bowl_eligible", "title_game", "conference_title", "playoffs", "bye", "title")
_SWINGS_SHOWN = 20
_ABOUT_WIN_TOTALS = (
    "The chances and the value come from the market: --market-wins, or else the bet's own price. "
    "The columns that begin with our_ are the simulation's alone. Nothing shows that it beats the "
    "market, so the value does not use them."
)


def season(
    league: LeagueOptions,
    forecaster: ForecasterOptions,
    shown: ShownOptions,
    season: SeasonOption = None,
    week: WeekOption = None,
    through_week: ThroughWeekOption = None,
    what_if: Annotated[
        Texts,
        Option(
            "--if",
            metavar="RESULT",
            help='Suppose a result: "KC beats BUF", "KC goes 3-1", "KC wins out". Repeatable.',
        ),
    ] = (),
    rankings: RankingsOption = None,
    runs: RunsOption = 20_000,
    seeds: Annotated[bool, Option(help="Show the chance of each seed.")] = False,
    rounds: Annotated[bool, Option(help="Show the chance of reaching each playoff round.")] = False,
    draft: Annotated[bool, Option(help="Show the draft order.")] = False,
    swings: Annotated[bool, Option(help="Print the games that move the odds most.")] = False,
    distribution: Annotated[bool, Option(help="Print the chance of each number of wins.")] = False,
    win_total: Annotated[
        Texts,
        Option(
            metavar="BET", help='Price a bet on season wins: "KC over 10.5 at -120". Repeatable.'
        ),
    ] = (),
    market_wins: Annotated[
        Texts,
        Option(
            metavar="QUOTE",
            help="A quote that you trust, in the same form, to judge --win-total by. Repeatable.",
        ),
    ] = (),
    seed: SeedOption = 0,
    style: FormatOption = Format.TABLE,
) -> None:
    """Simulate the rest of a season: win totals, conference titles, playoff odds and the draft."""
    views = (swings, distribution, bool(win_total), seeds or rounds or draft)
    if sum(views) > 1:
        raise InputError(
            "Give only one of --swings, --distribution and --win-total. Each prints its own table, "
            "so none of them goes with --seeds, --rounds or --draft."
        )
    if market_wins and not win_total:
        raise InputError("--market-wins is used to judge a bet. Give the bet with --win-total.")
    schedule, drives = league.load(season or "latest")
    with progress_bar("Simulating") as progress:
        odds = football.simulate_season(
            schedule,
            drives,
            season=season,
            week=week,
            through_week=through_week,
            runs=runs,
            what_if=what_if,
            rankings=rankings,
            **forecaster.keywords(),
            **asdict(shown),
            seed=seed,
            progress=progress,
        )
    note(*odds.notes)
    if draft and not odds.has_nfl_divisions:
        raise InputError("Only the NFL's seasons have a draft to show.")
    if (rounds or seeds) and not odds.rounds:
        raise InputError("playfit knows no playoff for this season, so it has no seeds or rounds.")
    if distribution:
        print_frame(odds.win_distribution, style, {"wins": "g", "probability": ".4f"})
    elif win_total:
        prices = odds.price_win_totals(win_total, market_wins)
        specs = dict.fromkeys(prices.columns[1:], ".1%") | {"value": "+.1%", "our_wins": ".1f"}
        print_frame(prices, style, specs)
        note(_ABOUT_WIN_TOTALS)
    elif swings and style is Format.TABLE:
        _print_swings(odds)
    elif swings:
        print_frame(odds.swings, style)
    elif style is Format.TABLE:
        _print_odds(odds, _chances_shown(odds, seeds=seeds, rounds=rounds, draft=draft))
    else:
        print_frame(odds.table.sort("mean_pick", "team") if draft else odds.table, style)
    if odds.standings and odds.standings.tiebreaks:
        show = print_lines if style is Format.TABLE else note
        show("", "Ties in the standings:", *(f"  {tie}" for tie in odds.standings.tiebreaks))
    ties = " A tie counts as half a win." if odds.league.overtime(odds.season).allows_ties else ""
    note(f"{odds.season} season, {counted(odds.runs, 'simulated run')}.{ties}")


def _chances_shown(odds: "SeasonOdds", *, seeds: bool, rounds: bool, draft: bool) -> list[str]:
    asked = []
    if seeds:
        asked += [name for name in odds.chances if name.startswith("seed_")]
    if rounds:
        asked += [*odds.rounds.values(), "title"]
    if draft:
        asked += ["first_pick", "mean_pick"]
    if asked:
        return asked
    can_make_playoffs = odds.rounds and odds.table["playoffs"].count()
    if not can_make_playoffs:
        return odds.chances
    if odds.has_nfl_divisions:
        return list(_NFL_SUMMARY)
    has_byes = "quarterfinal" in odds.chances  # A playoff of four teams has neither.
    return [name for name in _COLLEGE_SUMMARY if name != "bye" or has_byes]


def _print_odds(odds: "SeasonOdds", chances: list[str]) -> None:
    import polars as pl

    table = odds.chances_as_text()
    group = pl.col("division_name" if odds.has_nfl_divisions else "conference_name")
    heading: pl.Expr = pl.when(group.is_first_distinct()).then(group)
    if "mean_pick" in chances:
        table = table.sort("mean_pick", "team")
        heading = pl.int_range(1, pl.len() + 1)
    record = pl.format("{}-{}-{}", "won", "lost", "tied").str.strip_suffix("-0")
    low = pl.col("wins_low")
    high = pl.when(pl.col("wins_high") > low).then("wins_high")
    span = pl.concat_str(low, high, separator="-", ignore_nulls=True).str.replace_all(r"\.0", "")
    wins = [pl.col("wins"), span.alias("80% range")] if odds.games_left else []
    shown = table.select(
        heading.alias(""), "team", record.alias("record"), *wins, *chances, "^status$"
    )
    specs = dict.fromkeys(["record", "80% range", *chances], "")
    print_table(shown, specs | {"wins": ".1f", "mean_pick": ".1f"})


def _print_swings(odds: "SeasonOdds") -> None:
    import polars as pl

    from playfit.football.season.odds import LEAST_IMPORTANCE

    games = odds.swings.filter(pl.col("importance") >= LEAST_IMPORTANCE).head(_SWINGS_SHOWN)
    chances = ["away_if_won", "away_if_lost", "home_if_won", "home_if_lost", "swing"]
    shown = games.select(
        "week",
        game=pl.format("{} at {}", "away_team", "home_team"),
        importance="importance",
        also_affects="other_team",
        home_wins="home_win_probability",
    ).hstack(games[chances])
    print_table(shown, dict.fromkeys(["importance", "home_wins", *chances], ".0%"))
    if games.is_empty():
        note("No game that is left moves a team's chance of the postseason.")
    else:
        note(
            f"Each team's chance ({odds.goal}) if it wins the game, and if it loses. Importance is "
            "how far the result is expected to move all the teams' chances. CSV has every game."
        )
