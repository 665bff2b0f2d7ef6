"""Resident buffers: data that stays on the device between calls."""

import json
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import BFLOAT16, Array, DType, Form, Tensor, exactly, numpy_dtype, restored, tensor
from ._bodies import BYTES, NPY, Body, json_body, npy_header
from ._errors import Error, argument_error, warn
from ._http import Http, path
from ._records import Record

_GONE = ("buffer-not-found", "buffer-lost")


class Buffer:
    """An array on a device. It is an argument, and as a context manager it frees itself.

    `dtype` and `shape` are those that `read` gives.
    """

    def __init__(self, http: Http, fields: Mapping[str, Any], form: Form | None = None) -> None:
        self._http = http
        self.id: str = fields.get("id") or fields["buffer"]
        self.nbytes: int = fields["bytes"]
        self._scalar_name: str = fields.get("dtype") or "uint8"
        self._scalar_shape = tuple(fields["shape"]) if fields.get("dtype") else (self.nbytes,)
        if form and form.item.name == BFLOAT16 and not fields.get("dtype"):
            self._scalar_name, self._scalar_shape = BFLOAT16, form.shape
        self._form = form
        is_compound = form and form.item.axes
        self.shape: tuple[int, ...] = form.shape if form and is_compound else self._scalar_shape
        self.dtype: DType = form.item.given if form else self._empty_read().dtype

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def read(self, offset: int = 0, length: int | None = None) -> Array:
        """All of it, or as a flat array `length` elements from `offset` on."""
        is_whole = offset == 0 and length is None
        length = self.size - offset if length is None else length
        self._require_within(offset, length)
        start, end = offset * self._item_bytes, (offset + length) * self._item_bytes
        data: Array = np.empty(0, np.uint8)
        if is_whole or length:
            part = {} if is_whole else {"Range": f"bytes={start}-{end - 1}"}
            data = self._http.send("GET", self._data(), None, BYTES, part).arrays[""]
        scalars = data.view(numpy_dtype(self._scalar_name))
        if is_whole:
            return restored(
                self.id, scalars.reshape(self._scalar_shape), self._scalar_name, self._form
            )
        return restored(self.id, scalars, self._scalar_name, self._form).reshape(-1)

    def write(self, data: ArrayLike, offset: int = 0) -> None:
        """Overwrites elements from `offset` on, in C order. Values take the buffer's type."""
        given = tensor("data", memoryview(data) if isinstance(data, bytes) else data)
        self._require_within(offset, given.array.size)
        body = Body(BYTES, [self._converted(given)])
        self._http.send("PUT", self._data(offset=offset * self._item_bytes), body)

    def describe(self) -> Record:
        """Its `device`, whether it is `restorable`, when it expires, and more."""
        return self._http.get(path("buffers", self.id))

    def delete(self) -> None:
        """Frees it, unless it is gone already."""
        try:
            self._http.send("DELETE", path("buffers", self.id))
        except Error as error:
            if error.code not in _GONE:
                raise

    def __enter__(self) -> "Buffer":
        return self

    def __exit__(self, kind: object, failure: BaseException | None, traceback: object) -> None:
        try:
            self.delete()
        except Error:
            # The first failure says more, and an unused buffer expires.
            if failure is None:
                raise

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        return f"<Buffer {self.id}: {self.dtype} {list(self.shape)}>"

    @property
    def _item_bytes(self) -> int:
        return self.nbytes // max(self.size, 1)

    def _data(self, **query: int) -> str:
        return path("buffers", self.id, "data", **query)

    def _empty_read(self) -> Array:
        return restored("", np.empty(0, numpy_dtype(self._scalar_name)), self._scalar_name, None)

    def _require_within(self, offset: int, length: int) -> None:
        if offset < 0 or length < 0 or offset + length > self.size:
            fault = f"is {offset} and the length {length}, but the buffer has {self.size} elements."
            raise argument_error("offset", fault)

    def _converted(self, given: Tensor) -> Tensor:
        item, held = given.form.item, numpy_dtype(self._scalar_name)
        is_complex = self.dtype.kind == "c"
        if item.stored == self.dtype.newbyteorder("<") and item.stored.itemsize == self._item_bytes:
            if item.name in (None, self._scalar_name):
                return given
        elif self.dtype.kind not in "biufc":
            raise argument_error("data", f"is of {item.given}, but the buffer holds {self.dtype}.")
        if item.given.kind in ("biufc" if is_complex else "biuf") and self._scalar_name != BFLOAT16:
            if held.kind == "f":
                # Rounded as it is sent.
                rounded = np.result_type(held, np.complex64) if is_complex else held
                if rounded.itemsize == self._item_bytes:
                    return Tensor(
                        given.array, given.form._replace(item=item._replace(stored=rounded))
                    )
            elif not is_complex and (whole := exactly(given.array, held)) is not None:
                return tensor("data", whole)
        raise argument_error(
            "data", f"has values that the buffer's {self._scalar_name} cannot hold."
        )


def selector(device: object) -> str | None:
    """A device's id or type, a buffer to be beside, or conditions, as a query's text."""
    device = getattr(device, "id", device)
    return device if device is None or isinstance(device, str) else json.dumps(device)


def upload(http: Http, data: Tensor, device: object) -> Buffer:
    is_npy = data.form.item.name != BFLOAT16
    body = Body(NPY, [npy_header("data", data), data]) if is_npy else Body(BYTES, [data])
    return _create(http, body, data.form, device)


def allocate(http: Http, like: Tensor, device: object) -> Buffer:
    dtype = like.form.item.name
    value = {"dtype": dtype, "shape": like.form.scalar_shape} if dtype else {"bytes": like.nbytes}
    return _create(http, json_body(json.dumps(value)), like.form, device)


def _create(http: Http, body: Body, form: Form, device: object) -> Buffer:
    fields = http.send("POST", path("buffers", device=selector(device)), body).fields
    warn(fields.get("warnings", ()))
    return Buffer(http, fields, form)
