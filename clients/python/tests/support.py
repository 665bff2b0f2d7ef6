"""Kernels for the tests, and a relay to put between a client and the server."""

import contextlib
import http.client
import http.server
import json
import select
import socket
import threading
from pathlib import Path
from urllib.parse import urlsplit

import clserve
import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[3]
EXAMPLES = ROOT / "examples"
SAXPY = (EXAMPLES / "saxpy.cl").read_text()
X = np.array([1, 2, 3], np.float32)
Y = np.array([10, 20, 30], np.float32)
ENDLESS = "kernel void spin(volatile global int* v) { while (v[0] == 0) {} }"
C_TYPES = {"i1": "char", "u1": "uchar", "i2": "short", "u2": "ushort", "i4": "int", "u4": "uint"}
C_TYPES |= {"i8": "long", "u8": "ulong", "f2": "half", "f4": "float", "f8": "double"}
# One program for most tests, since each build takes as long as a hundred calls.
KERNELS = "".join(f"kernel void keep_{k}(global {c}* v) {{}}\n" for k, c in C_TYPES.items())
KERNELS += """
#define I get_global_id(0)
typedef struct { char tag; float weight; int id; } Item;
kernel void halve(global float* v) { v[I] /= 2; }
kernel void scale(global float* v, float by) { v[I] *= by; }
kernel void turn(global float2* v, float2 by) {
  v[I] = (float2)(v[I].x * by.x - v[I].y * by.y, v[I].x * by.y + v[I].y * by.x);
}
kernel void weigh(global Item* items, Item by) {
  items[I].weight *= by.weight;
  items[I].id += by.id;
}
kernel void shift(global long* v, long offset) { v[I] += offset; }
kernel void scale3(global float3* v) { v[I] *= 2; }
kernel void opaque(global void* v) {}
kernel void say(global int* v) { printf("v is %d\\n", v[0]); v[I] = 1; }
"""
ITEM = np.dtype([("tag", "i1"), ("weight", "f4"), ("id", "i4")], align=True)


def saxpy(gpu, **fields):
    return gpu.run(SAXPY, {"a": 2, "x": X, "y": Y}, **{"global_size": 3, **fields})


@contextlib.contextmanager
def fails(code, match=None):
    with pytest.raises(clserve.Error, match=match) as caught:
        yield caught
    assert caught.value.code == code, str(caught.value)


def problem(status, code, **headers):
    body = json.dumps({"status": status, "code": code, "detail": f"It is {code}."})
    return status, {"Content-Type": "application/problem+json", **headers}, body


class Relay(http.server.ThreadingHTTPServer):
    """Records requests and passes them to the one server, also as its proxy.

    Each entry of `script` answers a request instead: a status, headers and a body, or None to hang
    up.
    """

    def __init__(self, url, tls=None):
        super().__init__(("127.0.0.1", 0), RelayHandler)
        self.upstream = urlsplit(url)
        self.script, self.requests = [], []
        self.has_hung_up = threading.Event()
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def shutdown_request(self, request):
        super().shutdown_request(request)
        self.has_hung_up.set()

    def __exit__(self, *failure):
        self.shutdown()
        self.server_close()

    def sent(self):
        """The JSON of each safetensors request."""
        bodies = (each["body"] for each in self.requests)
        headers = (json.loads(it[8 : 8 + int.from_bytes(it[:8], "little")]) for it in bodies)
        return [json.loads(header["__metadata__"]["request"]) for header in headers]


class RelayHandler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def record(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        seen = {"path": self.path, "headers": self.headers, "port": self.client_address[1]}
        self.server.requests.append(seen | {"body": body})
        return body

    def answer(self):
        body = self.record()
        reply = self.server.script.pop(0) if self.server.script else self.forward(body)
        self.close_connection = reply is None or "X-Hang-Up" in reply[1]
        if reply:
            status, headers, body = reply
            body = body.encode() if isinstance(body, str) else body
            self.send_response(status)
            for name, value in ({"Content-Length": len(body)} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def forward(self, body):
        with contextlib.closing(http.client.HTTPConnection(self.server.upstream.netloc)) as server:
            target = urlsplit(self.path)._replace(scheme="", netloc="").geturl()
            server.request(self.command, target, body, dict(self.headers))
            reply = server.getresponse()
            return reply.status, {"Content-Type": reply.getheader("Content-Type", "")}, reply.read()

    do_GET = do_POST = do_PUT = do_DELETE = answer

    def do_CONNECT(self):
        self.record()
        self.send_response(200)
        self.end_headers()
        self.close_connection = True
        address = self.server.upstream.hostname, self.server.upstream.port
        with socket.create_connection(address) as server, contextlib.suppress(OSError):
            other = {server: self.connection, self.connection: server}
            while data := (ready := select.select(other, [], [])[0][0]).recv(1 << 16):
                other[ready].sendall(data)

    def log_message(self, *ignored):
        pass


def write(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content.encode() if isinstance(content, str) else content)
