"""Walking forward through a league whose spread of strengths is not known at the start.

Filters for several spreads walk side by side, and each week is forecast by the one that has done
best until then. Those that fall far behind drop out.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from playfit.football.forecasting.design import Design, Round
from playfit.football.forecasting.filtering import Filter
from playfit.football.forecasting.settings import Settings

SPREADS = (1.0, 0.5, 2.0, 4.0)
"""How widely teams may differ, for the luck in their games, as multiples of the NFL's."""

_HEAD_START = 3.0  # for the NFL's spread, in log likelihood
_HOPELESS = 8.0
_CONTEST_GAMES = 1_000  # by then, any that are still close forecast much alike


@dataclass(frozen=True)
class Moment:
    """The end of a week's round.

    Attributes:
        round: The week and its games.
        forecaster: The filter that was in the lead before the week.
        scale: Its `settled_scale` before the week.
        leader: The filter that is in the lead after it.
        spread: The leader's spread.
    """

    round: Round
    forecaster: Filter
    scale: float
    leader: Filter
    spread: float


def walk(design: Design, settings: Settings, *, past_lines: bool) -> Iterator[Moment]:
    """Yield after each week. The filters change as the walk goes on, so read them at once."""
    filters = {
        spread: Filter(design, settings.widened(spread), past_lines=past_lines)
        for spread in SPREADS
    }
    best = SPREADS[0]
    for round_ in design.rounds:
        forecaster, rows = filters[best], design.rows(round_.games)
        scale = forecaster.settled_scale
        for each in filters.values():
            each.walk(round_, rows)
        if len(filters) > 1:
            scores = {at: each.evidence + _HEAD_START * (at == 1) for at, each in filters.items()}
            best = max(scores, key=lambda spread: scores[spread])
            floor = scores[best] - (_HOPELESS if forecaster.games < _CONTEST_GAMES else 0)
            filters = {at: each for at, each in filters.items() if scores[at] >= floor}
        yield Moment(round_, forecaster, scale, filters[best], best)
