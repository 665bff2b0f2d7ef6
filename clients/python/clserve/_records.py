"""The server's JSON objects. They keep every field, also those that a newer server adds."""

import functools
import re
from typing import Any


@functools.lru_cache(256)
def camel_case(name: str) -> str:
    return re.sub("_(.?)", lambda match: match[1].upper(), name)


class Record(dict[str, Any]):
    """A dict whose fields are attributes too: `timing["kernelUs"]` is `timing.kernel_us`."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or camel_case(name) not in self:
            raise AttributeError(f"There is no field {name!r} among {', '.join(self)}.")
        return self[camel_case(name)]


class Timing(Record):
    """Where an execution's time went, in microseconds."""

    queue_us: int
    build_us: int
    upload_us: int
    kernel_us: int | None
    download_us: int
    total_us: int


class Diagnostic(Record):
    """A message of the compiler. `file` is `source`, `options` or a header's name."""

    file: str
    line: int
    column: int
    severity: str
    message: str


class Finding(Record):
    """A fault that a check found, `count` times at this place."""

    kind: str
    file: str
    line: int
    column: int
    message: str
    count: int


class Device(Record):
    """A device of the server. If it is not `usable`, `reason` says why."""

    id: str
    type: str
    name: str
    version: str
    usable: bool
    reason: str | None


class Report(Record):
    """A sweep's variants, the fastest correct one first. That is `best`, if there is one."""

    best: Record | None
    results: list[Record]
    warnings: list[str]

    @property
    def stopped(self) -> bool:
        """Whether it was stopped before all of its variants had run."""
        return bool(self.get("stopped"))
