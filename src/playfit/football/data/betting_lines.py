"""Settling each game's betting lines: only those that were posted, and one of each kind."""

import polars as pl

from playfit.errors import listing
from playfit.football.data.calendar_columns import WHEN
from playfit.football.data.expressions import DAY, GAME_TYPE, PLAYOFF, SPREAD, WEEK, blanked
from playfit.football.data.findings import FILE, Findings
from playfit.football.data.leagues import League
from playfit.football.data.schedule import LINES, ODDS
from playfit.football.data.surprise import COMMONEST_SHARE, far_outside, too_common
from playfit.football.data.teams import PAIR, TEAMS, match_keys, team_names
from playfit.io.tables import ROW

_EVEN_SHARE = 0.03  # of real spreads that are 0
_FEWEST_LINES = 6  # different ones; in a made-up table they may all be alike
_POINTS_PER_LOGIT = 8  # A spread is about this times the log odds that its moneylines give.
_WIDEST_SPLIT = 10  # points between a game's two middle lines; one real game in 2015-2024 has more
_MONEYLINES = ("home_moneyline", "away_moneyline")
_OPPOSITE_BETS = (
    _MONEYLINES,
    ("home_spread_odds", "away_spread_odds"),
    ("over_odds", "under_odds"),
)
_POINT_LINES = pl.col("spread_line", "opening_spread", "total_line")


def only_posted(rows: pl.DataFrame, league: League, findings: Findings) -> pl.DataFrame:
    """Blank the lines that no bookmaker offered: placeholders, and slips of the keyboard.

    Feeds write 0 or -1 for a line that is not posted. A spread can truly be either, so it is
    believed unless a bookmaker has far more zeros in a season or a week than chance would give, or
    far more of any one spread or total in a week.
    """
    weeks = rows[FILE, "bookmaker", "season", "week"]
    spreads = (-league.widest_spread, league.widest_spread)
    limits = {"spread_line": spreads, "opening_spread": spreads, "total_line": league.total_lines}
    how = "taken as not posted"
    for name, (low, high) in limits.items():
        lines = rows[name]
        if not lines.count():
            continue
        is_false = far_outside(lines, low, high)
        if lines.n_unique() > _FEWEST_LINES:
            is_false |= too_common(lines, COMMONEST_SHARE, weeks)
        if name == "total_line":
            is_false |= lines < 2
        elif (lines == 0).sum() > 1:
            in_season = too_common(lines, _EVEN_SHARE, weeks.drop("week"))
            is_false |= (lines == 0) & (in_season | too_common(lines, _EVEN_SHARE, weeks))
        rows = findings.blank(rows, is_false, [name], "value", f"of {name} {how}")
    for bets in _OPPOSITE_BETS:
        if bets[0] in rows and any(map(pl.Series.count, rows[bets])):
            odds = pl.col(bets)
            # The chances of a bet and its opposite sum to 1 and the bookmaker's margin.
            chances = 0.5 - odds.sign() * (0.5 - 100 / (odds.abs() + 100))
            adds_up = pl.sum_horizontal(chances, ignore_nulls=False).is_between(0.95, 1.25)
            is_false_pair = ~adds_up | pl.any_horizontal(odds.abs() < 100)
            rows = findings.blank(rows, is_false_pair, bets, "value", f"of {bets[0]} {how}")
    return rows


def in_step_with_moneylines(games: pl.DataFrame, findings: Findings) -> pl.DataFrame:
    """Blank a game's spread and moneylines where they are far apart, since one of them is wrong.

    A spread that its file states twice is kept. CollegeFootballData swaps some bowls' moneylines.
    """
    if not games["home_moneyline"].count():
        return games
    home_logit, away_logit = (
        -odds.sign() * (odds.abs() / 100).log() for odds in map(pl.col, _MONEYLINES)
    )
    implied = _POINTS_PER_LOGIT * (home_logit - away_logit) / 2
    # Long odds are loosely set, so the room grows with the spread.
    is_apart = games.select((SPREAD - implied).abs() > 7 + implied.abs() * 0.75).to_series()
    is_doubted = is_apart & games["formatted_spread"].is_null()
    how = "left out for being far from the moneylines"
    games = findings.blank(games, is_doubted, ["spread_line"], "spread", how)
    how = "left out for being far from the spread"
    return findings.blank(games, is_apart, _MONEYLINES, "moneyline pair", how)


