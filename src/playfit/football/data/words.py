"""The words that we know, as closed lists. To know a further word, add it to its meaning here.

Any other word stops the reading, and the user says what it means. The exceptions are a division,
which a team's conference can tell instead, and a `location` column that names places.

Words match whatever their case, spacing, punctuation and numbers, so `Final/2OT` is `final ot`.
"""

import re
from collections.abc import Mapping
from functools import lru_cache

import polars as pl

from playfit.io import cells
from playfit.io.tables import name_key

Words = Mapping[str, str]
"""What the user says that some words or names mean."""

# Besides punctuation and digits: ESPN's STATUS_ prefix, the prefix that Python gives the enums of
# CollegeFootballData's client, and a Super Bowl's Roman numeral.
_IGNORED = r"^(status_|seasontype\.|playoffround\.|divisionclassification\.)"
_IGNORED += r"|(?<=bowl )[ivxl]+$|[^\w@]|[\d_]"

_ALL_KEYS: set[str] = set()


@lru_cache(10_000)
def _key(word: str) -> str:
    return re.sub(_IGNORED, "", word.casefold())


class Vocabulary:
    """The words that one kind of column may hold.

    Args:
        choices: The meanings to offer to a user whose word is unknown.
        meanings: For each meaning, its other words, with commas between them.
    """

    def __init__(self, choices: str, **meanings: str) -> None:
        self.choices = choices
        self._known = {
            _key(word): meaning
            for meaning, words in meanings.items()
            for word in (meaning, *words.split(","))
        }
        _ALL_KEYS.update(self._known)

    def read(self, written: pl.Series, own_words: Words | None = None) -> pl.Series:
        """Each cell's meaning, or null. `own_words` holds the user's, by their `name_key`."""
        return cells.mapped(written, lambda word: self.meaning(word, own_words or {}))

    def meaning(self, word: str, own_words: Words) -> str | None:
        meant = _key(own_words.get(name_key(word), word))
        # The user's word may be for another column, as where Final is a stage and a status.
        is_for_another = meant in _ALL_KEYS and meant not in self._known
        return self._known.get(_key(word) if is_for_another else meant)


# SPRING is the college season of 2020 that was played in 2021. A bare "Division", "Conference" or
# "Final" is left out on purpose, since regular games are often described that way.
_GAME_TYPES = {
    "REG": "r, regular, regular season, reg season, non-conference, non-conf, non-division",
    "SPRING": "spring regular",
    "PRE": "preseason, pre week, preseason week, hof, hall of fame, pro bowl, all-star, "
    "exhibition, scrimmage, friendly",
    "WC": "wild card, wild card round, wild card weekend, wild card playoffs, afc wild card, "
    "nfc wild card",
    "DIV": "divisional, divisional round, division round, divisional playoffs, afc divisional, "
    "nfc divisional",
    "CON": "conf champ, conf championship, conference championship, conference championships, "
    "conference championship game, conference final, conference finals, conference round, ccg, "
    "afc championship, nfc championship, afc champ, nfc champ",
    "SB": "super bowl",
    "POST": "postseason, spring postseason, playoff, playoffs, bowl, bowls, bowl game, cfp, "
    "third place, consolation",
    "first_round": "cfp first round",
    "quarterfinal": "quarterfinals, qf, cfp quarterfinal",
    "semifinal": "semifinals, semi, semis, sf, cfp semifinal",
    "championship": "championship game, national championship, cfp national championship, "
    "grand final",
}
_TYPE_CHOICES = "REG, PRE, POST, WC, DIV, CON or SB"
GAME_TYPES = Vocabulary(_TYPE_CHOICES, **_GAME_TYPES)

# Under the header of a week or a round, those three words can only be rounds. Many leagues call a
# week a round, and a bare number has the empty key.
_ROUNDS = _GAME_TYPES | {
    "REG": _GAME_TYPES["REG"] + ", round, week,",
    "DIV": _GAME_TYPES["DIV"] + ", division",
    "CON": _GAME_TYPES["CON"] + ", conference",
    "championship": _GAME_TYPES["championship"] + ", final, finals",
}
ROUNDS = Vocabulary(_TYPE_CHOICES, **_ROUNDS)

