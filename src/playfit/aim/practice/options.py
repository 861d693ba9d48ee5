"""The names and limits of a practice, importable without NumPy."""

from enum import StrEnum

MAX_SHOTS = 100_000
MAX_COURTS = 1_000
MAX_PLAYED = 2_000_000
"""The most shots that one policy takes on one task, over all its courts."""


class Task(StrEnum):
    HOOPS = "hoops"
    SHOOTER = "shooter"


class Policy(StrEnum):
    KNN = "knn"
    PLANE = "plane"
    GP = "gp"
    AIMER = "aimer"
    ORACLE = "oracle"
