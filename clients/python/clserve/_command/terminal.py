"""Results go to standard output, and messages to standard error."""

import enum
import json
import math
import os
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from .._errors import Error
from .._progress import printable

_COLOURS = {"error": 31, "warning": 35, "note": 36}
_SEVERITY = re.compile(r"^(\S.*?: )(error|warning|note):", re.MULTILINE)
_EXACT_IN_JSON = 2**53


class Exit(enum.IntEnum):
    OK = 0
    KERNEL_FAULT = 1
    BAD_INPUT = 2
    SERVER_FAULT = 3
    INTERRUPTED = 130
    BROKEN_PIPE = 141


class Terminal:
    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json
        self.has_warned = False

    def message(self, text: str) -> None:
        text = printable(text)
        if sys.stderr.isatty() and not os.environ.get("NO_COLOR") and os.getenv("TERM") != "dumb":
            text = _SEVERITY.sub(_coloured, text)
        print(text, file=sys.stderr)

    def warning(self, text: str) -> None:
        """Diagnostics say for themselves where they are from."""
        self.has_warned = True
        self.message(text if _SEVERITY.match(text) else f"clserve: warning: {text}")

    def failure(self, error: Error) -> None:
        if self.as_json:
            self.json(error.problem)
        if error.listing:
            self.message(error.listing)
        # A failed build's detail repeats its first diagnostic.
        is_told = any(each.severity == "error" for each in error.diagnostics)
        detail = "The build failed." if is_told else error.detail
        request = error.problem.get("requestId") if (error.status or 0) >= 500 else None
        self.message(f"clserve: error: {detail} [{error.code}{f', {request}' if request else ''}]")

    def json(self, value: object) -> None:
        print(json.dumps(_strict(value)))

    def text(self, text: str) -> None:
        print(printable(text) if sys.stdout.isatty() else text)

    def table(self, heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        cells = [[_cell(cell) for cell in row] for row in [heading, *rows]]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        for row in cells:
            self.text("  ".join(map(str.ljust, row, widths)).rstrip())


def _cell(value: object) -> str:
    """One line. JSON's text, such as a label, can hold half of a surrogate pair."""
    return " ".join(str(value).split()).encode(errors="backslashreplace").decode()


def _coloured(match: re.Match[str]) -> str:
    return f"\033[1m{match[1]}\033[{_COLOURS[match[2]]}m{match[2]}:\033[0m"


def _strict(value: Any) -> Any:
    """JSON as the server writes it: NaN, infinities and integers beyond 2^53 are strings."""
    if isinstance(value, np.ndarray | np.generic):
        return _strict(value.tolist())
    if isinstance(value, float):
        return value if math.isfinite(value) else json.dumps(value)
    if isinstance(value, int):
        return value if abs(value) <= _EXACT_IN_JSON else str(value)
    if isinstance(value, complex):
        return _strict([value.real, value.imag])
    if isinstance(value, Mapping):
        return {name: _strict(each) for name, each in value.items()}
    if isinstance(value, list | tuple | bytes):
        return [_strict(each) for each in value]
    return value if value is None else str(value)
