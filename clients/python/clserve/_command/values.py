"""The words of a command line as the values of a request."""

import json
import re
from collections.abc import Iterable
from typing import Any

from .._errors import Error, argument_error
from .._files import load, load_all


def split(text: str) -> list[str]:
    """At the commas that are outside brackets, as in `shape(a, 0),shape(b, 1)`."""
    parts, depth, start = [], 0, 0
    for index, character in enumerate(text):
        depth += (character in "([{") - (character in ")]}")
        if character == "," and not depth:
            parts.append(text[start:index].strip())
            start = index + 1
    return [*parts, text[start:].strip()]


def word(text: str) -> Any:
    """JSON, or else the text, which the server reads as an expression."""
    try:
        return json.loads(text)
    except ValueError:
        return text


def size(text: str) -> list[Any]:
    return [word(each) for each in split(re.sub(r"^\s*\[(.*)]\s*$", r"\1", text))]


def define(text: str) -> int | str:
    """Only plain integers become numbers: to the compiler, 1.0f is not 1, and 010 is not 10."""
    return int(text) if re.fullmatch(r"0|-?[1-9][0-9]{0,14}", text) else text


def pairs(words: Iterable[str]) -> dict[str, str]:
    named = {}
    for each in words:
        name, is_pair, text = each.partition("=")
        if not (name and is_pair):
            raise Error("invalid-request", f"Expected NAME=VALUE, but got {each!r}.")
        if name in named:
            raise argument_error(name, "is given twice.")
        named[name] = text
    return named


def arguments(words: list[str]) -> dict[str, Any]:
    """`NAME=VALUE`, or `@FILE.npz` for all of that file's arrays, which the others override."""
    values: dict[str, Any] = {}
    for file in (each[1:] for each in words if each.startswith("@")):
        if not file.lower().endswith((".npz", ".safetensors")):
            raise Error("invalid-request", f"{file} names no arguments. Write NAME=@{file}.")
        values |= load_all(file)
    named = pairs(each for each in words if not each.startswith("@"))
    return values | {name: _argument(name, text) for name, text in named.items()}


def _argument(name: str, text: str) -> Any:
    if member := re.fullmatch(r"@(.*\.(?:npz|safetensors)):(.+)", text):
        arrays = load_all(member[1], member[2])
        if member[2] not in arrays:
            raise argument_error(
                name, f"names no array of {member[1]}: it has {', '.join(arrays)}."
            )
        return arrays[member[2]]
    if text.startswith("@"):
        return load(text[1:], name)
    if zeros := re.fullmatch(r"zeros\((.*)\)", text):
        axes = size(zeros[1])
        return {"shape": axes} if len(axes) > 1 else {"length": axes[0]}
    if re.search(r"\.(npy|npz|csv|json|bin|png|jpe?g)$", text):
        raise argument_error(name, f"looks like a file's name. Write {name}=@{text}.")
    if text.startswith(("[", "{")):
        try:
            return json.loads(text)
        except ValueError as cause:
            raise argument_error(name, f"is not valid JSON: {cause}.") from None
    values = [word(each) for each in split(text)]
    return values if len(values) > 1 else values[0]
