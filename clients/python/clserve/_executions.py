"""Sends executions and sweeps, directly or as jobs, and remembers the programs that were sent."""

import functools
from dataclasses import dataclass
from typing import Any

from ._bodies import SAFETENSORS, Answer, json_body
from ._errors import Error, argument_error
from ._http import Http, path
from ._jobs import KEY, Job, submit
from ._records import Record, Report
from ._requests import Fields, Request, is_data, merge_inputs, take_source, to_json
from ._results import Result
from ._sources import Source

_PROGRAM_FIELDS = ("source", "options", "headers")
_SWEEP_FIELDS = ("vary", "variants", "where", "search", "runs", "expect", "tolerance")
_REMEMBERED_PROGRAMS = 256


@dataclass
class _Known:
    """What the server has said of a source."""

    id: str | None = None
    description: Record | None = None


class Executions:
    def __init__(self, http: Http) -> None:
        self.http = http
        self._known_by = functools.lru_cache(_REMEMBERED_PROGRAMS)(lambda *_: _Known())

    def run(self, fields: Fields) -> Result:
        if KEY in fields:
            return self.submit(fields).result(progress=False)
        source = self._complete(fields)
        request = Request(fields, source)
        try:
            answer = self._send(request)
        except Error as error:
            request.sources.explain(error)
            raise
        return Result(self.http, answer, request.forms, request.sources)

    def submit(self, fields: Fields) -> Job[Result]:
        """A job always has its source, for it may run long after the server has forgotten an id."""
        key, source = fields.pop(KEY, None), self._complete(fields)
        return submit(self.http, path("executions"), Request(fields, source), key)

    def submit_sweep(self, fields: Fields) -> Job[Report]:
        sweep = {name: fields.pop(name) for name in _SWEEP_FIELDS if name in fields}
        execution = {**fields.pop("execution", {}), **fields}
        key, source = execution.pop(KEY, None), self._complete(execution)
        request = Request({**sweep, "execution": execution}, source)
        return submit(self.http, path("sweeps"), request, key)

    def build(self, fields: Fields, source: Source, store: bool) -> Record:
        """The description of the program that the fields hold."""
        program = {name: fields[name] for name in (*_PROGRAM_FIELDS, "device") if name in fields}
        route = path("programs", store=None if store else "false")
        try:
            description = self.http.send("POST", route, json_body(to_json(program))).fields
        except Error as error:
            source.explain(error)
            raise
        known = self._known(fields)
        known.id, known.description = description["id"], description
        return description

    def _known(self, fields: Fields) -> _Known:
        headers = fields.get("headers", {})
        return self._known_by(fields["source"], str(fields.get("options", "")), *headers.items())

    def _send(self, request: Request) -> Answer:
        fields = request.fields
        # The answer has only the first launch's program, which may be a step's own.
        has_own_id = "source" in fields and not ("program" in fields or request.has_step_programs)
        known = self._known(fields) if has_own_id else _Known()
        if known.id:
            by_id = {name: value for name, value in fields.items() if name not in _PROGRAM_FIELDS}
            by_id["program"] = known.id
            try:
                return self.http.send("POST", "/v1/executions", request.body(by_id), SAFETENSORS)
            except Error as error:
                if error.code != "program-not-found":
                    raise
        answer = self.http.send("POST", "/v1/executions", request.body(), SAFETENSORS)
        known.id = answer.fields["program"]
        return answer

    def _complete(self, fields: Fields) -> Source:
        """Reads the source, names the arguments where tensors need that, and merges the inputs."""
        source = take_source(fields)
        inputs = fields.pop("inputs", None)
        args = fields.get("args")
        if isinstance(args, list | tuple) and (inputs or any(map(is_data, args))):
            kernels = self._describe(fields, source)["kernels"]
            fields["args"] = by_name(kernel_of(kernels, fields.get("kernel")), args)
        if inputs:
            merge_inputs(fields, inputs)
        return source

    def _describe(self, fields: Fields, source: Source) -> Record:
        if "source" not in fields and "program" in fields:
            return self.http.get(path("programs", fields["program"]))
        known = self._known(fields).description if "source" in fields else None
        return known or self.build({"source": "", **fields}, source, store=False)


def kernel_of(kernels: list[Record], name: str | None) -> Record:
    matches = [each for each in kernels if name in (None, each["name"])]
    if len(matches) != 1:
        names = ", ".join(each["name"] for each in kernels) or "none"
        fault = f"There is no kernel {name!r}" if name else "Name the kernel to run"
        raise Error("kernel-not-found", f"{fault}. The program has: {names}.")
    return matches[0]


def by_name(kernel: Record, args: list[Any] | tuple[Any, ...]) -> Fields:
    names = [param["name"] for param in kernel["params"]]
    if len(args) > len(names):
        takes = f"kernel '{kernel['name']}' takes {len(names)} ({', '.join(names)})"
        raise argument_error(str(len(names)), f"is one too many: {takes}.")
    return dict(zip(names, args, strict=False))
