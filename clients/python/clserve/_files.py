"""Data files, read as arguments and written from outputs."""

import csv
import io
import json
import re
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from ._arrays import BFLOAT16, Array, tensor
from ._bodies import File, read_safetensors
from ._errors import warn
from ._sources import FilePath, read_text, reading, unreadable

OUTPUT_FORMATS = ("npy", "csv", "png", "bin")
_DELIMITERS = {".csv": ",", ".tsv": "\t", ".txt": " "}
# The server decodes PNG and JPEG, and unlike Pillow it keeps 16 bits of colour.
_SENT_AS_THEY_ARE = (".bin", ".raw", ".png", ".jpg", ".jpeg")
# A damaged header can claim any size.
_DAMAGED = (ValueError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error)
_JSON_LITERAL = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?|true|false")
# A spreadsheet's #N/A or #DIV/0! is a value that is missing, and no comment.
_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?]).*")
_PLAIN_MODES = ("L", "LA", "RGB", "RGBA", "I", "F", "I;16", "I;16L", "I;16B")


def load(path: FilePath, name: str | None = None) -> Any:
    """The argument that a file holds, by its suffix. `name` picks among a file's arrays.

    Numbers from text take the kernel's type, and `.bin` and `.raw` are its bytes. A file with an
    unknown suffix must be a picture.
    """
    suffix = Path(path).suffix.lower()
    if suffix in (".npz", ".safetensors"):
        return _member(path, name)
    if suffix in _DELIMITERS:
        with reading(path, csv.Error):
            return _table(path, _DELIMITERS[suffix])
    if suffix == ".json":
        return _document(path)
    with reading(path, *_DAMAGED), open(path, "rb") as file:
        if suffix in _SENT_AS_THEY_ARE:
            return File(suffix, file.read())
        return np.lib.format.read_array(file) if suffix == ".npy" else _picture(file)


def load_all(path: FilePath, only: str | None = None) -> dict[str, Any]:
    """The arrays of an npz or safetensors file, or `only` that one if the file has it."""
    with reading(path, *_DAMAGED), open(path, "rb") as file:
        if Path(path).suffix.lower() == ".safetensors":
            return _picked(_tensors(file), only)
        with np.lib.npyio.NpzFile(file) as arrays:
            return _picked(arrays, only)


def _picked(arrays: Mapping[str, Any], only: str | None) -> dict[str, Any]:
    return {name: arrays[name] for name in [name for name in arrays if name == only] or arrays}


def _tensors(file: io.BufferedIOBase) -> dict[str, Any]:
    header, arrays = read_safetensors(file)
    return {
        name: tensor(name, bits).as_json() | {"dtype": BFLOAT16}
        if header[name]["dtype"] == "BF16"
        else bits
        for name, bits in arrays.items()
    }


def read_fields(path: FilePath) -> dict[str, Any]:
    if Path(path).suffix == ".cl":
        raise unreadable(path, "a JSON or YAML file of fields is needed, not source")
    fields = _document(path)
    if not isinstance(fields, dict):
        raise unreadable(path, "it must hold an object of fields")
    return fields


def _document(path: FilePath) -> Any:
    """JSON, or YAML if the file is named so."""
    if Path(path).suffix.lower() in (".yaml", ".yml"):
        return _yaml(path)

    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as cause:
        raise unreadable(
            f"{path}:{cause.lineno}:{cause.colno}", f"it is not JSON: {cause.msg}"
        ) from None


def _yaml(path: FilePath) -> Any:
    """As the server reads it: only JSON's spellings are numbers and booleans, and keys are text."""
    import yaml

    class Loader(yaml.SafeLoader):
        def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
            members = super().construct_mapping(node, deep).items()
            return {k if isinstance(k, str) else json.dumps(k): v for k, v in members}

    def scalar(_: Loader, node: yaml.ScalarNode) -> Any:
        is_literal = not node.style and _JSON_LITERAL.fullmatch(node.value)
        return json.loads(node.value) if is_literal else node.value

    for kind in ("str", "int", "float", "bool", "timestamp"):
        Loader.add_constructor(f"tag:yaml.org,2002:{kind}", scalar)
    with reading(path, yaml.YAMLError):
        return yaml.load(read_text(path), Loader)


