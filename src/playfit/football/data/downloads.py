"""Downloading files from a service, and keeping copies on disk for as long as they hold."""

import math
import os
import re
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from http import HTTPStatus
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlsplit

import polars as pl

from playfit.errors import InputError, counted, listing
from playfit.football.data.findings import Notes
from playfit.io.writing import write_whole

Content = TypeVar("Content")

MINUTE = 60
HOUR = 3_600
DAY = 86_400

_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
_SHORTEST_KEY = 12  # real keys have 64 letters, and a very short one could be part of any word
_DAMAGED = (ValueError, pl.exceptions.PolarsError)


class NotPublishedError(InputError):
    """The service says that it has no such file."""


def end_of(season: int) -> float:
    """A time by which the season's final has been played."""
    return datetime(season + 1, 3, 1, tzinfo=UTC).timestamp()


def lifetime(season: int, once_finished: float) -> float:
    """How long a season's copy holds: an hour if taken before its end, or else `once_finished`."""
    return max(HOUR, min(once_finished, time.time() - end_of(season)))


class Downloads:
    """One call's downloads from one service.

    Args:
        service: Its name. The variable PLAYFIT_<NAME>_URL may give a mirror of it.
        address: Where its files' paths begin.
        key_variable: The variable that holds the user's key, if the service needs one.

    Attributes:
        notes: What went wrong, for the user to see.
    """

    def __init__(self, service: str, address: str, key_variable: str = "") -> None:
        import platformdirs

        self.notes: list[str] = []
        self._service = service
        variable = f"PLAYFIT_{service.upper()}_URL"
        self._address = os.environ.get(variable, address).rstrip("/")
        self._host = urlsplit(self._address).hostname
        if key_variable and self._address != address and self._host not in _THIS_MACHINE:
            raise InputError(f"{variable} may only name this machine, since your key goes there.")
        self._key_variable = key_variable
        self._timeout = _seconds("PLAYFIT_TIMEOUT", least=1) or 30
        self._lifetime = _seconds("PLAYFIT_CACHE_DURATION", least=0)
        self._ages: list[str] = []
        self._outage = ""  # why no further request can succeed
        folder = os.environ.get("PLAYFIT_CACHE_DIR") or platformdirs.user_cache_dir("playfit")
        self._folder = None if folder == "off" else Path(folder).expanduser()

    def get(self, what: str, path: str, life: float, parse: Callable[[bytes], Content]) -> Content:
        """A file from a copy under `life` seconds old, or else afresh, or else from an older copy.

        `parse` must raise for a file that is not whole, which is then neither used nor kept.
        """
        name = re.sub(r"[^\w.]", "-", f"{self._host}-{path}")
        file = self._folder and self._folder / name
        life = life if self._lifetime is None else self._lifetime
        old = None
        age = math.inf
        if file:
            with suppress(OSError, *_DAMAGED):
                old = parse(file.read_bytes())
                age = abs(time.time() - file.stat().st_mtime)
        if old is None or age >= life:
            try:
                return self._renewed(what, path, file, parse)
            except InputError as error:
                if old is None:
                    problem = f"Could not get {self._service}'s {what}: {error}"
                    raise type(error)(f"{problem}.") from None
                self.notes.append(
                    f"Could not download from {self._service}: {error}, so used old copies."
                )
        self._ages.append(f"{what} {_ago(age)}")
        return old

    def all_notes(self) -> Notes:
        """The `notes`, and how old the latest files are."""
        ages = f"Downloaded from {self._service}: {listing(reversed(self._ages), 6)}."
        return (*dict.fromkeys(self.notes), ages) if self._ages else tuple(self.notes)

    def _renewed(
        self, what: str, path: str, file: Path | None, parse: Callable[[bytes], Content]
    ) -> Content:
        body = self._fetch(path)
        try:
            content = parse(body)
        except InputError:
            raise
        except _DAMAGED:
            raise InputError("the reply was cut short, or is not that file") from None
        self._ages.append(f"{what} just now")
        if file:
            try:
                file.parent.mkdir(parents=True, exist_ok=True)
                write_whole(file, body, any_kind=True)
            except (OSError, InputError):
                self.notes.append(
                    f"Could not keep copies in {file.parent}. PLAYFIT_CACHE_DIR sets the folder."
                )
        return content

    def _fetch(self, path: str) -> bytes:
        """The reply's body. No message quotes the request or the reply, which may hold the key."""
        import requests

        key = os.environ.get(self._key_variable, "").strip().removeprefix("Bearer ")
        if self._key_variable and not re.fullmatch(r"[!-~]+", key):
            self._outage = f"set {self._key_variable} to your key alone, as its website gives it"
        if self._outage:
            raise InputError(self._outage)

        def with_key(request: requests.PreparedRequest) -> requests.PreparedRequest:
            request.headers["Authorization"] = f"Bearer {key}"
            return request

        try:
            reply = requests.get(
                f"{self._address}/{path}",
                auth=with_key if key else None,
                allow_redirects=not key,  # the key goes to this address alone
                timeout=self._timeout,
            )
        except requests.exceptions.ChunkedEncodingError:
            raise InputError("the reply was cut short") from None
        except requests.RequestException as error:
            self._outage = f"the connection failed ({type(error).__name__})"
            if isinstance(error, requests.Timeout):
                self._outage = f"it did not answer in {self._timeout} seconds (PLAYFIT_TIMEOUT)"
            raise InputError(self._outage) from None
        status = reply.status_code
        if status == HTTPStatus.OK:
            is_secret = len(key) >= _SHORTEST_KEY
            return reply.content.replace(key.encode(), b"") if is_secret else reply.content
        if key and status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            self._outage = f"it refused the key in {self._key_variable}"
        elif status == HTTPStatus.TOO_MANY_REQUESTS:
            self._outage = "too many requests were made, or the month's quota is spent"
        kind = NotPublishedError if status == HTTPStatus.NOT_FOUND else InputError
        raise kind(self._outage or f"it answered with status {status}")


def _seconds(variable: str, least: int) -> int | None:
    text = os.environ.get(variable, "").strip()
    if text and not (text.isdecimal() and least <= int(text[:10]) < 10**9):
        raise InputError(f"{variable} must be a whole number of seconds, {least} or more.")
    return int(text) if text else None


def _ago(age: float) -> str:
    for unit, seconds in (("day", DAY), ("hour", HOUR), ("minute", MINUTE)):
        if age >= seconds:
            return f"{counted(round(age / seconds), unit)} ago"
    return "just now"
