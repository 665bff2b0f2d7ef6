"""Python values as a request: its JSON, and the arrays and files that travel beside it."""

import json
import os
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from ._arrays import Form, is_array, tensor
from ._bodies import EXPECT, Attachment, Body, File, request_body
from ._buffers import Buffer
from ._errors import Error, argument_error
from ._files import load
from ._records import camel_case
from ._sources import Source, Sources

Fields = dict[str, Any]
_RENAMED = {"global_size": "global", "local_size": "local"}
_NAME_LISTS = ("outputs", "keep", "where")
_OBJECTS = ("execution", "buffers", "inputs", "let", "expect", "vary", "search", "tolerance")
# The fields that the client looks into. The server checks the others.
_SHAPES: dict[str, tuple[tuple[type, ...], str]] = {
    "options": ((str,), "a string"),
    "args": ((dict, Mapping, list, tuple), "values by name, or a list of them"),
    "headers": ((Mapping,), "texts by name"),
    **dict.fromkeys(_OBJECTS, ((Mapping,), "an object")),
    **dict.fromkeys(_NAME_LISTS, ((list, tuple), "a list")),
    **dict.fromkeys(("steps", "variants"), ((list, tuple), "a list of objects")),
}
_PLAIN = (int, float, str, bool, type(None), list, tuple)
# An array of more values than the widest vector has can only be meant for a buffer.
_WIDEST_VECTOR = 16


def api_fields(keywords: Mapping[str, Any]) -> Fields:
    """Takes the API's own names, and `timeout_ms` or `while_` for `timeoutMs` or `while`."""
    fields = {}
    for keyword, value in keywords.items():
        if value is not None:
            name = _RENAMED.get(keyword) or camel_case(keyword)
            fields[name] = _checked(name, value) if name in _SHAPES else value
    if "device" in fields:
        fields["device"] = getattr(fields["device"], "id", fields["device"])
    return fields


def _checked(name: str, value: Any) -> Any:
    if name in _NAME_LISTS and isinstance(value, str | Buffer):
        return [value]
    types, wanted = _SHAPES[name]
    is_valid = isinstance(value, types)
    if is_valid and name in ("steps", "variants"):
        is_valid = all(isinstance(each, Mapping) for each in value)
    if is_valid and name == "headers":
        is_valid = all(isinstance(each, str) for each in value.values())
    if not is_valid:
        raise Error("invalid-request", f"'{name}' must be {wanted}, but is {value!r:.80}.")
    return api_fields(value) if name in ("execution", "search") else value


def is_file_name(source: str) -> bool:
    return source.endswith(".cl") and not re.search(r"[\n;{}]", source)


def take_source(fields: Fields) -> Source:
    """Reads a source that is a path, and leaves its text and headers in the fields."""
    source, headers = fields.get("source", ""), fields.get("headers", {})
    if isinstance(source, str):
        if is_file_name(source):
            raise Error(
                "invalid-request", f"The source is text. For a file, give Path({source!r})."
            )
        return Source(source, headers)
    if isinstance(source, os.PathLike):
        source = Source.read(source, headers=headers)
    elif not isinstance(source, Source):
        kind = type(source).__name__
        raise Error("invalid-request", f"The source must be text, a Path or a Source, not {kind}.")
    elif headers and headers != source.headers:
        raise Error("invalid-request", "A Source has its own headers. Leave 'headers' out.")
    fields["source"] = source.text
    if source.headers:
        fields["headers"] = dict(source.headers)
    return source


def is_data(value: object) -> bool:
    """Whether it travels beside the JSON."""
    if isinstance(value, Mapping):
        return is_data(value.get("data"))
    return isinstance(value, File | bytes | bytearray | os.PathLike) or is_array(value)


def merge_inputs(execution: Fields, inputs: Mapping[str, Any]) -> None:
    """Sets arguments or buffers by name. What the request says about one's data still holds."""
    for name, value in inputs.items():
        is_buffer = "steps" in execution or name in execution.get("buffers", ())
        place = "buffers" if is_buffer else "args"
        values = execution[place] = dict(execution.get(place, {}))
        old = values.get(name)
        is_description = isinstance(old, Mapping) and not {"data", "base64", "buffer"} & old.keys()
        if is_description and not isinstance(value, Mapping) and is_data(value):
            value = {**values[name], "data": value}
        values[name] = value


