"""Calls the server as a Python user would."""

import contextlib
import json
from typing import Any

import requests
import safetensors.numpy
from requests import Response

from .processes import Failure, until

EXECUTIONS = "/v1/executions"
SAFETENSORS = "application/x-safetensors"


def ok(reply: Response, status: int = 200) -> Response:
    if reply.status_code != status:
        raise Failure(f"{reply.url} gave {reply.status_code}, not {status}: {reply.text[:2000]}")
    return reply


def problem(reply: Response, code: str) -> Any:
    assert reply.status_code >= 400 and reply.json()["code"] == code, reply.text[:2000]
    return reply.json()


def tensor_body(request: Any, tensors: dict[str, Any]) -> bytes:
    return safetensors.numpy.save(tensors, {"request": json.dumps(request)})


class Client:
    """One connection, so one for each thread."""

    def __init__(self, url: str, key: str) -> None:
        self.url = url
        self.key = key
        self.session = requests.Session()
        self.session.trust_env = False
        self.session.headers["Authorization"] = f"Bearer {key}"

    def call(self, method: str, path: str, **more: Any) -> Response:
        return self.session.request(method, self.url + path, timeout=300, **more)

    def get(self, path: str, **more: Any) -> Any:
        return ok(self.call("GET", path, **more)).json()

    def run(self, source: str, size: Any, args: Any, headers: Any = None, **more: Any) -> Response:
        request = {"source": source, "global": size, "args": args, **more}
        return self.call("POST", "/v1/executions", json=request, headers=headers)

    def data(self, source: str, size: Any, args: Any, **fields: Any) -> dict[str, Any]:
        """The data of each output, from a run that gives no warning."""
        answer = ok(self.run(source, size, args, **fields)).json()
        assert answer["warnings"] == [], answer["warnings"]
        return {name: output["data"] for name, output in answer["outputs"].items()}

    def execute(
        self, body: bytes, media_type: str = SAFETENSORS, path: str = EXECUTIONS
    ) -> Response:
        headers = {"Content-Type": media_type}
        return ok(self.call("POST", path, data=body, headers=headers))

    def tensors(
        self, request: Any, tensors: dict[str, Any], path: str = EXECUTIONS
    ) -> tuple[dict[str, Any], Any]:
        """Runs by the fast path, and returns the outputs and the rest of the answer."""
        file = self.execute(tensor_body(request, tensors), path=path).content
        header = json.loads(file[8 : 8 + int.from_bytes(file[:8], "little")])
        return safetensors.numpy.load(file), json.loads(header["__metadata__"]["response"])

    def form(self, fields: dict[str, Any], files: dict[str, Any], accept: str = "*/*") -> Response:
        parts = {name: (None, str(value)) for name, value in fields.items()} | files
        return self.call("POST", "/v1/executions", files=parts, headers={"Accept": accept})

    def start_job(self, request: Any) -> str:
        """The path of a job that has ended some steps."""
        reply = self.call("POST", EXECUTIONS, json=request, headers={"Prefer": "respond-async"})
        job = ok(reply, 202).headers["Location"]
        until(lambda: self.get(job)["progress"]["done"] > 2, what="the job to get under way")
        return job

    def stop_job(self, job: str) -> Any:
        """Its result."""
        ok(self.call("POST", f"{job}/stop"))
        self.get(job, params={"waitMs": 200_000})
        return self.get(f"{job}/result")

    def create(self, **body: Any) -> Any:
        return ok(self.call("POST", "/v1/buffers", **body), 201).json()["id"]

    def delete(self, path: str) -> None:
        ok(self.call("DELETE", path), 204)

    def is_ready(self) -> bool:
        with contextlib.suppress(requests.RequestException):
            reply = self.call("GET", "/actuator/health/readiness")
            assert "No OpenCL device" not in reply.text, reply.text
            return reply.ok
        return False

    def settle(self) -> None:
        until(lambda: self.get("/actuator/pool")["starting"] == 0, what="workers to start")
