"""NumPy arrays as the device takes them, and back: C order, little-endian, plain scalars."""

import base64
import contextlib
import functools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._errors import argument_error, warn

Array = NDArray[Any]
DType = np.dtype[Any]
BFLOAT16 = "bfloat16"
PIECE_BYTES = 1 << 20


class ItemType(NamedTuple):
    """How the items of a dtype travel."""

    given: DType
    # The same values as they lie on the device.
    stored: DType
    # What an item is made of, and the axis that this adds: a complex64 is two of float32.
    scalar: DType
    axes: tuple[int, ...]
    # The server's name for the scalar, or None for a struct.
    name: str | None


@functools.lru_cache(256)
def item_type(given: DType) -> ItemType | None:
    """None for a dtype that no kernel can take."""
    if given.name == BFLOAT16:
        return ItemType(given, given, np.dtype("<u2"), (), BFLOAT16)
    if given.hasobject or given.kind not in "biufcmMSUV" or not given.itemsize:
        return None
    stored = given.newbyteorder("<")
    if given.kind == "V":
        return ItemType(given, stored, np.dtype("u1"), (given.itemsize,), None)
    if given.char in "gG":
        # No device has a long double.
        stored = np.dtype("<f8" if given.kind == "f" else "<c16")
    parts = {"c": f"<f{stored.itemsize // 2}", "m": "<i8", "M": "<i8", "S": "u1", "U": "<u4"}
    scalar: DType = np.dtype(parts.get(given.kind, stored))
    axes = (stored.itemsize // scalar.itemsize,) if given.kind in "cSU" else ()
    return ItemType(given, stored, scalar, axes, scalar.name)


class Form(NamedTuple):
    """The dtype and shape in which an array went in, and in which it is to come back."""

    item: ItemType
    shape: tuple[int, ...]

    @property
    def scalar_shape(self) -> tuple[int, ...]:
        return self.shape + self.item.axes


class Tensor(NamedTuple):
    """An array on its way to the server."""

    array: Array
    form: Form

    @property
    def nbytes(self) -> int:
        return self.array.size * self.form.item.stored.itemsize

    def pieces(self) -> Iterator[memoryview]:
        return pieces(self.array, self.form.item.stored)

    def as_json(self) -> dict[str, Any]:
        text = base64.b64encode(b"".join(self.pieces())).decode()
        dtype = self.form.item.name
        return {"base64": text} | (
            {"dtype": dtype, "shape": self.form.scalar_shape} if dtype else {}
        )


def is_array(value: object) -> bool:
    """Whether it is an array of any library, or a scalar that JSON has no form for."""
    if isinstance(value, np.ndarray | np.generic):
        return value.ndim > 0 or value.dtype.kind not in "biuf"
    return isinstance(value, memoryview) or any(
        hasattr(value, protocol)
        for protocol in ("__dlpack__", "__array__", "__array_interface__", "buffer_info")
    )


def as_array(name: str, value: Any) -> Array:
    if type(value) is np.ndarray:
        return value
    if np.ma.is_masked(value):
        raise argument_error(name, "has masked values, which a kernel would read. Use filled().")
    try:
        if hasattr(value, "__dlpack__") and not isinstance(value, np.ndarray):
            return np.from_dlpack(value)
        return np.asarray(value)
    except (BufferError, RuntimeError, TypeError, ValueError) as cause:
        raise argument_error(name, f"cannot be read as an array on the CPU: {cause}") from None


def tensor(name: str, value: object) -> Tensor:
    array = as_array(name, value)
    item = item_type(array.dtype)
    if item is None:
        raise argument_error(name, f"has the dtype {array.dtype}, which no kernel can take.")
    return Tensor(array, Form(item, array.shape))


def pieces(array: Array, dtype: DType) -> Iterator[memoryview]:
    """The bytes in C order. What has to be converted is copied a small piece at a time."""
    is_ready = array.flags.c_contiguous and array.dtype == dtype
    if is_ready or array.nbytes <= PIECE_BYTES or array.size == 1:
        yield np.ascontiguousarray(array, dtype).reshape(-1).view(np.uint8).data
    elif len(array) == 1:
        yield from pieces(array[0], dtype)
    else:
        rows = max(1, PIECE_BYTES * len(array) // array.nbytes)
        for start in range(0, len(array), rows):
            yield from pieces(array[start : start + rows], dtype)


def exactly(array: Array, dtype: DType) -> Array | None:
    """The same values in another dtype, or None if that cannot hold them."""
    if array.dtype == dtype:
        return array
    with np.errstate(all="ignore"):
        cast = array.astype(dtype)
    same = cast == array
    if dtype.kind == "f":
        same |= np.isnan(array)
    return cast if same.all() else None


def numpy_dtype(name: str) -> DType:
    """NumPy has no bfloat16, so its bits are held as integers."""
    return np.dtype("u2" if name == BFLOAT16 else name).newbyteorder("<")


def _narrowed(name: str, array: Array, item: ItemType) -> Array | None:
    """Floats may be rounded, as the server rounds arguments. Any other loss gives None."""
    if (cast := exactly(array, item.scalar)) is not None:
        return cast
    if array.dtype.kind == item.scalar.kind == "f":
        with contextlib.suppress(FloatingPointError), np.errstate(all="ignore", over="raise"):
            rounded = array.astype(item.scalar)
            warn([f"Output '{name}' is {array.dtype}, and was rounded to your {item.given}."])
            return rounded
    why = f"it went in as {item.given}, which cannot hold its values"
    warn([f"Output '{name}' comes back as {array.dtype}: {why}."])
    return None


def restored(name: str, array: Array, dtype: str, form: Form | None) -> Array:
    """An output of the server's `dtype`, in the form in which it went in, if it did."""
    if dtype == BFLOAT16 and not (form and form.item.name in (BFLOAT16, None)):
        array = np.left_shift(array, 16, dtype=np.uint32).view(np.float32)
    if form is None or (array.dtype == form.item.given and not form.item.axes):
        return array
    item = form.item
    if item.name == BFLOAT16:
        if dtype in (BFLOAT16, "uint16", "int16"):
            return array.view(item.given)
        item = item._replace(scalar=item.given)
    scalars = _narrowed(name, array, item) if item.name else array
    if scalars is None:
        return array
    if not item.axes:
        items = scalars.view(item.stored)
    elif scalars.nbytes % item.stored.itemsize:
        return array
    else:
        items = scalars.reshape(-1).view(np.uint8).view(item.stored)
        # After a swap, only the server knows the shape. It knows none for structs.
        shape = array.shape[:-1] if item.name and array.shape[-1:] == item.axes else form.shape
        items = items.reshape(shape) if items.size == np.prod(shape) else items
    if item.given != item.stored and item.given == item.stored.newbyteorder(">"):
        return items.byteswap(inplace=True).view(item.given)
    return items.astype(item.given, copy=False)