def _member(path: FilePath, name: str | None) -> Any:
    arrays = load_all(path, name)
    if len(arrays) != 1:
        raise unreadable(path, f"it has no array {name!r}, only {', '.join(arrays)}")
    return next(iter(arrays.values()))


def _picture(file: BinaryIO) -> Array:
    from PIL import Image, UnidentifiedImageError

    try:
        picture = Image.open(file)
    except UnidentifiedImageError:
        raise ValueError("it is no picture, and not named npy, npz, csv, json or bin") from None
    except Image.DecompressionBombError as cause:
        raise ValueError(cause) from None
    with picture:
        if (frames := getattr(picture, "n_frames", 1)) > 1:
            warn([f"{file.name} has {frames} frames, and only the first is read."])
        if picture.mode in _PLAIN_MODES:
            return np.array(picture)
        has_alpha = "transparency" in picture.info or picture.mode.endswith("A")
        return np.array(picture.convert("RGBA" if has_alpha else "RGB"))


def _table(path: FilePath, delimiter: str) -> list[Any]:
    """A single row or column is a flat list. Integers stay exact, which np.loadtxt cannot offer."""
    lines = read_text(path).splitlines()
    reader = csv.reader(
        (_COMMENT.sub("", line) for line in lines), delimiter=delimiter, skipinitialspace=True
    )
    rows: list[list[int | float | None]] = []
    has_heading = False
    gaps = []
    for cells in reader:
        while cells and not cells[-1].strip():
            cells.pop()
        row = [_number(cell) for cell in cells]
        place = f"{path}:{reader.line_num}"
        if cells and not (rows or has_heading) and all(map(_is_heading, cells)):
            if not cells[0].strip():
                raise unreadable(place, "its first column has no name. If it is an index, drop it")
            has_heading = True
            warn([f"{place}: the line is taken for a heading, and left out."])
        elif None in row:
            cell = cells[row.index(None)][:40]
            raise unreadable(place, f"{cell!r} is not a number. Put {delimiter!r} between values")
        elif row and rows and len(row) != len(rows[0]):
            raise unreadable(place, f"it has {len(row)} values, but others have {len(rows[0])}")
        elif row:
            rows.append(row)
        elif rows and "#" not in lines[reader.line_num - 1]:
            gaps.append((len(rows), place))
    if not rows:
        raise unreadable(path, "it has no numbers")
    if gaps and gaps[0][0] < len(rows):
        warn([f"{gaps[0][1]}: empty lines between values are left out."])
    return [each for row in rows for each in row] if 1 in (len(rows), len(rows[0])) else rows


def _is_heading(cell: str) -> bool:
    return _number(cell) is None and not re.match(r"\s*[-+.]?\d", cell)


def _number(text: str) -> int | float | None:
    try:
        return int(text) if text.strip().lstrip("+-").isdecimal() else float(text)
    except ValueError:
        return None


def save(path: Path, array: Array) -> None:
    """Writes in the format of the suffix, or raises ValueError if that cannot hold the array."""
    suffix = path.suffix.lower()
    if suffix == ".npy":
        with path.open("wb") as file:
            np.save(file, array)
    elif suffix == ".bin":
        array.tofile(path)
    elif suffix == ".csv":
        if array.dtype.kind not in "biuf" or array.ndim > 2:
            raise ValueError("CSV holds real numbers on one or two axes")
        np.savetxt(path, array.view("u1") if array.dtype == bool else array, "%s", delimiter=",")
    else:
        _save_picture(path, array)


def _save_picture(path: Path, array: Array) -> None:
    from PIL import Image

    pixels = array[..., 0] if array.ndim == 3 and array.shape[2] == 1 else array
    is_grey = pixels.ndim == 2 and pixels.dtype in (np.uint8, np.uint16)
    is_colour = pixels.ndim == 3 and pixels.shape[2] <= 4 and pixels.dtype == np.uint8
    if not (is_grey or is_colour) or not pixels.size:
        raise ValueError(
            "a picture is [height, width, 1 to 4 channels] of uint8, or grey of uint16"
        )
    Image.fromarray(pixels).save(path)
