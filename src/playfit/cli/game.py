"""`playfit football game`."""

import secrets
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from playfit import InputError, football
from playfit.cli.command import Argument, Option, Texts
from playfit.cli.options import FormatOption
from playfit.cli.output import Format, note, print_frame, print_lines, print_table, progress_bar
from playfit.errors import counted

if TYPE_CHECKING:
    import polars as pl

    from playfit.football import Games, PlayedGame

_LONGEST_ODDS = 100_000  # a thousand to one: no simulation can vouch for longer
# At -110, a value outside this range is that of a line more than three points from the market's.
_USUAL_VALUES = (-0.25, 0.15)
_BASES = {
    "market": "Basis market: the chances are worked out from the market's line. forecast_win is "
    "our forecast's own chance.",
    "quotes": "Basis quotes: the chances are worked out from the bets' own odds, so a lone bet "
    "loses most or all of the bookmaker's cut. To judge it by another price, give --market-line "
    "or --market-total.",
    "mixed": "Basis mixed: a team total comes partly from our forecast, unless you give both "
    "--market-line and --market-total.",
    "forecast": "A bet with no odds and no market has our forecast's chances, which are no guide "
    "to betting: a bookmaker's line knows more. Give its odds, --market-line or --market-total.",
}

RatingsOption = Annotated[
    Path, Option(metavar="FILE", help="Ratings saved by `fit --save` or `forecast --save`.")
]
HomeEdgeOption = Annotated[
    float | None,
    Option(
        metavar="X", help="Home advantage in points.  [default: the ratings' own, or the league's]"
    ),
]
PlayedAsOption = Annotated[
    str | None,
    Option(
        "--league",
        metavar="NAME",
        help="Play as nfl, college or general games.  [default: the ratings' own]",
    ),
]
RawOption = Annotated[bool, Option(help="Play the ratings at face value, without shrinking them.")]


def game(
    home: Annotated[str, Argument(help="The home team.")],
    away: Annotated[str, Argument(help="The away team.")],
    ratings: RatingsOption,
    games: Annotated[int, Option(metavar="N", help="How many games to play.")] = 100_000,
    line: Annotated[
        Texts,
        Option(
            "--line",
            "--spread",
            metavar="BET",
            help='A spread to price: the home margin (3.5) or a bet ("NE -3.5 at -110").',
        ),
    ] = (),
    total: Annotated[
        Texts,
        Option(
            "--total",
            "--over-under",
            metavar="BET",
            help='A total to price: 47.5, or "under 47.5 at -105".',
        ),
    ] = (),
    team_total: Annotated[
        Texts,
        Option(metavar="BET", help='One team\'s total: "NE 24.5", or "NE over 24.5 at 1.87".'),
    ] = (),
    moneyline: Annotated[
        Texts,
        Option(metavar="BET", help='A team to win, and its odds: "KC +130".'),
    ] = (),
    odds: Annotated[
        str | None,
        Option(
            "--odds",
            "--price",
            metavar="ODDS",
            help="The odds of any bet that quotes none: -110, 1.91 or 10/11.",
        ),
    ] = None,
    market_line: Annotated[
        Texts,
        Option(
            metavar="BET",
            help='The spread that you trust, to judge bets against: "KC -3" or "KC -3 at -120".',
        ),
    ] = (),
    market_total: Annotated[
        Texts,
        Option(metavar="BET", help='The total that you trust: 47.5, or "over 47.5 at -115".'),
    ] = (),
    teaser: Annotated[
        float | None,
        Option(metavar="POINTS", help="Price a teaser's legs: the market's lines, moved this far."),
    ] = None,
    play: Annotated[bool, Option(help="Print one game, drive by drive.")] = False,
    neutral: Annotated[bool, Option(help="Neither team is at home.")] = False,
    home_edge: HomeEdgeOption = None,
    raw: RawOption = False,
    playoff: Annotated[bool, Option(help="Play until someone wins.")] = False,
    season: Annotated[
        int | None,
        Option(metavar="Y", help="Use this year's kickoff and overtime rules.  [default: today's]"),
    ] = None,
    league: PlayedAsOption = None,
    seed: Annotated[
        int | None,
        Option(help="The same seed gives the same games.  [default: 0, or a new one with --play]"),
    ] = None,
    style: FormatOption = Format.TABLE,
) -> None:
    """Simulate a game: win probability, spread, total and likeliest scores.

    To price bets, give --line, --total, --team-total and --moneyline as often as you like. A price
    knows more than ratings do, so the chance and value of a bet are worked out from its odds. To
    see whether one bookmaker's price is good, give the market's with --market-line and
    --market-total.
    """
    pricing: dict[str, Any] = {
        "spreads": line,
        "totals": total,
        "team_totals": team_total,
        "moneylines": moneyline,
        "odds": odds,
        "market_line": market_line,
        "market_total": market_total,
        "teaser": teaser,
    }
    if neutral and home_edge:
        raise InputError("Give --neutral or --home-edge, not both.")
    if play and any(pricing.values()):
        raise InputError("One game cannot price a bet. Leave out either --play or the bets.")
    teams = football.load_ratings(ratings)
    options: dict[str, Any] = {
        "neutral": neutral,
        "home_edge": home_edge,
        "raw": raw,
        "playoff": playoff,
        "season": season,
        "league": league,
    }
    if play:
        seed = secrets.randbelow(10**6) if seed is None else seed
        played = football.play_game(teams, home, away, seed=seed, **options)
        _print_drives(played, style)
        note(*played.notes, f"One simulated game; --seed {seed} plays it again.")
        return

    with progress_bar("Playing") as progress:
        results = football.simulate(
            teams, home, away, games=games, seed=seed or 0, progress=progress, **options
        )
    prices = results.price(**pricing)
    if style is Format.TABLE:
        print_lines(*_summary(results))
        _print_prices(prices)
    else:
        print_frame(_with_prices(results, prices), style)
    note(*results.notes, f"Overtime: {results.rules.overtime}.", *_price_notes(prices))


