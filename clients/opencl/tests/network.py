"""A network between the driver and the server that a test can break."""

import contextlib
import re
import select
import socket
import socketserver
import threading
from urllib.parse import urlsplit


class Network(socketserver.ThreadingTCPServer):
    """Passes requests to the one server, also as a TLS terminator or a proxy that tunnels.

    `script` has an entry for each of the next batches: None to pass it on, bytes to answer instead,
    or HANG_UP to pass it on and drop the answer.
    """

    HANG_UP = object()
    daemon_threads = True

    def __init__(self, url, tls=None, script=()):
        super().__init__(("127.0.0.1", 0), Connection)
        self.upstream = ("127.0.0.1", urlsplit(url).port)
        self.tls, self.script = tls, list(script)
        self.is_silent = False
        self.methods = set()
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *failure):
        self.shutdown()
        self.server_close()


class Connection(socketserver.BaseRequestHandler):
    drops_answer = False

    def handle(self):
        network, client = self.server, self.request
        with contextlib.suppress(OSError), socket.create_connection(network.upstream) as server:
            if network.tls:
                client = network.tls.wrap_socket(client, server_side=True)
            while (
                ready := [client] if network.tls and client.pending() else readable(client, server)
            ):
                data = ready[0].recv(1 << 16)
                if not data or (ready[0] is server and self.drops_answer):
                    return
                if network.is_silent:
                    continue
                if ready[0] is server:
                    client.sendall(data)
                elif answer := self.own_answer(data):
                    client.sendall(answer)
                else:
                    server.sendall(data)

    def own_answer(self, request):
        network = self.server
        network.methods.update(re.findall(rb"^([A-Z]+) \S+ HTTP/", request))
        if request.startswith(b"CONNECT "):
            return b"HTTP/1.1 200 OK\r\n\r\n"
        if not (network.script and re.match(rb"POST \S+/batches .*launch", request, re.S)):
            return None
        step = network.script.pop(0)
        self.drops_answer = step is Network.HANG_UP
        return None if self.drops_answer else step


def readable(*sockets):
    return select.select(sockets, [], [])[0]