def with_lines(games: pl.DataFrame, lines: pl.DataFrame, findings: Findings) -> pl.DataFrame:
    """The games with the median of their lines, to the half point, in place of any of their own."""
    lines = lines[FILE, ROW, *WHEN, *TEAMS, *LINES, "bookmaker", "formatted_spread"]
    lines = lines.with_row_index("line")
    games = games.with_row_index("game")
    teams = team_names(games)
    keys = match_keys([*teams, *team_names(lines)])
    scheduled = set(map(keys.get, teams))
    known = {name: key for name, key in keys.items() if key in scheduled}
    placed = _games_of(lines, games, known, findings)
    lost = lines.join(placed, "line", "anti")
    if placed.is_empty():
        findings.add(
            "No line matches a game of the schedule. Lines find their games by a game_id column, "
            "or by home_team and away_team with a season."
        )
    unknown = sorted(set(team_names(lost)).difference(known))
    why = f", which has no team called {listing(unknown, 4)}" if unknown else ""
    findings.tidied(len(lost), "line", f"left out for want of a game in the schedule{why}")

    # At a neutral site, a bookmaker may list the other team at home.
    swapped = pl.when("swapped")
    spreads = pl.col("spread_line", "opening_spread")
    quotes = placed.with_columns(
        spreads * swapped.then(-1).otherwise(1) + 0,  # Adding 0 turns -0 into 0.
        home_moneyline=swapped.then("away_moneyline").otherwise("home_moneyline"),
        away_moneyline=swapped.then("home_moneyline").otherwise("away_moneyline"),
    )
    _check_books_agree(quotes, findings)
    # American odds skip from -100 to 100, so the gap is closed while the median is taken.
    prices = pl.col(_MONEYLINES)
    closing = ("spread_line", "total_line")
    medians = (
        quotes.select("game", "formatted_spread", FILE, ROW, *LINES, pl.coalesce("bookmaker", ROW))
        .unique(["game", "bookmaker", *LINES], keep="first", maintain_order=True)
        .group_by("game", maintain_order=True)
        .agg(
            _POINT_LINES.median(),
            (prices - 100 * prices.sign()).median(),
            pl.first("formatted_spread", FILE, ROW),
            pl.col(closing).quantile(0.5, "higher").name.suffix("_above"),
        )
    )
    # A median outvotes one wild line among three, but halfway between two is no line at all.
    medians = medians.hstack(games[TEAMS][medians["game"]])
    for name in closing:
        is_split = 2 * (medians[f"{name}_above"] - medians[name]) > _WIDEST_SPLIT
        how = f"of {name} left out because the bookmakers are over {_WIDEST_SPLIT} points apart"
        medians = findings.blank(medians, is_split, [name], "value", how)
    medians = medians.select(
        "game",
        "formatted_spread",
        (_POINT_LINES * 2).round() / 2,
        prices + 100 - 200 * (prices < 0),
    )
    # The schedule's odds were for its own lines.
    updated = games.update(medians, on="game")
    for odds, line in ODDS.items():
        updated = blanked(updated, updated[line].ne_missing(games[line]), odds)
    return updated


def _check_books_agree(quotes: pl.DataFrame, findings: Findings) -> None:
    """Refuse a file or bookmaker that favours the other team, which a median would blur."""
    sign = SPREAD.sign()
    others = sign.sum().over("game") - sign
    agreement = pl.col("agreement")
    goes_against = (agreement.count() >= 8) & (agreement.mean() < -0.5)
    findings.refuse(
        quotes.with_columns(agreement=(sign * others).sign().replace(0, None)),
        goes_against.over(FILE, "bookmaker"),
        "the spreads of this row's file or bookmaker favour the opposite teams to the same "
        "games' other lines. Give them all one sign.",
    )


def _games_of(
    lines: pl.DataFrame, games: pl.DataFrame, keys: dict[str, str], findings: Findings
) -> pl.DataFrame:
    """The lines that have a `game`, and whether their home and away teams are `swapped`.

    `keys` has only the names of the schedule's teams.
    """
    # Sites spell colleges their own way, so beside an id an unknown name contradicts nothing.
    teams = pl.col(TEAMS).replace_strict(keys, default=None)
    asked = lines.with_columns(teams, playoff=GAME_TYPE != "REG")
    listed = games.select("game", "listed_week", *WHEN, teams, "playoff")

    def agree(name: str, other: str = "") -> pl.Expr:
        return pl.col(name) == pl.col(f"{other or name}_right")

    home, away = TEAMS
    swapped = agree(home, away) | agree(away, home)
    in_season = agree("season").fill_null(True)
    has_its_teams = (agree(home) & agree(away)) | (agree(home, away) & agree(away, home))
    by_id = asked.join(listed, "game_id").filter(in_season, has_its_teams.fill_null(True))
    gap = pl.col("gap")
    by_teams = (
        asked.join(by_id, "line", "anti")
        .with_columns(PAIR)
        .join(listed.with_columns(PAIR), ["one", "other"])
        .filter(in_season, agree("playoff").fill_null(True))
        .with_columns(gap=_weeks_apart())
        .filter(gap <= 1, gap == gap.min().over("line"))
        .filter(~swapped | swapped.all().over("line"))
    )
    placed = pl.concat([by_id, by_teams], how="diagonal").sort("line")
    findings.refuse(
        placed,
        pl.col("line").is_duplicated(),
        "this line fits several games. Give the lines a season and a week, or a date.",
    )
    return placed.with_columns(swapped=swapped)


def _weeks_apart() -> pl.Expr:
    """Between a line and a game of its teams."""
    days = (DAY - pl.col("gameday_right")).dt.total_days().abs()
    ahead = pl.coalesce("listed_week", "week_right") - WEEK
    # Some sites count a week 0, and others do not.
    usual = ahead.filter(ahead.abs() <= 1).median().over("season_right").cast(pl.Int64)
    weeks = (ahead - usual.fill_null(0)).abs()
    # A postseason's weeks are counted in many ways, and often all called week 1.
    is_postseason = pl.col("playoff_right") & PLAYOFF.fill_null(WEEK == 1)
    by_week = pl.when(is_postseason).then(weeks.clip(0, 1)).otherwise(weeks)
    return pl.coalesce((days + 3) // 7, by_week, 0)
