"""What an execution gives back."""

from collections.abc import Iterator, Mapping
from typing import Any

from ._arrays import Array, Form, restored
from ._bodies import Answer
from ._buffers import Buffer
from ._errors import warn
from ._http import Http
from ._records import Finding, Record, Timing
from ._sources import Sources


class Result(Mapping[str, Any]):
    """The outputs by name: an array, or a `Buffer` for one that was kept.

    `answer` is all that the server said beside the arrays, and its fields are attributes here too.
    """

    stdout: str
    warnings: list[str]
    device: str

    def __init__(
        self, http: Http, answer: Answer, forms: Mapping[str, Form], sources: Sources
    ) -> None:
        self.answer: Record = answer.fields
        self.arrays: dict[str, Array] = {}
        self.kept: dict[str, Buffer] = {}
        for name, output in self.answer["outputs"].items():
            if "buffer" in output:
                self.kept[name] = Buffer(http, output, forms.get(name))
            else:
                array = answer.arrays[name]
                self.arrays[name] = restored(name, array, output["dtype"], forms.get(name))
        warn(map(sources.located, self.answer["warnings"]))

    @property
    def timing(self) -> Timing:
        return Timing(self.answer["timing"])

    @property
    def stopped(self) -> bool:
        """Whether it was stopped early. `rounds` then says how many ran."""
        return bool(self.answer.get("stopped"))

    @property
    def findings(self) -> list[Finding]:
        """What a check found."""
        return [Finding(each) for each in self.answer.get("findings", ())]

    def __getattr__(self, name: str) -> Any:
        if name == "answer":
            raise AttributeError(name)
        return getattr(self.answer, name)

    def __getitem__(self, output: str | Buffer) -> Any:
        name = output.id if isinstance(output, Buffer) else output
        if name in self.arrays:
            return self.arrays[name]
        if name in self.kept:
            return self.kept[name]
        raise KeyError(f"{name!r} is not among the outputs: {', '.join(self) or 'there are none'}")

    def __iter__(self) -> Iterator[str]:
        return iter(self.answer["outputs"])

    def __len__(self) -> int:
        return len(self.answer["outputs"])

    def __repr__(self) -> str:
        return f"Result({dict(self)!r}, stdout={self.stdout!r}, warnings={self.warnings!r})"
