"""A function's definition, from its fields or from a file of the functions folder."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ._errors import Error
from ._files import read_fields
from ._http import Http, path
from ._records import Record
from ._requests import Fields, Request, api_fields, is_file_name, merge_inputs, take_source
from ._sources import FilePath, Source, read_text

_STORED = "function.json"


def name_of(file: Path) -> str:
    """`blur`, from `blur.yaml`, `alice.blur.2.yaml` or the stored version `blur.3/`."""
    file = file.resolve().parent if file.name == _STORED else file
    stem = file.resolve().name if file.is_dir() else file.stem
    return re.sub(r"\.\d+$", "", stem).rpartition(".")[2]


def publish(http: Http, name: str, definition: Mapping[str, Any] | FilePath) -> Record:
    fields = dict(definition) if isinstance(definition, Mapping) else _read(Path(definition))
    execution = fields["execution"] = api_fields(fields.get("execution", {}))
    source = take_source(execution)
    request = Request(fields, source)
    try:
        return http.send("PUT", path("functions", name), request.body()).fields
    except Error as error:
        request.sources.explain(error)
        raise


def _read(file: Path) -> Fields:
    file = file / _STORED if file.is_dir() else file
    fields = read_fields(file)
    if fields.pop("format", 1) != 1:
        raise Error("invalid-request", f"{file} has a format that only a later release reads.")
    # The server numbers what is published.
    fields.pop("version", None)
    try:
        execution = fields["execution"] = _with_sources(fields["execution"], file.parent)
        files = fields.pop("files", {})
        merge_inputs(execution, {name: file.parent / each for name, each in files.items()})
    except (AttributeError, KeyError, TypeError, ValueError):
        raise Error(
            "invalid-request",
            f"{file} is no function: it needs an object 'execution', whose 'steps' are objects, "
            "and any 'files' as file names by argument.",
        ) from None
    return fields


def _with_sources(given: Fields, folder: Path) -> Fields:
    """An execution or a step, with the text of the files that it names."""
    fields = {**given}
    if isinstance(fields.get("headers"), list):
        fields["headers"] = {name: read_text(folder / name) for name in fields["headers"]}
    if is_file_name(fields.get("source", "")):
        headers = fields.pop("headers", {})
        fields["source"] = Source.read(folder / fields["source"], headers=headers)
    if "steps" in fields:
        fields["steps"] = [_with_sources(step, folder) for step in fields["steps"]]
    return fields
