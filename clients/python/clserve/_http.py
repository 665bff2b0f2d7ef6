"""One request to the server: its retries, and each way to fail as one plain error."""

import contextlib
import email.utils
import html
import random
import re
import socket
import ssl
import time
from collections.abc import Mapping
from http.client import HTTPException
from typing import Any
from urllib.parse import quote, urlencode

from ._bodies import JSON, Answer, Body, decode, read_answer
from ._connections import Connections
from ._errors import Error, error_of
from ._records import Record
from ._response import Response

_RETRIED = (429, 503)
_RETRY_SECONDS = 30
# For a job. A pod can take minutes to come back.
_OUTAGE_SECONDS = 300
_MAX_ERROR_BYTES = 64 << 20


def path(*segments: object, **query: Any) -> str:
    """A route under /v1. Query parameters that are None are left out."""
    given = urlencode({name: value for name, value in query.items() if value is not None})
    route = "/".join(quote(str(segment), safe="") for segment in segments)
    return f"/v1/{route}?{given}" if given else f"/v1/{route}"


class Http:
    def __init__(self, connections: Connections, key: str, retry_for: float | None) -> None:
        if not re.fullmatch("[ -~]*", key):
            raise Error("unauthorized", "The key has a line end or a character that is not ASCII.")
        self.connections = connections
        self.retry_for = _RETRY_SECONDS if retry_for is None else retry_for
        self.outage_for = _OUTAGE_SECONDS if retry_for is None else retry_for
        self._has_key = bool(key)
        authorization = {"Authorization": f"Bearer {key}"} if key else {}
        self._header_lines = _lines(connections.headers | authorization)

    def get(self, route: str) -> Record:
        return self.send("GET", route).fields

    def send(
        self,
        method: str,
        route: str,
        body: Body | None = None,
        accept: str = JSON,
        headers: Mapping[str, str] | None = None,
    ) -> Answer:
        head = f"{method} {self.connections.prefix}{route} HTTP/1.1\r\n{self._header_lines}"
        head += f"Accept: {accept}\r\n{_lines(headers) if headers else ''}"
        if body:
            head += f"Content-Type: {body.media_type}\r\nContent-Length: {body.nbytes}\r\n"
        deadline = time.monotonic() + self.retry_for
        while True:
            response, outcome = self._exchange(f"{head}\r\n".encode(), body, accept)
            if isinstance(outcome, Answer):
                return outcome
            seconds = _retry_seconds(response, outcome)
            if seconds is None or time.monotonic() + seconds > deadline:
                raise outcome
            time.sleep(seconds)

    def _exchange(
        self, head: bytes, body: Body | None, accept: str
    ) -> tuple[Response, Answer | Error]:
        try:
            connection = self.connections.take()
        except (OSError, HTTPException, UnicodeError) as cause:
            raise self._unreachable(cause) from None
        is_sent = False
        try:
            is_sent = _write(connection, head, body)
            with Response(connection) as response:
                response.begin()
                outcome = self._read(response, accept)
                is_reusable = is_sent and response.isclosed() and not response.will_close
        except (OSError, HTTPException) as cause:
            connection.close()
            raise self._broken(cause) if is_sent else self._unreachable(cause) from None
        except BaseException:
            # On Ctrl-C too: hanging up makes the server drop the work.
            connection.close()
            raise
        if is_reusable:
            self.connections.put_back(connection)
        else:
            connection.close()
        return response, outcome

    def _read(self, response: Response, accept: str) -> Answer | Error:
        media_type = response.fields.get("content-type", "").partition(";")[0]
        if response.status == 204:
            response.read()
            return Answer(Record(), {})
        if response.status < 300 and media_type and media_type in accept:
            try:
                return read_answer(response, media_type)
            except (ValueError, LookupError, TypeError) as cause:
                return self._foreign(response, f"a body that cannot be read ({cause!r})")
        text = response.read(_MAX_ERROR_BYTES).decode(errors="replace")
        try:
            error = error_of(decode(text))
        except (ValueError, LookupError, TypeError):
            return self._foreign(response, _summary(response, text))
        if error.code == "unauthorized":
            advice = "Check the key" if self._has_key else "Give one"
            detail = f"{error.detail} {advice} in CLSERVE_KEY, or as connect(key=...)."
            return Error(error.code, detail, error.problem)
        return error

    def _foreign(self, response: Response, content: str) -> Error:
        return Error(
            "bad-answer",
            f"{self.connections.route} answered {response.status} with {content}. That is not "
            "clserve's answer: check the URL, and any proxy on the way.",
            {"status": response.status},
        )

    def _unreachable(self, cause: Exception) -> Error:
        advice = (
            "Name its authority's certificate in CLSERVE_CA_FILE, or as connect(ca_file=...)."
            if isinstance(cause, ssl.SSLCertVerificationError)
            else "Check that the server runs, and that CLSERVE_URL or the given URL names it."
        )
        why = _reason(cause)
        return Error("unreachable", f"Cannot reach {self.connections.route}: {why}. {advice}")

    def _broken(self, cause: Exception) -> Error:
        return Error(
            "outcome-unknown",
            f"No whole answer came from {self.connections.route}: {_reason(cause)}. The request "
            "may have run, so it was not sent again.",
        )


def _lines(headers: Mapping[str, str]) -> str:
    return "".join(f"{name}: {value}\r\n" for name, value in headers.items())


def _write(connection: socket.socket, head: bytes, body: Body | None) -> bool:
    """Says whether all was sent. A server that refuses a large body answers before its end."""
    try:
        for piece in body.after(head) if body else [head]:
            connection.sendall(piece)
    except (ConnectionError, ssl.SSLError):
        return False
    return True


def _retry_seconds(response: Response, error: Error) -> float | None:
    """None if it must not be sent again. A proxy's bare 503 may follow work that ran."""
    given = response.fields.get("retry-after", "").strip()
    if response.status not in _RETRIED or (error.code == "bad-answer" and not given):
        return None
    seconds = float(given) if given.isdecimal() else 1
    with contextlib.suppress(ValueError):
        seconds = email.utils.parsedate_to_datetime(given).timestamp() - time.time()
    # Callers that were refused together should not come back together.
    return max(seconds, 0) + random.SystemRandom().uniform(0.02, 0.1)


def _summary(response: Response, text: str) -> str:
    if location := response.fields.get("location"):
        return f"a redirect to {location}"
    if title := re.search("<title>([^<]*)", text[:4096], re.IGNORECASE):
        return f"a page titled {html.unescape(title[1]).strip()[:100]!r}"
    words = " ".join(re.sub("<[^>]*>?", " ", text[:4096]).split())
    return repr(words[:100]) if words else "no text"


def _reason(cause: Exception) -> str:
    text = getattr(cause, "verify_message", None) or getattr(cause, "strerror", None) or cause
    return " ".join(str(text).split())[:200].rstrip(".")
