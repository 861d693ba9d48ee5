"""What says that a shot went in: a header that we know, or the user's word.

With neither, every row is a make, as in a hand-tuned table. That is assumed only where no unread
column could say otherwise. A column's values are never taken for outcomes, only asked about.
"""

import re
from collections.abc import Sequence
from itertools import combinations

import polars as pl

from playfit.aim.log.layout import MADE, NO_OUTCOME, LogLayout, header_and_value
from playfit.aim.log.texts import equals, texts_of
from playfit.errors import InputError, argument, listing
from playfit.io import cells
from playfit.io.tables import Column, Table, name_key

ALL_MAKES = "has no outcome column (made), so every row is a make."

# Headers, as `name_key` spells them.
_MEANS_MISSED = re.compile("(is|was)?(miss|missed|fail|failed|failure)")
_RESULT_HEADERS = {
    *("score", "points", "pts", "ring", "rings", "makes", "hits", "misses"),
    *("error", "missamount", "missdistance", "accuracy"),
}
_BOOKKEEPING = {
    *("id", "date", "day", "session", "sessionid", "sessionno", "match", "event"),
    *("note", "notes", "comment", "comments", "remark", "remarks"),
    *("player", "playerid", "by", "tunedby", "author", "operator"),
}

_BLANK = "blank"  # what the user types for the value of an empty cell
_MOST_KINDS = 12  # an archer's rings, with a miss and the inner ten
_CODES = [-1.0, 0.0, 1.0, 2.0, 3.0]


def named_outcomes(table: Table, layout: LogLayout, column: pl.Series) -> pl.Series:
    """Whether each shot went in, by the column that the user named."""
    header, value_of_a_make = header_and_value(layout.outcome)
    if value_of_a_make == _BLANK:
        return column.is_null()
    if value_of_a_make:
        made = equals(column, value_of_a_make)
        if column.count() and not made.any():
            table.notes.append(
                f"{table.name} has no make, since {header} is never {value_of_a_make}. "
                f"It holds {listing(column.drop_nulls().unique().sort(), 4)}."
            )
        return made
    if _MEANS_MISSED.fullmatch(name_key(header)):
        raise InputError(
            f"{table.name}: a 1 in {header!r} would be a miss. Say which value is a make, as in "
            f"{argument('outcome', f'{header}=0')}."
        )
    return column


def refuse_rivals(table: Table, layout: LogLayout, made: pl.Series) -> None:
    """Stop if two known headers, such as `hit` and `scored`, disagree.

    `made` itself is believed over the others, unless it has no miss and so may be a default.
    """
    keys = set(MADE.keys) - set(map(name_key, layout.variables))
    rivals = [header for header in table.header if name_key(header) in keys]
    if len(rivals) < 2 or (MADE.name in map(name_key, rivals) and False in made):
        return
    outcomes = [cells.parse(text, "outcome", None) for text in texts_of(table, rivals).values()]
    if any((one != other).any() for one, other in combinations(outcomes, 2)):
        raise InputError(
            f"{table.name} has the columns {listing(rivals)}, which disagree. Say which is the "
            f"outcome, as in {argument('outcome', rivals[-1])}."
        )


def assume_all_makes(
    table: Table, layout: LogLayout, read: Sequence[Column], rows: pl.Series
) -> None:
    """Note that these rows are all makes, or stop if the columns not `read` leave any doubt."""
    otherwise = f"If every row is a make, give {argument('outcome', NO_OUTCOME)}."
    unread = set(table.header) - set(map(table.header_of, read))
    questions = []
    for at, text in texts_of(table, unread, rows).items():
        header = table.header[at]
        if text.count() and _could_be_outcome(header, text):
            # The likeliest is named like an outcome, and then has nearly two values.
            unlikeness = not is_named_like_outcome(header), abs(text.n_unique() - 2), at
            questions.append((unlikeness, _question(header, at, text)))
    if questions:
        _, question = min(questions)
        raise InputError(f"{table.name} has no column called made, but {question} {otherwise}")
    if layout.miss or layout.score:
        raise InputError(
            f"{table.name} says how shots missed, but has no column called made. Name the one "
            f"that says which went in with {argument('outcome')}. If a make's miss is left "
            f"empty, give {argument('outcome', f'HEADER={_BLANK}')}. {otherwise}"
        )
    table.notes.append(f"{table.name} {ALL_MAKES}")


def is_named_like_outcome(header: str) -> bool:
    """Whether it ends in one of the known names, as `is_make` and `NT:/Shooter/Made` do."""
    return name_key(header).endswith(tuple(MADE.keys))


def _could_be_outcome(header: str, text: pl.Series) -> bool:
    """Whether to ask about an unread column with this header and these cells."""
    key = name_key(header)
    values = text.drop_nulls().str.to_lowercase().unique()
    meanings = set(cells.parse(values, "outcome", None))
    numbers = cells.parse(text.drop_nulls(), "number", None)
    is_numeric = not numbers.has_nulls()
    mentions_a_miss = False in meanings or values.str.contains(r"\bmiss(ed)?\b").any()
    if mentions_a_miss and not is_numeric:  # even among notes
        return True
    if key in _BOOKKEEPING:
        return False
    if len(values) == 1 and not text.has_nulls():
        return meanings == {False}  # any other constant could only mean that all were makes
    if key in _RESULT_HEADERS or _MEANS_MISSED.fullmatch(key) or is_named_like_outcome(header):
        return True
    has_few_kinds = len(values) <= max(2, min(_MOST_KINDS, len(numbers) / 2))
    if not is_numeric:
        return has_few_kinds and not values.str.contains(r"\d").all()  # not dates or versions
    # A count of makes rises by one at some shots. A match's number does so at only a few.
    steps = numbers.diff().drop_nulls()
    if set(steps) == {0, 1} and steps.sum() > len(steps) / 4:
        return True
    # A miss scores nothing, or else a make has no error. A hood at 30 or 45 is neither.
    zeros = (numbers == 0).sum()
    is_zero_common = zeros > max(1, len(numbers) / 10)
    is_coded = zeros > 0 or numbers.is_in(_CODES).all()
    return is_zero_common or (has_few_kinds and is_coded)


def _question(header: str, at: int, text: pl.Series) -> str:
    """What a column holds, and what to type to make it the outcome."""
    values = text.unique().sort()
    is_plain = cells.parse(values, "outcome", None).count() == values.count()
    if not name_key(header):
        remedy = argument("columns", {MADE.name: at + 1})
    elif is_plain and not _MEANS_MISSED.fullmatch(name_key(header)):
        remedy = argument("outcome", header)
    else:
        remedy = argument("outcome", f"{header}=VALUE_OF_A_MAKE")
    column = repr(header) if header else f"column {at + 1}"
    held = listing(values.fill_null(_BLANK), 4)
    return f"{column} holds {held}. If that says which shots went in, give {remedy}."
