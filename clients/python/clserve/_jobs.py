"""Work that runs in the background on the server."""

import contextlib
import math
import re
import time
import uuid
from collections.abc import Callable, Mapping
from typing import Any, Generic, TypeVar, cast

from ._arrays import Form
from ._bodies import JSON, SAFETENSORS, Answer
from ._errors import Error, error_of, warn
from ._http import Http, path
from ._progress import ProgressLine, is_watched, variant_text
from ._records import Record, Report
from ._requests import Request
from ._results import Result
from ._sources import Sources

Outcome = TypeVar("Outcome")
Reply = TypeVar("Reply")
# The keyword `idempotency_key`, which travels as a header.
KEY = "idempotencyKey"
# Whether to show it, None to show it on a terminal, or a function that is given the job.
Progress = bool | Callable[["Job[Any]"], object] | None
_WATCHED_WAIT_SECONDS = 0.5
# Less than proxies allow a silent request.
_WAIT_SECONDS = 20
_PAUSE_SECONDS = 1
_OUTAGES = ("unreachable", "outcome-unknown", "bad-answer", "replica-unavailable")


class Job(Generic[Outcome]):
    """An execution or a sweep in the background. Its fields are as they were last seen."""

    def __init__(
        self,
        http: Http,
        fields: Record,
        forms: Mapping[str, Form] | None = None,
        sources: Sources | None = None,
        is_keyed: bool = False,
    ) -> None:
        self._http = http
        self._forms = forms or {}
        self._sources = sources or Sources()
        self._is_keyed = is_keyed
        self.fields = fields
        self.id: str = fields["id"]

    @property
    def state(self) -> str:
        """`queued`, `running`, `succeeded`, `failed` or `cancelled`."""
        return str(self.fields["state"])

    @property
    def kind(self) -> str:
        """`execution`, `pipeline`, `check`, `sweep` or `call`."""
        return str(self.fields.get("kind", ""))

    @property
    def label(self) -> str | None:
        return self.fields.get("label")

    @property
    def progress(self) -> Record:
        """`done` and `total`, in steps or in variants."""
        return Record(self.fields["progress"])

    @property
    def has_ended(self) -> bool:
        return self.state not in ("queued", "running")

    def refresh(self, wait: float = 0) -> "Job[Outcome]":
        """Asks for its state, after waiting up to so many seconds for its end."""
        self.fields = self._http.get(path("jobs", self.id, waitMs=math.ceil(wait * 1000)))
        return self

    def result(
        self,
        timeout: float | None = None,
        progress: Progress = None,
        interrupt_cancels: bool = True,
    ) -> Outcome:
        """Waits for what the direct call would have given. Ctrl-C cancels the job."""
        try:
            self._wait(math.inf if timeout is None else timeout, progress)
        except KeyboardInterrupt:
            if interrupt_cancels:
                self.cancel()
            raise
        if self.state == "failed":
            error = error_of(self.fields["error"])
            self._sources.explain(error)
            raise error
        route = path("jobs", self.id, "result")
        accept = f"{SAFETENSORS}, {JSON};q=0.5"
        answer = self._through_outage(lambda: self._http.send("GET", route, accept=accept))
        if "outputs" in answer.fields:
            return cast(Outcome, Result(self._http, answer, self._forms, self._sources))
        warn(map(self._sources.located, answer.fields["warnings"]))
        return cast(Outcome, Report(answer.fields))

    def partial(self) -> Report:
        """A sweep's results so far, while it runs or after it was cancelled."""
        return Report(self._http.get(path("jobs", self.id, "result", partial="true")))

    def stop(self) -> "Job[Outcome]":
        """Ends a pipeline after its present round, or a sweep after its present variant.

        It does not wait. `result()` then gives what there is, and says `stopped`.
        """
        self.fields = self._http.send("POST", path("jobs", self.id, "stop")).fields
        return self

    def cancel(self) -> None:
        """Ends it and frees the device. One that has ended keeps its result."""
        if not self.refresh().has_ended:
            self.delete()

    def delete(self) -> None:
        """Cancels it, or if it has ended, frees its result."""
        self._http.send("DELETE", path("jobs", self.id))

    def __repr__(self) -> str:
        return f"<Job {self.id}: {self.state}>"

    def _wait(self, timeout: float, progress: Progress) -> None:
        deadline = time.monotonic() + timeout
        progress = is_watched() if progress is None else progress
        step = _WATCHED_WAIT_SECONDS if progress else _WAIT_SECONDS
        line, shown = ProgressLine(), None

        def poll() -> None:
            nonlocal shown
            try:
                self.refresh(max(0, min(step, deadline - time.monotonic())))
            except Error as error:
                if progress is True and error.code in _OUTAGES and line.is_due():
                    line.show(f"waiting for the server to come back ({error.code})")
                    shown = None
                raise

        try:
            while not self.has_ended:
                self._through_outage(poll, deadline)
                if callable(progress):
                    progress(self)
                elif progress and not self.has_ended and self.fields != shown and line.is_due():
                    line.show(self._summary())
                    shown = self.fields
                if not self.has_ended and time.monotonic() >= deadline:
                    raise Error("wait-timeout", f"Job {self.id} is still {self.state}.")
        finally:
            line.clear()

    def _through_outage(self, request: Callable[[], Reply], deadline: float = math.inf) -> Reply:
        """Asking again is safe, and a restart of the server should not end hours of work."""
        try:
            return _persist(self._http, request, deadline)
        except Error as error:
            if error.code not in _OUTAGES:
                raise
            detail = f"{error.detail} Job {self.id} may still be running."
            raise Error(error.code, detail, {**error.problem, "job": self.id}) from None

    def _summary(self) -> str:
        done, total = self.progress["done"], self.progress["total"]
        is_sweep = self.kind == "sweep"
        text = f"{self.state}: {done:,} of {total:,} {'variants' if is_sweep else 'steps'}"
        if is_sweep and done:
            with contextlib.suppress(Error):
                if best := self.partial().best:
                    micros = best["kernelUs"]["median"]
                    text += f"; best so far {micros:,.1f} us with {variant_text(best['variant'])}"
        return text


