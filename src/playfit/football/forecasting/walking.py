"""Walking forward through a league whose kind is not known at the start.

Filters for several kinds walk side by side, and each week is forecast by the one that has done
best until then. Those that fall far behind drop out.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from playfit.football.forecasting.design import Design, Round
from playfit.football.forecasting.filtering import Filter
from playfit.football.forecasting.settings import NFL, LeagueKind, Settings

KINDS = (
    NFL,
    LeagueKind(0.5, steadiness=2),
    LeagueKind(2),
    LeagueKind(4),
    LeagueKind(1.5, steadiness=5),
)

_HEAD_START = 3.0  # for the NFL's kind, in log likelihood
_HOPELESS = 8.0
_CONTEST_GAMES, _CONTEST_SEASONS = 750, 3  # after both, any that are still close are much alike


@dataclass(frozen=True)
class Moment:
    """The end of a week's round.

    Attributes:
        round: The week and its games.
        forecaster: The filter that was in the lead before the week.
        scale: Its `Scorecard.scale` before the week.
        leader: The filter that is in the lead after it.
        kind: The kind of league that the leader is set for.
    """

    round: Round
    forecaster: Filter
    scale: float
    leader: Filter
    kind: LeagueKind


def walk(design: Design, settings: Settings, *, past_lines: bool) -> Iterator[Moment]:
    """Yield after each week. The filters change as the walk goes on, so read them at once."""
    if not design.fixtures.is_nfl_sized:
        settings = replace(settings, stretch=1.0)
    filters = {
        kind: Filter(design, settings.adapted(kind), past_lines=past_lines) for kind in KINDS
    }
    best, first_season = NFL, design.rounds[0].week.season
    for round_ in design.rounds:
        forecaster = filters[best]
        scale = forecaster.scorecard.scale
        for each in filters.values():
            each.walk(round_)
        if len(filters) > 1:
            scores = {kind: each.scorecard.evidence for kind, each in filters.items()}
            scores = {kind: score + _HEAD_START * (kind == NFL) for kind, score in scores.items()}
            best = max(scores, key=lambda kind: scores[kind])
            is_over = (
                forecaster.scorecard.games >= _CONTEST_GAMES
                and round_.week.season >= first_season + _CONTEST_SEASONS
            )
            floor = scores[best] - (0 if is_over else _HOPELESS)
            filters = {kind: each for kind, each in filters.items() if scores[kind] >= floor}
        yield Moment(round_, forecaster, scale, filters[best], best)
