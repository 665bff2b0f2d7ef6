"""An HTTP answer whose head is read quickly."""

import re
from http.client import BadStatusLine, HTTPException, HTTPResponse, RemoteDisconnected

_STATUS_LINE = re.compile(rb"HTTP/1\.([01]) (\d{3})\b")
_MAX_LINE_BYTES = 64 << 10
_MAX_HEADERS = 200


class Response(HTTPResponse):
    """http.client gives headers to the email parser, which takes a quarter of a small call.

    `fields` has them instead, by their names in lower case. The body is read as usual.
    """

    def begin(self) -> None:
        self.status = 100
        while self.status < 200:
            line = self.fp.readline(_MAX_LINE_BYTES)
            if not line:
                raise RemoteDisconnected("the connection was closed")
            if not (start := _STATUS_LINE.match(line)):
                raise BadStatusLine(f"it is not HTTP, but starts with {line[:20]!r}")
            self.status, self.fields = int(start[2]), self._read_fields()
            self.will_close = start[1] == b"0"
        length = "0" if self.status == 204 else self.fields.get("content-length", "")
        self.chunked = self.status != 204 and "chunked" in self.fields.get("transfer-encoding", "")
        self.chunk_left = None
        self.length = int(length) if length.isdecimal() and not self.chunked else None
        self.will_close |= "close" in self.fields.get("connection", "").lower()
        self.will_close |= self.length is None and not self.chunked

    def _read_fields(self) -> dict[str, str]:
        fields: dict[str, str] = {}
        for _count in range(_MAX_HEADERS):
            line = self.fp.readline(_MAX_LINE_BYTES)
            if line in (b"\r\n", b"\n"):
                return fields
            name, _, value = line.decode("latin-1").partition(":")
            fields[name.lower()] = value.strip()
        raise HTTPException("its headers do not end")
