"""Functions: executions with a name, whose callers send only data."""

from collections.abc import Mapping
from typing import Any

from ._bodies import SAFETENSORS
from ._http import Http, path
from ._jobs import Job, submit
from ._records import Record
from ._requests import Request, api_fields
from ._results import Result


class Function:
    """Call it with its inputs and params as keywords. Without a `version` it is the newest."""

    def __init__(self, http: Http, name: str, version: int | None) -> None:
        self._http = http
        self._route = path("functions", name, *(() if version is None else ("versions", version)))
        self.name = name
        self.version = version

    def __call__(self, /, **args: Any) -> Result:
        return self.call(args)

    def call(self, args: Mapping[str, Any], **fields: Any) -> Result:
        """A call that can also have `outputs`, `keep`, `device` and `timeout_ms`."""
        if fields.get("idempotency_key") is not None:
            return self.submit(args, **fields).result(progress=False)
        request = Request({**api_fields(fields), "args": args})
        answer = self._http.send("POST", self._route, request.body(), SAFETENSORS)
        return Result(self._http, answer, request.forms, request.sources)

    def submit(
        self, args: Mapping[str, Any], idempotency_key: str | None = None, **fields: Any
    ) -> Job[Result]:
        """The same as a job."""
        request = Request({**api_fields(fields), "args": args})
        return submit(self._http, self._route, request, idempotency_key)

    def describe(self) -> Record:
        """Its `version`, `versions`, `description`, `inputs`, `params` and `outputs`."""
        return self._http.get(self._route)

    def delete(self) -> None:
        """Removes this version, which rolls back, or without one the whole function."""
        self._http.send("DELETE", self._route)

    def __repr__(self) -> str:
        return (
            f"<Function {self.name}{'' if self.version is None else f', version {self.version}'}>"
        )
