"""What goes wrong, and what the server warns of."""

import inspect
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

from ._records import Diagnostic, Finding, Record


class Error(RuntimeError):
    """A failure, whose `code` is one of the server's or one of these:

    - `unreachable`: the request did not reach the server, so nothing ran.
    - `outcome-unknown`: the connection broke after the request was sent, so it may have run.
    - `bad-answer`: something other than clserve answered, such as a proxy.
    - `wait-timeout`: a job did not end in the time given, and goes on.

    `problem` has all fields of the server's answer.
    """

    def __init__(self, code: str, detail: str, problem: Mapping[str, Any] | None = None) -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail
        self.problem = Record(problem or {}, code=code, detail=detail)
        self.status: int | None = self.problem.get("status")
        self.diagnostics = [Diagnostic(each) for each in self.problem.get("diagnostics", ())]
        self.findings = [Finding(each) for each in self.problem.get("findings", ())]
        self.log: str = self.problem.get("log", "")
        # The diagnostics and findings with their source lines, once those are known.
        self.listing = ""

    def __str__(self) -> str:
        return f"{self.detail}\n{self.listing}" if self.listing else self.detail


class KernelWarning(UserWarning):
    """The work ran, but its result may not be what you meant."""


def error_of(problem: Mapping[str, Any]) -> Error:
    return Error(problem["code"], problem["detail"], problem)


def argument_error(name: str, fault: str) -> Error:
    return Error("invalid-argument", f"Argument '{name}' {fault}", {"argument": name})


def warn(messages: Iterable[str]) -> None:
    """Warns at the line that called into this package."""
    for message in messages:
        level, frame = 1, inspect.currentframe()
        while frame and frame.f_globals.get("__package__") == __package__:
            level, frame = level + 1, frame.f_back
        warnings.warn(message, KernelWarning, stacklevel=level)
