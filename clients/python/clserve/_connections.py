"""Kept connections to one server, directly or through a proxy.

http.client opens them, and reads the answers. The layers that urllib3 and requests put on it would
take longer than the server needs for a small call.
"""

import base64
import contextlib
import os
import re
import select
import socket
import ssl
import time
import urllib.request
import weakref
from collections import deque
from http.client import HTTPConnection, HTTPSConnection
from urllib.parse import SplitResult, quote, unquote, urlsplit

from ._errors import Error

_CONNECT_SECONDS = 10
# Less than the server and most proxies allow, so that none closes one just as a request leaves.
_IDLE_SECONDS = 15
# A long kernel is silent, so only TCP can tell that the server is gone. These take a minute.
_KEEPALIVE = {"TCP_KEEPIDLE": 30, "TCP_KEEPINTVL": 10, "TCP_KEEPCNT": 3}

# A connection, the process that opened it, and when it was last used.
_Idle = tuple[socket.socket, int, float]


class Connections:
    """Each is lent to one thread at a time."""

    def __init__(self, url: str, ca_file: str | None, timeout: float | None) -> None:
        self._server = server = _split(url, "The server's URL", ("http", "https"))
        if server.username or server.query or server.fragment:
            raise Error(
                "invalid-request", "The server's URL cannot have a user, query or fragment."
            )
        self._timeout = timeout
        self._tls = _tls(ca_file) if server.scheme == "https" else None
        self._proxy = _proxy_for(server)
        self._idle: deque[_Idle] = deque()
        weakref.finalize(self, _close_all, self._idle)

        path = quote(server.path.rstrip("/"), safe="/%")
        self.url = f"{server.scheme}://{server.netloc}{path}"
        self.route = self.url + (
            f" through the proxy {self._proxy.hostname}" if self._proxy else ""
        )
        # A proxy reads plain requests, and only tunnels those with TLS.
        is_read = self._proxy and not self._tls
        self.prefix = self.url if is_read else path
        self.headers = {"Host": server.netloc} | (self._proxy_headers() if is_read else {})

    def take(self) -> socket.socket:
        with contextlib.suppress(IndexError):
            while True:
                connection, pid, used = self._idle.pop()
                # After a fork, two processes would read each other's answers.
                is_fresh = pid == os.getpid() and time.monotonic() - used < _IDLE_SECONDS
                if is_fresh and not _is_closed_by_peer(connection):
                    return connection
                connection.close()
        return self._open()

    def put_back(self, connection: socket.socket) -> None:
        self._idle.append((connection, os.getpid(), time.monotonic()))

    def close(self) -> None:
        _close_all(self._idle)

    def _open(self) -> socket.socket:
        host, port = _address(self._proxy or self._server)
        seconds = min(_CONNECT_SECONDS, self._timeout or _CONNECT_SECONDS)
        connection = (
            HTTPSConnection(host, port, timeout=seconds, context=self._tls)
            if self._tls
            else HTTPConnection(host, port, timeout=seconds)
        )
        if self._proxy and self._tls:
            connection.set_tunnel(*_address(self._server), self._proxy_headers())
        try:
            connection.connect()
        except BaseException:
            connection.close()
            raise
        opened: socket.socket = connection.sock
        opened.settimeout(self._timeout)
        opened.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for option, value in _KEEPALIVE.items():
            if hasattr(socket, option):
                opened.setsockopt(socket.IPPROTO_TCP, getattr(socket, option), value)
        return opened

    def _proxy_headers(self) -> dict[str, str]:
        if not self._proxy or not self._proxy.username:
            return {}
        login = unquote(f"{self._proxy.username}:{self._proxy.password or ''}")
        return {"Proxy-Authorization": f"Basic {base64.b64encode(login.encode()).decode()}"}


def _close_all(idle: deque[_Idle]) -> None:
    with contextlib.suppress(IndexError):
        while True:
            idle.pop()[0].close()


def _is_closed_by_peer(connection: socket.socket) -> bool:
    """Between requests, there is something to read only when it has ended."""
    if not hasattr(select, "poll"):
        return bool(select.select([connection], [], [], 0)[0])
    poll = select.poll()
    poll.register(connection, select.POLLIN)
    return bool(poll.poll(0))


def _split(url: str, what: str, schemes: tuple[str, ...]) -> SplitResult:
    url = url.strip()
    with contextlib.suppress(ValueError):
        parts = urlsplit(url if "://" in url else f"http://{url}")
        is_host = re.fullmatch(r"[\w.:%-]+", parts.hostname or "", re.ASCII)
        if parts.scheme in schemes and is_host and parts.port != 0:
            return parts
    # Not quoted, for it may hold a password.
    raise Error("invalid-request", f"{what} must be of the form {schemes[-1]}://host:port.")


def _address(url: SplitResult) -> tuple[str, int]:
    return url.hostname or "", url.port or (443 if url.scheme == "https" else 80)


def _proxy_for(server: SplitResult) -> SplitResult | None:
    proxies = urllib.request.getproxies()
    scheme = server.scheme if server.scheme in proxies else "all"
    if scheme not in proxies or urllib.request.proxy_bypass(server.netloc):
        return None
    return _split(proxies[scheme], f"Unless no_proxy names the server, {scheme}_proxy", ("http",))


def _tls(ca_file: str | None) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=ca_file)
    except OSError as cause:
        raise Error("invalid-request", f"Cannot read the CA file {ca_file}: {cause}") from None