class Request:
    """Takes the data out of an execution, a sweep or a function's call."""

    def __init__(self, fields: Fields, source: Source | None = None) -> None:
        self.attachments: dict[str, Attachment] = {}
        # How each output is to come back.
        self.forms: dict[str, Form] = {}
        self.sources = Sources(source or Source(""))
        self.has_step_programs = False
        if "execution" not in fields:
            self.fields = self._execution(fields)
            return
        self.fields = {**fields, "execution": self._execution(fields["execution"])}
        if "expect" in fields:
            self.fields["expect"] = self._values(fields["expect"], EXPECT)
        if "variants" in fields:
            self.fields["variants"] = [
                {**each, "args": _in_place(each["args"])} if "args" in each else each
                for each in map(api_fields, fields["variants"])
            ]

    def body(self, fields: Fields | None = None) -> Body:
        return request_body(to_json(fields or self.fields), self.attachments)

    def _execution(self, given: Fields) -> Fields:
        fields = dict(given)
        if "args" in fields:
            args = fields["args"]
            fields["args"] = self._values(args) if isinstance(args, Mapping) else _in_place(args)
        if "buffers" in fields:
            # A tensor is a buffer, and not an argument, because its name is declared.
            declared: Fields = {name: {} for name in fields["buffers"]}
            fields["buffers"] = declared | self._values(fields["buffers"])
        if "steps" in fields:
            fields["steps"] = self._steps(fields["steps"], ())
        for output in fields.get("outputs", ()):
            if isinstance(output, Buffer) and output._form:
                self.forms[output.id] = output._form
        return fields

    def _steps(self, steps: Any, loop: tuple[int, ...]) -> list[Fields]:
        return [self._step(step, (*loop, index)) for index, step in enumerate(steps)]

    def _step(self, given: Mapping[str, Any], path: tuple[int, ...]) -> Fields:
        step = api_fields(given)
        self.has_step_programs |= "source" in step or "program" in step
        if "source" in step:
            self.sources.of_steps[path] = take_source(step)
        if "steps" in step:
            step["steps"] = self._steps(step["steps"], path)
        prefix = "".join(f"steps[{index}]." for index in path)
        args = step.get("args")
        if isinstance(args, Mapping):
            step["args"] = {name: self._in_step(prefix + name, args[name]) for name in args}
        elif args is not None:
            step["args"] = _in_place(args)
        return step

    def _in_step(self, name: str, value: Any) -> Any:
        """A step cannot name a tensor, but it can name a buffer that a tensor fills."""
        if isinstance(value, Mapping) or not is_data(value):
            return _reference(value)
        if is_array(value):
            form = self.forms[name] = tensor(name, value).form
            if np.prod(form.shape) <= _WIDEST_VECTOR:
                return _reference(value)
        rest = self._values({name: value})
        return rest.get(name, {"buffer": name})

    def _values(self, values: Mapping[str, Any], prefix: str = "") -> Fields:
        """What is left of them for the JSON."""
        rest: Fields = {}
        for name, value in values.items():
            if type(value) in _PLAIN or (type(value) is dict and "data" not in value):
                rest[name] = value
            elif isinstance(value, Buffer):
                rest[name] = _reference(value)
                if value._form:
                    self.forms[name] = value._form
            elif isinstance(value, Mapping) and "data" in value:
                left = self._attach(prefix, name, value["data"])
                rest[name] = {k: v for k, v in value.items() if k != "data"}
                rest[name] |= {} if left is None else {"data": left}
            elif (left := self._attach(prefix, name, value)) is not None:
                rest[name] = left
        return rest

    def _attach(self, prefix: str, name: str, value: Any) -> Any:
        """Returns None, or the value if it belongs in the JSON."""
        if isinstance(value, os.PathLike):
            value = load(value, name)
        name = prefix + name
        if name in self.attachments:
            raise argument_error(name, "is in both 'args' and 'buffers'. Give it once.")
        if isinstance(value, File):
            self.attachments[name] = value
        elif is_array(value):
            attached = self.attachments[name] = tensor(name, value)
            self.forms[name] = attached.form
        elif isinstance(value, bytes | bytearray):
            self.attachments[name] = File(".bin", value)
        else:
            return value
        return None


def _reference(value: Any) -> Any:
    """A value where no tensor can stand for it."""
    if isinstance(value, Buffer):
        return {"buffer": value.id}
    if isinstance(value, Mapping) and is_array(value.get("data")):
        rest = {name: each for name, each in value.items() if name != "data"}
        return tensor("data", value["data"]).as_json() | rest
    if isinstance(value, bytes | bytearray):
        return {"base64": tensor("data", memoryview(value)).as_json()["base64"]}
    return tensor("data", value).as_json() if is_array(value) else value


def _in_place(args: Any) -> Any:
    if isinstance(args, Mapping):
        return {name: _reference(value) for name, value in args.items()}
    return [_reference(value) for value in args]


def _plain(value: Any) -> Any:
    """What JSON has no type for."""
    if isinstance(value, Buffer):
        return value.id
    if isinstance(value, np.floating):
        return float(value)
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, complex):
        return [value.real, value.imag]
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, range):
        return list(value)
    raise Error("invalid-request", f"A {type(value).__name__} cannot be sent here: {value!r:.80}")


to_json = json.JSONEncoder(separators=(",", ":"), default=_plain).encode