# A column of flags. FiveThirtyEight's holds the initials of the rounds.
PLAYOFF_FLAGS = Vocabulary(
    _TYPE_CHOICES, **_GAME_TYPES | {"WC": "w", "DIV": "d", "CON": "c", "SB": "s"}
)

STATUSES = Vocabulary(
    "played, scheduled, postponed or cancelled",
    played="f, final, ot, overtime, f ot, final ot, final overtime, ft, full time, aot, finished, "
    "complete, completed, closed, post, ended, done, boxscore, forfeit",
    cancelled="canceled, no contest, abandoned",
    postponed="ppd, suspended, delayed, rescheduled, rained out, rainout",
    scheduled="pre, pregame, preview, upcoming, not started, ns, unplayed, tba, tbd, created, "
    "future, in, in progress, live, halftime, end period, q",
)

VENUES = Vocabulary(
    "home, away or neutral",
    home="vs, h",
    away="@, at, a",
    neutral="n, neutral site, neutral field, neutral ground, neutral venue",
)

DIVISIONS = Vocabulary(
    "FBS, FCS, II or III",
    FBS="i-a, division i-a",
    FCS="i-aa, division i-aa",
    II="d-ii, division ii",
    III="d-iii, division iii",
    lower="naia",
)

POLLS = Vocabulary(
    "",
    committee="cfp, cfp rankings, playoff committee, playoff committee rankings, "
    "college football playoff, college football playoff rankings",
)

NOT_TEAMS = Vocabulary(
    "",
    bye="bye week, open, open date, open week, off, idle, no game",
    undecided="tba, tbd, to be decided, seed, winner, loser, winner game, loser game, winner qf, "
    "winner sf, loser sf, winner semifinal, loser semifinal, sf winner, semifinal winner",
)

DRIVE_RESULTS = Vocabulary(
    "Touchdown, Field Goal, Missed FG, Punt, Downs, Interception, Fumble, Safety or End of Half",
    touchdown="td, rushing td, passing td, rush td, pass td, rushing touchdown, passing touchdown, "
    "offensive touchdown, rushing td td, passing td td",
    field_goal="fg, fg good, field goal good, made fg, fg made, made field goal, field goal made",
    missed_field_goal="missed fg, fg missed, fg miss, field goal missed, fg no good, "
    "field goal no good, blocked fg, fg blocked, blocked field goal, field goal blocked, "
    "blocked fg downs, missed fg downs",
    punt="blocked punt, punt blocked, blocked punt downs",
    downs="turnover on downs, poss on downs, loss of downs, on downs",
    interception="int, intercepted, intercepted pass",
    fumble="fum, fumble lost, lost fumble",
    turnover="giveaway",
    safety="sf, fumble safety, blocked punt safety",
    # CollegeFootballData adds TD to a drive's result when its last play was run back.
    touchdown_against="opp touchdown, opponent touchdown, defensive touchdown, def td, pick six, "
    "int td, int return td, int return touch, interception td, interception touchdown, "
    "interception return touchdown, fumble td, fumble touchdown, fumble return td, "
    "fumble return touchdown, punt td, punt return td, punt return td td, punt return touchdown, "
    "blocked punt td, blocked punt touchdown, blocked fg td, blocked fg touchdown, missed fg td, "
    "fg missed td, fg td, downs td, turnover on downs td, end of half td, end of game td, "
    "kickoff return td",
    end_of_half="end of game, end of 4th quarter, end of regulation, end half, end game, half, "
    "halftime, eoh, eog, clock, kneel",
    # The last play of a drive that was not classified says nothing of how it ended.
    unknown="uncategorized, uncategorised, kickoff, rush, sack, pass, pass complete, incomplete, "
    "penalty, timeout, lateral, net rcv, missed pat return, 2pt pass failed, "
    "possession for ot drives, fg good td",
)
