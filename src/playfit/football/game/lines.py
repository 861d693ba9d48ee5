"""Bets and odds as people write them. pages/static/bets.js reads the same texts.

    expected value = P(win) x profit - P(loss)

for a stake of 1, which a push refunds. The profit is a / 100 at American odds of +a, 100 / a at -a,
and d - 1 at decimal odds of d.
"""

import math
import re
from dataclasses import dataclass, replace
from typing import Literal

from playfit.errors import InputError
from playfit.football.data.teams import match_team
from playfit.football.game.distribution import Distribution, Quantity
from playfit.football.game.market import no_vig_chance

Market = Literal["spread", "total", "team total", "moneyline"]

_POINTS = r"\d{1,3}(?:[.,]\d*|\s1/2|\s\.5)?|[.,]\d+"
_SIGN = r"[-+]|\sby\s|^|\s(?=p)"  # a bare margin needs none, and nor does a pick
# Over or under stands before a total or after it, but not both.
_DIRECTION_BEFORE = rf"(?:o/u\s*|(?P<direction>over|under|o|u)(?!\s*(?:{_POINTS})\s*[ou])\s*)?"
_DIRECTION_AFTER = r"(?:\s*(?P<suffix>over|under|o|u))?"
_TOTAL = rf"{_DIRECTION_BEFORE}(?P<line>{_POINTS}){_DIRECTION_AFTER}"
# After a mere space only signed American odds are taken, since `3.5` could as well be a line.
_AMERICAN = r"[\s=]*(?P<american>[-+]\d{3,6}|\bev(?:ens?)?)"
_ODDS = rf"(?:\s*(?:@|\sat\s|\()\s*(?P<odds>[^\s)]+)\)?|{_AMERICAN})?"
_FORMS: dict[Market, str] = {
    "spread": rf"(?:(?P<team>.+?)[\s=]*)??(?P<sign>{_SIGN})\s*(?P<line>{_POINTS}|pk|pick)",
    "total": _TOTAL,
    "team total": rf"(?P<team>.+?)[\s=]+{_TOTAL}",
    "moneyline": r"(?P<team>.+?)(?:\s+ML)?",
}
BET_FORMS = {market: form + _ODDS for market, form in _FORMS.items()}
"""A regular expression for each market's bets."""
_EXAMPLES: dict[Market, str] = {
    "spread": 'the home margin, such as 3.5, or as "{0} -3.5" or "{0} -3.5 at -110"',
    "total": 'a number of points, such as 47.5, or as "under 47.5 at -110"',
    "team total": '"{0} 24.5" or "{0} under 24.5 at -115"',
    "moneyline": '"{0} -150" or "{0} at 1.67"',
}
_LONGEST_TEXT = 200
_LEAST_ODDS = 100  # American odds start here, and no spread comes near


@dataclass(frozen=True)
class Bet:
    """One side of one market.

    Attributes:
        market: The kind of bet.
        line: What its `quantity` must be over or under. A moneyline's is 0.
        over: Whether the bet wins above the line: for a margin, whether it backs the home team.
        quantity: What it is on.
        profit: What a stake of 1 wins, if odds were quoted.
        team: The team that its text named, as it was typed.
        names_a_side: Whether its text named a team, or over or under.
    """

    market: Market
    line: float
    over: bool
    quantity: Quantity = Quantity.MARGIN
    profit: float | None = None
    team: str | None = None
    names_a_side: bool = True

    @property
    def chance_above(self) -> float:
        """The chance of ending above the line that its odds imply, pushes aside."""
        wins = no_vig_chance(self.profit) if self.profit else 0.5
        return wins if self.over else 1 - wins

    def chances(self, points: Distribution) -> list[float]:
        """The chances that it wins, pushes and loses, given one distribution of what it is on."""
        results = [side(self.line).item() for side in (points.above, points.exactly, points.below)]
        return results if self.over else results[::-1]

    def value(self, win: float, loss: float) -> float | None:
        """The mean gain on a stake of 1 at these chances, if it has odds."""
        return self.profit and win * self.profit - loss

    def text(self, home: str, away: str) -> str:
        """As a bookmaker lists it: `NE -3.5`, `NE under 24.5`."""
        backed = home if self.over else away
        handicap = -self.line if self.over else self.line
        points = f"{'over' if self.over else 'under'} {self.line:g}"
        return {
            "spread": f"{backed} {handicap:+zg}" if handicap else f"{backed} PK",
            "total": points,
            "team total": f"{home if self.quantity is Quantity.HOME_POINTS else away} {points}",
            "moneyline": f"{backed} to win",
        }[self.market]

    def priced(self, profit: float | None) -> list["Bet"]:
        """At these odds, unless it has its own. If it named no side, both sides get them."""
        if profit is None or self.profit is not None:
            return [self]
        sides = [self.over] if self.names_a_side else [True, False]
        return [replace(self, over=over, profit=profit) for over in sides]