def _persist(http: Http, request: Callable[[], Reply], deadline: float = math.inf) -> Reply:
    """Repeats a request, for which that must be harmless, while the server is away."""
    while True:
        try:
            return request()
        except Error as error:
            deadline = min(deadline, time.monotonic() + http.outage_for)
            if error.code not in _OUTAGES or time.monotonic() >= deadline:
                raise
        time.sleep(_PAUSE_SECONDS)


def submit(http: Http, route: str, request: Request, key: str | None) -> Job[Any]:
    """Each submission has a key, so one whose answer is lost can be sent again."""
    if key is not None and not (isinstance(key, str) and re.fullmatch("[ -~]+", key)):
        raise Error("invalid-request", "An idempotency key is one line of ASCII text.")
    headers = {"Prefer": "respond-async", "Idempotency-Key": key or str(uuid.uuid4())}
    # Sorted, since the server compares a repeat byte for byte.
    body = request.body(dict(sorted(request.fields.items())))

    def send() -> Answer:
        return http.send("POST", route, body, headers=headers)

    try:
        answer = send()
    except Error as error:
        if error.code != "outcome-unknown":
            request.sources.explain(error)
            raise
        answer = _resend(http, send, error)
    return Job(http, answer.fields, request.forms, request.sources, key is not None)


def _resend(http: Http, send: Callable[[], Answer], first: Error) -> Answer:
    try:
        return _persist(http, send)
    except Error as error:
        # That the server is now unreachable does not mean that nothing ran.
        raise first if error.code in _OUTAGES else error from None


def finish(job: Job[Outcome], progress: Progress) -> Outcome:
    """The result of a job that need not be kept, unless a repeat with its key should find it."""
    if job._is_keyed:
        return job.result(progress=progress)
    try:
        outcome = job.result(progress=progress)
    except Exception as failure:
        # After a fault of the network, the error names the job, whose result can still be had.
        if getattr(failure, "code", None) not in _OUTAGES:
            with contextlib.suppress(Error):
                job.delete()
        raise
    with contextlib.suppress(Error):
        job.delete()
    return outcome
