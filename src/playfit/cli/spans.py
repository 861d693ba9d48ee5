"""Ranges of weeks or seasons, as people type them."""

import re

from playfit.errors import InputError


def parse_span(text: str, what: str, example: str) -> range:
    """`A-B`, both included, or a single number."""
    found = re.fullmatch(r"\s*(\d{1,4})\s*(?:[-:\u2013]\s*(\d{1,4})\s*)?", text)
    if found is None or int(found[1]) > int(found[2] or found[1]):
        raise InputError(
            f"Give {what} as one number or a range such as {example}, the earlier first, "
            f"not {text!r}."
        )
    return range(int(found[1]), int(found[2] or found[1]) + 1)