def _summary(games: "Games") -> list[str]:
    from playfit.football.game.lines import spread_text

    home = games.matchup.home
    away = games.matchup.away
    edge = games.matchup.home_edge
    venue = f"{away} at {home} (home edge {edge:.1f})" if edge else f"{home} vs {away} (neutral)"
    scores = games.likeliest_scores().rows()
    tie = f", tie {games.tie_probability:.1%}" if games.rules.overtime.allows_ties else ""
    mean_home = (games.mean_total + games.home_margin) / 2
    return [
        f"{venue}, {counted(len(games), 'simulated game')}",
        "",
        "Our own forecast, from the ratings alone",
        f"Win          {home} {games.home_win_probability:.1%}, "
        f"{away} {games.away_win_probability:.1%}{tie}",
        f"Spread       {spread_text(games.spread, home, away)}",
        f"Total        {games.total:g}",
        f"Team totals  {home} {games.team_total(home):g}, {away} {games.team_total(away):g}",
        f"Moneyline    {home} {_odds(games.home_moneyline)}, {away} {_odds(games.away_moneyline)}",
        f"Mean score   {home} {mean_home:.1f}, {away} {games.mean_total - mean_home:.1f}",
        f"Overtime     {games.overtime_probability:.1%}",
        f"Likeliest    {home}-{away} "
        + ", ".join(f"{scored}-{allowed} ({chance:.1%})" for scored, allowed, chance in scores),
        f"Monte Carlo  standard error {games.win_probability_error:.2%} on the win, "
        f"{games.margin_error:.2f} points on the mean margin",
    ]


def _price_notes(prices: "pl.DataFrame") -> list[str]:
    notes = [_BASES[basis] for basis in prices["basis"].unique(maintain_order=True)]
    if not prices["expected_value"].is_between(*_USUAL_VALUES).all():
        notes.append("Real prices are seldom this far apart. Check each line's team and sign.")
    return notes


def _with_prices(games: "Games", prices: "pl.DataFrame") -> "pl.DataFrame":
    """The game's figures: in one row with a plain spread and total, or else beside each bet."""
    import polars as pl

    backs_above = pl.col("side").is_in(["home", "over"])
    above = pl.when(backs_above).then("win").otherwise("loss")
    below = pl.when(backs_above).then("loss").otherwise("win")
    if_spread = pl.when(market="spread")
    if_total = pl.when(market="total")
    lines = prices.select(
        line=if_spread.then("bet_line"),
        cover_probability=if_spread.then(above),
        push_probability=if_spread.then("push"),
        total_line=if_total.then("bet_line"),
        over_probability=if_total.then(above),
        under_probability=if_total.then(below),
    )
    lines = lines.select(column for column in lines if column.count())
    markets = prices["market"]
    are_plain = markets.is_in(["spread", "total"]) & (prices["basis"] == "forecast")
    figures = games.to_frame()
    team_totals = ["home_total", "away_total"]
    leading = pl.exclude(team_totals)
    if (are_plain & markets.is_unique()).all():
        return figures.select(leading, *lines.max(), *team_totals)
    rows = figures[[0] * len(prices)]
    return rows.select(leading, *lines, *team_totals, *prices)


def _print_prices(prices: "pl.DataFrame") -> None:
    import polars as pl

    if prices.is_empty():
        return
    fair_odds = pl.Series(map(_odds, prices["fair_odds"]))
    table = prices.drop("market", "bet_line", "side").with_columns(fair_odds=fair_odds)
    specs = dict.fromkeys(["win", "push", "loss", "forecast_win"], ".1%")
    specs |= {"fair_odds": "", "odds": "+.0f", "expected_value": "+z.1%"}
    print_lines("")
    print_table(table, specs)


def _odds(moneyline: float) -> str:
    if abs(moneyline) >= _LONGEST_ODDS:
        return "no price"
    return "+100" if round(moneyline) == -100 else f"{moneyline:+.0f}"


def _print_drives(played: "PlayedGame", style: Format) -> None:
    import polars as pl

    if style is not Format.TABLE:
        print_frame(played.drives, style)
        return
    home = played.matchup.home
    away = played.matchup.away
    rows = list(map(_told, played.drives.to_dicts()))
    table = pl.DataFrame(rows, infer_schema_length=None).rename({"score": f"{home}-{away}"})
    print_table(table, {"clock": "", "time": ""})
    extra = " in overtime" if played.drives["quarter"][-1] > 4 else ""
    print_lines("", f"Final{extra}: {home} {played.home_points}, {away} {played.away_points}")


def _told(drive: dict[str, Any]) -> dict[str, object]:
    """A drive as a box score tells it."""
    quarter = drive["quarter"]
    start = drive["start_yards_to_goal"]
    spot = f"own {100 - start}" if start >= 50 else f"opp {start}"
    is_timed = drive["clock"] > 0  # College's overtime has rounds, and no clock.
    overtime = "OT" if is_timed else f"OT{quarter - 4}"
    clock, time = ("{}:{:02}".format(*divmod(drive[name], 60)) for name in ("clock", "seconds"))
    return {
        "qtr": overtime if quarter > 4 else f"Q{quarter}",
        "clock": clock if is_timed else None,
        "offense": drive["offense"],
        "from": spot if start else "kickoff",
        "yards": start - drive["end_yards_to_goal"] if start else None,
        "time": time if is_timed else None,
        "result": drive["result"],
        "score": "{home_points}-{away_points}".format_map(drive) if drive["points"] else None,
        "note": drive["note"],
    }
