"""An Aimer for a bot in any language: JSON requests, as lines of text or over HTTP."""

import json
import logging
import socket
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import asdict
from typing import IO, Any
from urllib.parse import urlsplit

from playfit.aim.aimer.aimer import Aimer
from playfit.errors import InputError, PlayfitError, argument, listing, spelling

LOOPBACK = "127.0.0.1"
MAX_REQUEST_BYTES = 8_000_000  # room for some 100,000 options

# Each kind of request, and the further keys that it may have.
_KEYS = {
    "advise": ("options", "explore"),
    "record": ("made", "miss", "score"),
    "correct": ("made", "miss", "score"),
    "refresh": (),
}

Reply = dict[str, Any]


def answer(aimer: Aimer, request: bytes) -> Reply:
    """Carry out one request. Whatever is wrong with it becomes the reply's `error`."""
    try:
        return _carry_out(aimer, _parse(request))
    except PlayfitError as error:
        return {"error": str(error)}
    except Exception as error:  # a bot in mid-game must not lose its server
        return {"error": f"The request could not be carried out ({error!r:.200})."}


def serve_lines(aimer: Aimer, requests: IO[bytes], send: Callable[[bytes], None]) -> None:
    """Answer each line with a line, until the requests end."""
    while line := requests.readline(MAX_REQUEST_BYTES + 1):
        rest = line
        while len(rest) > MAX_REQUEST_BYTES and not rest.endswith(b"\n"):
            rest = requests.readline(MAX_REQUEST_BYTES + 1)  # an oversized line gets one reply
        if line.strip():
            send(_encode(answer(aimer, line)))


def listen(port: int) -> socket.socket:
    """A socket that only programs on this computer can reach. Port 0 takes any free port."""
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise InputError(
            f"Cannot listen on port {port}: {error.strerror}. Choose another port."
        ) from error


def serve_http(aimer: Aimer, listener: socket.socket, origins: Collection[str]) -> None:
    """Answer each POST until interrupted. Web pages are refused unless they are from `origins`."""
    import waitress

    callers_spelling = spelling.get()

    def respond(request: Mapping[str, Any], start: Callable[..., Any]) -> Iterable[bytes]:
        spelling.set(callers_spelling)  # so that the server's threads name options as we do
        headers = {"Content-Type": "application/json"}
        # Browsers add an origin to every POST, and bots do not.
        origin: Any = request.get("HTTP_ORIGIN")
        method = request["REQUEST_METHOD"]
        if origin in origins:
            headers |= {
                "Access-Control-Allow-Origin": origin,
                "Access-Control-Allow-Headers": "Content-Type",
                "Access-Control-Allow-Private-Network": "true",
            }
        if origin is not None and origin not in origins:
            status = "403 Forbidden"
            remedy = argument("allow_origin", origin)
            reply = {"error": f"A web page may use this server only if it is given {remedy}."}
        elif method == "POST":
            reply = answer(aimer, request["wsgi.input"].read(MAX_REQUEST_BYTES + 1))
            status = "400 Bad Request" if "error" in reply else "200 OK"
        elif method == "OPTIONS":  # a browser asks permission before it posts
            status = "200 OK"
            reply = {}
        else:
            status = "405 Method Not Allowed"
            reply = {"error": "Send each request as the body of a POST."}
        start(status, list(headers.items()))
        return [_encode(reply)]

    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # waiting a turn is no news
    # Far past our own limit, the server cuts a request off without reading it.
    waitress.serve(
        respond, sockets=[listener], max_request_body_size=8 * MAX_REQUEST_BYTES, _quiet=True
    )


def origin_of(address: str) -> str:
    """A web page's origin, as browsers write it: its scheme and host, and any unusual port."""
    parts = urlsplit(address.strip().lower())
    if not (parts.scheme and parts.netloc) or "*" in parts.netloc:
        example = argument("allow_origin", "https://example.com")
        raise InputError(f"Name one site, as in {example}, not {address!r:.60}.")
    usual_port = {"http": ":80", "https": ":443"}.get(parts.scheme, "")
    return f"{parts.scheme}://{parts.netloc.removesuffix(usual_port)}"


def _parse(request: bytes) -> dict[str, Any]:
    if len(request) > MAX_REQUEST_BYTES:
        raise InputError(f"The request is longer than the limit of {MAX_REQUEST_BYTES:,} bytes.")
    try:
        parsed = json.loads(request)
    except (ValueError, RecursionError) as error:
        raise InputError(f"The request is not JSON ({error}).") from error
    if not isinstance(parsed, dict) or len(parsed.keys() & _KEYS) != 1:
        raise InputError(f"A request is a JSON object with one of the keys {listing(_KEYS)}.")
    return parsed


def _carry_out(aimer: Aimer, request: dict[str, Any]) -> Reply:
    (kind,) = request.keys() & _KEYS
    subject = request.pop(kind)
    unknown = sorted(request.keys() - _KEYS[kind])
    if unknown:
        known = listing(_KEYS[kind]) or "no other keys"
        raise InputError(f"{kind} does not take {listing(unknown)}. It takes {known}.")
    if kind == "advise":
        if request.get("explore", True) not in (True, False):
            raise InputError("explore must be true or false.")
        situation = {} if subject == [] else subject  # Lua writes an empty table as a list
        return asdict(aimer.advise(situation, **request))
    if kind == "record":
        inside = subject if isinstance(subject, dict) else {}
        for key in inside.keys() & {"made", "miss"}:  # a bot may have put them in the shot
            if request.setdefault(key, inside[key]) != inside.pop(key):
                raise InputError(f"The request gives two values for {key}. Keep one.")
        return {"id": aimer.record(subject, **request)}
    if kind == "correct":
        if "made" not in request or isinstance(subject, bool):
            raise InputError('correct needs an id and made, as in {"correct": 1, "made": true}.')
        aimer.correct(subject, **request)
        return {"id": subject}
    aimer.refresh()
    return {"shots": aimer.shots, "makes": aimer.makes}


def _encode(reply: Reply) -> bytes:
    # Python writes NaN and Infinity, which other languages refuse, so they become null.
    finite = json.loads(json.dumps(reply), parse_constant=lambda _: None)
    return json.dumps(finite).encode() + b"\n"
