"""A line of progress on standard error."""

import re
import shutil
import sys
import time
from collections.abc import Mapping
from typing import Any

_LOG_EVERY_SECONDS = 5


def is_watched() -> bool:
    """Whether standard error is a terminal or a notebook, where a line can be written over."""
    return sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)


def printable(text: str) -> str:
    """Keeps others' text from driving the terminal."""
    return re.sub("[\0-\b\v-\x1f\x7f-\x9f]", "\ufffd", text)


def variant_text(variant: Mapping[str, Any]) -> str:
    settings = {**variant.get("defines", {}), **variant}
    args = settings.get("args")
    settings |= settings.pop("args") if isinstance(args, Mapping) else {}
    settings.pop("defines", None)
    words = (f"{name}={str(value).replace(' ', ''):.40}" for name, value in settings.items())
    return " ".join(words) or "as given"


class ProgressLine:
    """In a log it is a new line now and then."""

    def __init__(self) -> None:
        self._text = ""
        self._shown_at = -float("inf")

    def is_due(self) -> bool:
        return is_watched() or time.monotonic() - self._shown_at > _LOG_EVERY_SECONDS

    def show(self, text: str) -> None:
        text = printable(text)
        if is_watched():
            text = text[: shutil.get_terminal_size().columns - 1]
            print(f"\r{text:{len(self._text)}}", end="", file=sys.stderr, flush=True)
        else:
            print(text, file=sys.stderr, flush=True)
        self._text, self._shown_at = text, time.monotonic()

    def clear(self) -> None:
        if self._text and is_watched():
            print(f"\r{'':{len(self._text)}}\r", end="", file=sys.stderr, flush=True)