def read_bet(market: Market, typed: str | float) -> Bet | None:
    """A bet from its text, or None. Any `team` that it names is taken to be at home."""
    text = _plain_signs(typed)
    found = len(text) <= _LONGEST_TEXT and re.fullmatch(BET_FORMS[market], text, re.IGNORECASE)
    if not found:
        return None
    parts = {name: part for name, part in found.groupdict().items() if part}
    team = parts.get("team")
    odds = parts.get("odds") or parts.get("american")
    written = parts.get("line", "pk").lower()
    decimal = re.sub(r"\s(1/2|\.5)", ".5", written).replace(",", ".")
    line = 0.0 if written.startswith("p") else float(decimal)
    # "KC +3" makes KC the underdog, but a bare margin is the other way round.
    if parts.get("sign") == ("+" if team else "-"):
        line = 0 - line  # Unlike -line, this is never -0.0.
    direction = parts.get("direction") or parts.get("suffix", "")
    names_a_side = direction if market.endswith("total") else team
    profit = parse_odds(odds) if odds else None
    over = not direction.startswith(("u", "U"))
    return Bet(market, line, over, profit=profit, team=team, names_a_side=bool(names_a_side))


def parse_bet(market: Market, typed: str | float, home: str, away: str) -> Bet:
    """A bet on one game. One that names no side is on the home team, or the over."""
    bet = read_bet(market, typed)
    advice = f"Give a {market} as {_EXAMPLES[market].format(home)}"
    if bet is None:
        raise InputError(f"{advice}, not {str(typed)[:_LONGEST_TEXT]!r}.")
    team = bet.team and match_team(bet.team, [home, away])
    if bet.team and not team:
        raise InputError(
            f"{bet.team!r} is not in this game, or a sign is missing. Name {home} or {away}. "
            f"{advice}."
        )
    if market.endswith("total"):
        whose = {None: Quantity.TOTAL, home: Quantity.HOME_POINTS, away: Quantity.AWAY_POINTS}
        return replace(bet, quantity=whose[team])
    if abs(bet.line) >= _LEAST_ODDS:
        raise InputError(
            f"{typed!r} looks like odds, not a spread. For a team to win, give a moneyline, or "
            f'write "{team or home} PK at -150".'
        )
    return replace(bet, line=0 - bet.line, over=False) if team == away else bet


def parse_odds(typed: str | float) -> float:
    """The profit on a stake of 1, from `-110`, `+150`, `1.91`, `10/11` or `evens`."""
    text = _plain_signs(typed).lower().replace(",", ".")
    if text in ("ev", "even", "evens"):
        return 1.0
    fraction = re.fullmatch(r"([1-9]\d{0,5})/([1-9]\d{0,5})", text)
    if fraction:
        return int(fraction[1]) / int(fraction[2])
    if re.fullmatch(r"[-+]?\d{1,6}(\.\d*)?", text):
        odds = float(text)
        if isinstance(typed, str) and text[0].isdigit() and odds >= _LEAST_ODDS:
            raise InputError(f"Give the odds {text} their sign: -{text} or +{text}.")
        if abs(odds) >= _LEAST_ODDS:
            return odds / 100 if odds > 0 else -100 / odds
        if odds > 1 and not text.startswith("+"):
            return odds - 1
    raise InputError(
        f"Give odds as American (-110, +150), decimal (1.91) or a fraction (10/11), not {text!r}."
    )


def moneyline(win: float, lose: float) -> float:
    """Fair American odds, a tie being refunded. They are infinite for a certainty."""
    if math.isclose(win, lose):  # or rounding would choose between -100 and +100
        return 100.0
    if win > lose:
        return -100 * win / lose if lose else -math.inf
    return 100 * lose / win if win else math.inf


def spread_text(home_margin: float, home: str, away: str) -> str:
    """A line as people say it, naming the favourite: `NE by 3.5`."""
    if home_margin == 0:
        return "even"
    return f"{home if home_margin > 0 else away} by {abs(home_margin):g}"


def _plain_signs(typed: str | float) -> str:
    """Replace the minus sign and the half that bookmakers' pages use."""
    return str(typed).strip().replace("\u2212", "-").replace("\u00bd", ".5")
