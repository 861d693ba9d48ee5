"""What the ball is worth, by field position and clock. `tools/fit_field_value.py` fits it."""

import json
from dataclasses import dataclass
from functools import cache
from importlib import resources

import polars as pl

POINTS = {"touchdown": 7.0, "field_goal": 3.0, "safety": -2.0, "touchdown_against": -7.0}


@dataclass(frozen=True)
class FieldValue:
    """The expected next score of the half, for a team that starts a drive.

    Attributes:
        curve: A polynomial in the share of the field left to go, lowest power first.
        seconds_per_yard: The value fades as the clock runs below this for each yard to go.
        handover_yards: After each result, the yards to goal from which opponents usually start.
        seasons: The seasons that it was fitted on.
    """

    curve: list[float]
    seconds_per_yard: float
    handover_yards: dict[str, float]
    seasons: str

    def at(self, yards: pl.Expr, seconds: pl.Expr) -> pl.Expr:
        """The value with `yards` to goal and `seconds` left in the half, null if not known."""
        value = pl.lit(0.0)
        for weight in reversed(self.curve):
            value = value * yards / 100 + weight
        fade = 1 - (-seconds / (self.seconds_per_yard * (yards + 1))).exp()
        return value * fade.fill_null(1.0)


@cache
def field_value() -> FieldValue:
    """The curve that ships with playfit."""
    text = (resources.files(__package__) / "field_value.json").read_text("utf-8")
    return FieldValue(**json.loads(text))
