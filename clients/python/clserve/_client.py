"""The entry to everything that a server offers."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ._arrays import as_array, tensor
from ._buffers import Buffer, allocate, upload
from ._connections import Connections
from ._errors import warn
from ._executions import Executions
from ._functions import Function
from ._http import Http, path
from ._jobs import Job, Progress, finish
from ._programs import Program
from ._publishing import publish
from ._records import Device, Record, Report
from ._requests import api_fields, take_source
from ._results import Result
from ._sources import FilePath, Source

# OpenCL C, or a file of it, whose includes are found.
Code = str | os.PathLike[str] | Source
Args = Mapping[str, Any] | Sequence[Any]
Size = int | np.integer[Any] | str | Sequence[int | np.integer[Any] | str]
Selector = str | Mapping[str, Any] | Buffer


def connect(
    url: str | None = None,
    key: str | None = None,
    *,
    ca_file: FilePath | None = None,
    retry_for: float | None = None,
    timeout: float | None = None,
) -> "Client":
    """A client of the server at `url`. Nothing is sent until it is used.

    `url`, `key` and `ca_file` default to CLSERVE_URL, CLSERVE_KEY and CLSERVE_CA_FILE. A request
    that is refused for now is sent again for up to 30 seconds, and a job's server may be away for
    5 minutes; `retry_for` sets both. With `timeout`, a server that is silent for so many seconds is
    an error, even if a kernel is still running.
    """
    url = url or os.environ.get("CLSERVE_URL") or "http://localhost:8080"
    key = os.environ.get("CLSERVE_KEY", "") if key is None else key
    ca_file = ca_file or os.environ.get("CLSERVE_CA_FILE")
    connections = Connections(url, os.fspath(ca_file) if ca_file else None, timeout)
    return Client(Http(connections, key.strip(), retry_for))


class Client:
    """What `connect` gives. Threads can share it."""

    def __init__(self, http: Http) -> None:
        self._http = http
        self._executions = Executions(http)
        self.url = http.connections.url

    def run(
        self,
        source: Code | None = None,
        args: Args | None = None,
        *,
        global_size: Size | None = None,
        local_size: Size | None = None,
        kernel: str | None = None,
        options: str | None = None,
        device: Selector | None = None,
        progress: Progress = False,
        **fields: Any,
    ) -> Result:
        """Runs a kernel. The arguments are not changed: what it writes is in the result.

        Any other field of an execution is a keyword too, such as `outputs`, `keep`, `let` or
        `timeout_ms`, so `run(**request)` takes a request as the API has it. `inputs` sets arguments
        or buffers in such a request by name. With `progress` it runs as a job.
        """
        fields.update(source=source, args=args, kernel=kernel, options=options, device=device)
        request = api_fields({"global": global_size, "local": local_size, **fields})
        if progress is False:
            return self._executions.run(request)
        return finish(self._executions.submit(request), progress)

    def pipeline(
        self,
        source: Code | None,
        steps: Sequence[Mapping[str, Any]],
        buffers: Mapping[str, Any] | None = None,
        **fields: Any,
    ) -> Result:
        """Runs steps over named buffers. It also takes `repeat`, `while_` and what `run` does."""
        return self.run(source, steps=steps, buffers=buffers, **fields)

    def check(self, source: Code | None = None, args: Args | None = None, **fields: Any) -> Result:
        """Runs on the simulator, and gives overruns and races as the result's `findings`."""
        return self.run(source, args, check=True, **fields)

    def submit(
        self, source: Code | None = None, args: Args | None = None, **fields: Any
    ) -> Job[Result]:
        """Starts what `run` does as a job, which is listed with its `label`.

        While that job is kept, the same request with the same `idempotency_key` gives it again.
        """
        return self._executions.submit(api_fields({"source": source, "args": args, **fields}))

    def sweep(
        self,
        source: Code | None = None,
        args: Args | None = None,
        *,
        progress: Progress = None,
        **fields: Any,
    ) -> Report:
        """Verifies and times variants. Ctrl-C cancels it.

        It takes what `run` does, and a sweep's `vary`, `variants`, `where`, `search`, `runs`,
        `expect` and `tolerance`.
        """
        return finish(self.submit_sweep(source, args, **fields), progress)

    def submit_sweep(
        self, source: Code | None = None, args: Args | None = None, **fields: Any
    ) -> Job[Report]:
        """Starts what `sweep` does as a job."""
        return self._executions.submit_sweep(api_fields({"source": source, "args": args, **fields}))

    def job(self, id: str) -> Job[Any]:
        return Job(self._http, self._http.get(path("jobs", id)))

    def jobs(self) -> list[Job[Any]]:
        return [Job(self._http, each) for each in self._http.get(path("jobs"))["jobs"]]

    def program(
        self,
        source: Code,
        *,
        options: str | None = None,
        headers: Mapping[str, str] | None = None,
        device: Selector | None = None,
        store: bool = False,
    ) -> Program:
        """Builds a program. With `store`, its id outlasts a restart of the server."""
        fields = api_fields(dict(source=source, options=options, headers=headers, device=device))
        code = take_source(fields)
        description = self._executions.build(fields, code, store)
        if description["diagnostics"]:
            warn([code.listing(description["diagnostics"])])
        return Program(self._executions, description, fields | {"source": code})

    def stored_program(self, id: str) -> Program:
        return Program(self._executions, self._http.get(path("programs", id)), {"program": id})

    def programs(self) -> list[Program]:
        """Those that are stored."""
        stored = self._http.get(path("programs"))["programs"]
        return [Program(self._executions, each, {"program": each["id"]}) for each in stored]

    def buffer(
        self, data: ArrayLike, dtype: DTypeLike | None = None, *, device: Selector | None = None
    ) -> Buffer:
        """Puts an array on a device. It is never converted there, so give it the kernel's dtype."""
        array = as_array("data", memoryview(data) if isinstance(data, bytes) else data)
        array = array if dtype is None else array.astype(dtype, copy=False)
        return upload(self._http, tensor("data", np.atleast_1d(array)), device)

    def zeros(
        self,
        shape: int | Sequence[int],
        dtype: DTypeLike = np.float32,
        *,
        device: Selector | None = None,
    ) -> Buffer:
        """A buffer of zeros, for which no data is sent."""
        like = np.broadcast_to(np.zeros((), dtype), shape)
        return allocate(self._http, tensor("dtype", like), device)

    def resident_buffer(self, id: str) -> Buffer:
        return Buffer(self._http, self._http.get(path("buffers", id)))

    def buffers(self) -> list[Buffer]:
        return [Buffer(self._http, each) for each in self._http.get(path("buffers"))["buffers"]]

    def function(self, name: str, version: int | None = None) -> Function:
        """One of your functions, or as `OWNER.NAME` one that is shared with you."""
        return Function(self._http, name, version)

    def functions(self) -> list[Record]:
        return list(self._http.get(path("functions"))["functions"])

    def publish(self, name: str, definition: Mapping[str, Any] | FilePath) -> Function:
        """Stores a function's next version, from its fields or from a JSON or YAML file."""
        return Function(self._http, name, publish(self._http, name, definition)["version"])

    def devices(self, **selector: Any) -> list[Device]:
        """All, or those that match, as in `type="gpu"`. Drivers that failed are warned of."""
        query = {
            name: ",".join(value) if isinstance(value, list | tuple) else value
            for name, value in api_fields(selector).items()
        }
        answer = self._http.get(path("devices", **query))
        warn(answer["notes"])
        return [Device(each) for each in answer["devices"]]

    def device(self, id: str) -> Device:
        """One device, with its `properties`."""
        return Device(self._http.get(path("devices", id)))

    def close(self) -> None:
        """Closes the idle connections. Buffers and jobs stay on the server."""
        self._http.connections.close()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Client of {self.url}>"
