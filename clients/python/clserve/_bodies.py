"""The bodies of requests and answers. Arrays are sent from, and received into, their own memory.

The safetensors library builds a whole file in memory, which would be a second copy.
"""

import io
import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from http.client import HTTPResponse
from typing import Any, NamedTuple

import numpy as np

from ._arrays import BFLOAT16, Array, Tensor, numpy_dtype
from ._errors import argument_error
from ._records import Record

JSON = "application/json"
SAFETENSORS = "application/x-safetensors"
BYTES = "application/octet-stream"
NPY = "application/x-npy"
EXPECT = "expect."

_LABELS = {"bool": "BOOL", BFLOAT16: "BF16"} | {
    f"{kind}{bits}": f"{kind[0].upper()}{bits}"
    for kind in ("int", "uint", "float")
    for bits in (8, 16, 32, 64)
    if (kind, bits) != ("float", 8)
}
_DTYPES = {label: numpy_dtype(name) for name, label in _LABELS.items()}
_SMALL_BYTES = 64 << 10
_MAX_HEADER_BYTES = 1 << 30
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
decode = json.JSONDecoder(object_hook=Record).decode


class File(NamedTuple):
    """Bytes that the server interprets by their `suffix`: a picture, or `.bin` for no type."""

    suffix: str
    content: bytes | bytearray


Attachment = Tensor | File
Part = bytes | bytearray | Tensor


class Body:
    """It can be sent more than once."""

    def __init__(self, media_type: str, parts: Sequence[Part]) -> None:
        self.media_type = media_type
        self.parts = parts
        self.nbytes = sum(
            [each.nbytes if isinstance(each, Tensor) else len(each) for each in parts]
        )

    def after(self, head: bytes) -> Iterator[bytes | bytearray | memoryview]:
        """A request's bytes. A small one is one piece, so that the server wakes once."""
        if self.nbytes <= _SMALL_BYTES:
            parts = [_whole(each) if isinstance(each, Tensor) else each for each in self.parts]
            yield b"".join([head, *parts])
            return
        yield head
        for part in self.parts:
            yield from part.pieces() if isinstance(part, Tensor) else [part]


def _whole(tensor: Tensor) -> bytes:
    return tensor.array.astype(tensor.form.item.stored, copy=False).tobytes()


def json_body(text: str) -> Body:
    return Body(JSON, [text.encode()])


def request_body(request: str, attachments: Mapping[str, Attachment]) -> Body:
    """Safetensors, unless something needs a form: it has no type for structs or for files."""
    tensors = {
        name: each
        for name, each in attachments.items()
        if isinstance(each, Tensor) and each.form.item.name
    }
    if len(tensors) < len(attachments):
        return _form(request, attachments)
    header: dict[str, Any] = {"__metadata__": {"request": request}}
    # Widest first, so that each tensor is aligned and the server need not copy it.
    names = sorted(tensors, key=lambda name: -tensors[name].form.item.scalar.itemsize)
    end = 0
    for name in names:
        form = tensors[name].form
        start, end = end, end + tensors[name].nbytes
        label = _LABELS[str(form.item.name)]
        header[name] = {"dtype": label, "shape": form.scalar_shape, "data_offsets": (start, end)}
    text = _encode(header).encode()
    text += b" " * (-len(text) % 8)
    start_of_file = len(text).to_bytes(8, "little") + text
    return Body(SAFETENSORS, [start_of_file, *[tensors[name] for name in names]])


def _form(request: str, attachments: Mapping[str, Attachment]) -> Body:
    boundary = os.urandom(16).hex()

    def part(disposition: str, *content: Part) -> list[Part]:
        head = f"--{boundary}\r\nContent-Disposition: form-data; {disposition}\r\n\r\n"
        return [head.encode(), *content, b"\r\n"]

    parts = part('name="request"', request.encode())
    for name, each in attachments.items():
        if re.search(r'["\\\r\n]', name):
            raise argument_error(name, "needs a name without quotes, backslashes or line ends.")
        field = name if name.startswith(EXPECT) else f"arg.{name}"
        named = f'name="{field}"; filename='
        if isinstance(each, File):
            parts += part(f'{named}"file{each.suffix}"', each.content)
        elif each.form.item.name == BFLOAT16:
            parts += part(f'{named}"file.json"', _encode(each.as_json()).encode())
        else:
            parts += part(f'{named}"file.npy"', npy_header(name, each), each)
    return Body(
        f"multipart/form-data; boundary={boundary}", [*parts, f"--{boundary}--\r\n".encode()]
    )


def npy_header(name: str, tensor: Tensor) -> bytes:
    item = tensor.form.item
    dtype, shape = (
        (item.scalar, tensor.form.scalar_shape) if item.name else (item.stored, tensor.form.shape)
    )
    file = io.BytesIO()
    try:
        descr = np.lib.format.dtype_to_descr(dtype)
        np.lib.format.write_array_header_2_0(
            file, {"descr": descr, "fortran_order": False, "shape": shape}
        )
    except ValueError as cause:
        raise argument_error(name, f"has fields that no struct can have: {cause}.") from None
    return file.getvalue()


class Answer(NamedTuple):
    """The JSON of an answer, and its arrays. A body of plain bytes is the array named ""."""

    fields: Record
    arrays: dict[str, Array]


def read_answer(response: HTTPResponse, media_type: str) -> Answer:
    if media_type == JSON:
        return Answer(Record(decode(response.read().decode())), {})
    if media_type == BYTES:
        if response.length is None:
            return Answer(Record(), {"": np.frombuffer(bytearray(response.read()), np.uint8)})
        return Answer(Record(), {"": _filled(np.empty(response.length, np.uint8), response)})
    header, arrays = read_safetensors(response)
    return Answer(decode(header["__metadata__"]["response"]), arrays)


def read_safetensors(stream: io.BufferedIOBase) -> tuple[Record, dict[str, Array]]:
    """The header, and each tensor in memory of its own. Raises ValueError if it is malformed."""
    header_bytes = int.from_bytes(stream.read(8), "little")
    if header_bytes > _MAX_HEADER_BYTES:
        raise ValueError("it is not safetensors")
    header = decode(stream.read(header_bytes).decode())
    arrays = {}
    try:
        names = header.keys() - {"__metadata__"}
        for name in sorted(names, key=lambda name: header[name]["data_offsets"]):
            entry = header[name]
            arrays[name] = _filled(np.empty(entry["shape"], _DTYPES[entry["dtype"]]), stream)
    except (AttributeError, LookupError, TypeError) as cause:
        raise ValueError(f"its header is at fault: {cause}") from None
    return header, arrays


def _filled(array: Array, stream: io.BufferedIOBase) -> Array:
    rest = array.data.cast("B") if array.size else memoryview(b"")
    while rest:
        count = stream.readinto(rest)
        if not count:
            raise OSError(f"it ends {len(rest)} bytes early")
        rest = rest[count:]
    return array
