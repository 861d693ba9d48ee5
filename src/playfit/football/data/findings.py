"""What reading finds in a user's tables: problems, which are all told in one run, and notes."""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from string import Template
from typing import SupportsInt

import polars as pl

from playfit.errors import InputError, argument, counted, listing
from playfit.football.data.expressions import blanked
from playfit.football.data.layouts import with_layouts
from playfit.football.data.words import Vocabulary, Words
from playfit.io.cells import blank_column
from playfit.io.tables import ROW, Column, Table, name_key

FILE = "_file"
"""The column that holds the position of each row's table."""

Condition = pl.Expr | pl.Series
Notes = tuple[str, ...]

_PROBLEMS_TOLD = 10
_TYPES = {"text": pl.String, "number": pl.Float64, "flag": pl.Boolean}


def column_option(role: str, header: str = "HEADER") -> str:
    """What the user types to say which column has a role."""
    return argument("columns", {role: header})


def word_option(word: str, meaning: str) -> str:
    """What the user types to say what a word means."""
    return argument("words", {word: meaning})


class Findings:
    """Collects problems until `stop`, so that the user can put them all right at once.

    Attributes:
        tables: The tables being read. A row is known by its `FILE` and `ROW`.
        words: What the user says that some words mean, by their `name_key`.
        notes: What was assumed or left out, for the user to check. Anything unsafe is a problem.
        problems: What cannot be read as it stands, with its remedy, and the seasons that it
            touches. A problem with no season touches them all.
    """

    def __init__(self, tables: Iterable[Table], words: Words | None = None) -> None:
        self.tables = list(map(with_layouts, tables))
        self.words = {name_key(word): meaning for word, meaning in (words or {}).items()}
        self.notes: list[str] = []
        self.problems: dict[str, set[int]] = {}
        self._cleaning: list[str] = []
        self._needed: set[str] = set()  # the columns that cannot be left unread

    def rows_of(
        self, table: Table, columns: Sequence[Column], by_order: bool = False
    ) -> pl.DataFrame:
        """These columns of a table, with `FILE` and `ROW`. Those that it lacks are blank."""
        rows = table.read(columns, by_order=by_order, on_typo=self.add)
        self._needed.update(column.name for column in columns if not column.optional)
        present = rows.columns
        blanks = [
            blank_column(column.name, len(rows), _TYPES.get(column.kind, pl.Int64))
            for column in columns
            if column.name not in present
        ]
        return rows.hstack(blanks).with_columns(_file=self.tables.index(table))

    def from_each(
        self, tables: Iterable[Table], read: Callable[[Table, "Findings"], pl.DataFrame]
    ) -> pl.DataFrame:
        """The rows that `read` gives for each of these tables."""
        return pl.concat(
            [read(table, self) for table in tables], how="diagonal_relaxed", rechunk=True
        )

    def meanings(self, rows: pl.DataFrame, column: str, vocabulary: Vocabulary) -> pl.Series:
        """What each cell of the column means. A word that is not in the vocabulary is refused."""
        written = rows[column]
        meant = vocabulary.read(written, self.words)
        if meant.count() < written.count():
            is_unknown = meant.is_null() & written.is_not_null()
            unknown = written.filter(is_unknown).unique(maintain_order=True).str.head(60)
            problem = (
                f"the {column} {listing(map(repr, unknown), 4)} is unknown. Say whether it means "
                f"{vocabulary.choices}, with {word_option(unknown[0], 'MEANING')}."
            )
            if column not in self._needed:
                problem += f" Or leave the column unread, with {column_option(column, 'none')}."
            self.refuse(rows, is_unknown, problem)
        return meant

    def add(self, problem: object, rows: pl.DataFrame | None = None) -> None:
        """Record a problem. It touches the seasons of these rows, or else every season."""
        seasons = self.problems.setdefault(str(problem), set())
        if rows is not None:
            for column in rows.select("^(other_)?season$"):
                seasons.update(column.drop_nulls())

    def refuse(self, rows: pl.DataFrame, is_wrong: Condition, problem: str) -> pl.DataFrame:
        """Record a problem if any rows are wrong, and return the others.

        In `problem`, `$name` stands for a cell of the first wrong row.
        """
        if not _count(rows, is_wrong):
            return rows
        wrong = rows.filter(is_wrong)
        self.add(self._about(wrong, problem), wrong)
        return rows.remove(is_wrong)

    def note(self, rows: pl.DataFrame, where: Condition, remark: str) -> None:
        """As `refuse`, for something that the user should check but that is safe to assume."""
        if _count(rows, where):
            self.notes.append(self._about(rows.filter(where), remark))

    def _about(self, rows: pl.DataFrame, template: str) -> str:
        """A message about the first of these rows, which points to the others."""
        first = rows.row(0, named=True)
        text = Template(template).safe_substitute({name: _shown(first[name]) for name in first})
        others = [
            row if file == first[FILE] else f"{row} of {self.tables[file].name}"
            for file, row in rows[FILE, ROW].unique(maintain_order=True).rows()[1:]
        ]
        if others:
            text += f" See also row{'s' * (len(others) > 1)} {listing(others, 4)}."
        return str(self.tables[first[FILE]].error(first[ROW], text))

    def tidied(self, count: SupportsInt, noun: str, how: str) -> None:
        """Record routine cleaning, as in 3 games `how`, unless the count is 0."""
        if count:
            self._cleaning.append(f"{counted(int(count), noun)} {how}")

    def leave_out(
        self, rows: pl.DataFrame, where: Condition, noun: str, why: str, most: float = math.inf
    ) -> pl.DataFrame:
        """The rows without those for which the condition holds, as routine cleaning.

        More than `most` such rows are no routine, and are refused.
        """
        count = _count(rows, where)
        if count > most:
            return self.refuse(rows, where, f"there are too many {noun}s {why}. Fill them in.")
        self.tidied(count, noun, f"{why} left out")
        return rows.remove(where) if count else rows

    def blank(
        self, rows: pl.DataFrame, where: Condition, columns: Sequence[str], noun: str, how: str
    ) -> pl.DataFrame:
        """The rows with these columns blank where the condition holds, as routine cleaning.

        The note points to the first such row, and names its teams if it has them.
        """
        if not _count(rows, where):
            return rows
        found = rows.filter(where)
        first = found.row(0, named=True)
        game = ": {away_team} at {home_team}".format_map(first) if first.get("home_team") else ""
        place = f"{self.tables[first[FILE]].name}, row {first[ROW]}{game}"
        self.tidied(len(found), noun, f"{how} (as in {place})")
        return blanked(rows, where, *columns)

    def stop(self, needed: Collection[int] | None = None) -> None:
        """Raise the problems that touch the `needed` seasons, which by default are all of them."""
        told = [
            problem
            for problem, seasons in self.problems.items()
            if needed is None or not seasons or seasons.intersection(needed)
        ]
        if len(told) > _PROBLEMS_TOLD:
            told[_PROBLEMS_TOLD:] = [f"And {counted(len(told) - _PROBLEMS_TOLD, 'more problem')}."]
        if told:
            raise InputError("\n".join(told))

    def stop_if_empty(self, rows: pl.DataFrame, noun: str = "game") -> None:
        """Stop where the rows that were refused or left out were all that there was."""
        if rows.is_empty():
            self.stop()
            problem = f"{self.tables[0].name} has no {noun}s to read. Give a row for each {noun}."
            raise InputError(" ".join([*self.all_notes(), problem]))

    def all_notes(self) -> Notes:
        """The notes, with those that most need checking first, and routine cleaning in one line."""
        notes = self.notes + [note for table in self.tables for note in table.notes]
        if self._cleaning:
            notes.append(f"Tidied in reading: {'; '.join(self._cleaning)}.")
        return tuple(dict.fromkeys(notes))


def _count(rows: pl.DataFrame, where: Condition) -> int:
    if rows.is_empty():
        return 0
    holds = where if isinstance(where, pl.Series) else rows.select(where).to_series()
    return int(holds.sum())


def _shown(cell: object) -> str:
    return f"{cell:g}" if isinstance(cell, float) else str(cell)[:150]
