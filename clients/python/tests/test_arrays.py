"""Any array goes in, and comes back as it went."""

import array
import tracemalloc

import clserve
import numpy as np
import pytest
from support import C_TYPES, ITEM, KERNELS, SAXPY, X, Y, fails


@pytest.fixture
def program(gpu):
    return gpu.program(KERNELS)


def assert_same(got, want):
    assert (got.dtype, got.shape, got.flags.writeable) == (want.dtype, want.shape, True)
    with np.errstate(invalid="ignore"):
        np.testing.assert_array_equal(got, want)


def scrambled(random, code):
    """Random values in a random byte order, shape, axis order and strides."""
    shape = random.integers(1, 6, random.integers(1, 5))
    dtype = np.dtype(code).newbyteorder(random.choice(["<", ">"]))
    values = np.frombuffer(random.bytes(shape.prod() * dtype.itemsize), dtype).reshape(shape)
    steps = tuple(slice(None, None, random.choice([1, 2, -1])) for _ in shape)
    return values.transpose(random.permutation(len(shape)))[steps]


@pytest.mark.parametrize("piece_bytes", [16, 1 << 20])
def test_any_layout_comes_back_unchanged(gpu, program, piece_bytes, monkeypatch):
    monkeypatch.setattr(clserve._arrays, "PIECE_BYTES", piece_bytes)
    monkeypatch.setattr(clserve._bodies, "_SMALL_BYTES", piece_bytes)
    random = np.random.default_rng(piece_bytes)
    for code in [*C_TYPES, "c8", "c16"] * 4:
        v = scrambled(random, code)
        kernel = program["keep_" + {"c8": "f4", "c16": "f8"}.get(code, code)]

        assert_same(kernel(v, global_size=0)["v"], v)
        with gpu.buffer(v) as buffer:
            assert (buffer.dtype, buffer.shape) == (v.dtype, v.shape)
            assert_same(buffer.read(), v)


@pytest.mark.parametrize(
    "kernel, v",
    [
        ("keep_u1", np.array([True, False])),
        ("keep_i4", np.arange(3)),
        ("keep_f4", np.empty((0, 3), np.float32)),
        ("keep_f4", np.broadcast_to(np.float32(7), (2, 3))),
        ("keep_f8", np.array([1.5], np.longdouble)),
        ("keep_i8", np.array(["2020-02-29", "NaT"], "datetime64[D]")),
        ("keep_u1", np.array([b"ab", b"c"])),
        ("keep_u4", np.array(["größe"], ">U5")),
    ],
)
def test_unusual_arrays(program, kernel, v):
    assert_same(program[kernel](v, global_size=0)["v"], v)


def test_a_converted_array_comes_back_in_its_dtype_with_the_servers_warning(program):
    with pytest.warns(clserve.KernelWarning, match="float64"):
        got = program.halve(np.array([0.1, np.nan]), global_size=2)["v"]

    assert_same(got, np.array([np.float32(0.1) / 2, np.nan], np.float64))


def test_values_that_its_dtype_cannot_hold_are_not_cut_off(program):
    with pytest.warns(clserve.KernelWarning, match="'v' comes back as float32.*int16"):
        got = program.halve(np.array([1, 2], np.int16), global_size=2)["v"]

    assert_same(got, np.array([0.5, 1], np.float32))


def test_wider_floats_are_rounded_unless_they_would_overflow(program):
    v = np.array([1, np.inf], np.float16)

    with pytest.warns(
        clserve.KernelWarning, match="'v' is float32, and was rounded to your float16"
    ):
        assert_same(program.scale(v, 0.1, global_size=2)["v"], v * np.float16(0.1))
    with pytest.warns(clserve.KernelWarning, match="'v' comes back as float32"):
        assert program.scale(v, 1e6, global_size=2)["v"].tolist() == [1e6, np.inf]


@pytest.mark.parametrize("by", [1j, np.complex64(1j), [np.float32(0), 1]])
def test_complex_numbers(program, by):
    v = np.array([[1 + 2j, 3 - 4j]], np.complex64).T

    assert_same(program.turn(v, by, global_size=2)["v"], (v * 1j).astype(v.dtype))


@pytest.mark.parametrize("order", "<>")
def test_records_as_a_buffer_and_by_value(program, order):
    items = np.array(
        [[(1, 2.5, 7), (2, 4, 8)], [(3, 1, 9), (4, 0, 10)]], ITEM.newbyteorder(order)
    ).T
    by = np.array([(0, 2, 100)], ITEM)[0]
    want = items.copy()
    want["weight"] *= 2
    want["id"] += 100

    assert_same(program.weigh(items, by, global_size=4)["items"], want)


def test_records_without_the_structs_padding_are_refused(program):
    packed = np.zeros(4, [("tag", "i1"), ("weight", "f4"), ("id", "i4")])

    with fails("invalid-argument", "'items'"):
        program.weigh(packed, np.zeros((), ITEM), global_size=3)


@pytest.mark.parametrize("a", [np.float32(2), np.int64(2), np.array(2.0), np.longdouble(2), "2"])
def test_scalars(gpu, a):
    result = gpu.run(SAXPY, {"a": a, "x": X, "y": Y}, global_size=np.int64(3))

    assert result["y"].tolist() == [12, 24, 36]


def test_a_buffer_of_bytes_takes_bytes(gpu):
    with gpu.buffer(b"abcd") as buffer:
        buffer.write(b"XY", offset=1)

        assert buffer.read().tobytes() == b"aXYd"


def test_64_bit_scalars_are_exact(program):
    result = program.shift(np.array([1]), np.int64(2**62 + 1), global_size=1)

    assert result["v"].tolist() == [2**62 + 2]


class Foreign:
    """A tensor of another library."""

    def __init__(self, values):
        self.values = values

    def __dlpack__(self, **options):
        return self.values.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.values.__dlpack_device__()


def test_other_containers(program):
    strided = Foreign(np.array([2, 0, 4], np.float32)[::2])
    floats = array.array("f", [2, 4])
    described = {"data": np.array([[2], [4]], np.float32), "shape": [2]}

    for v in (strided, floats, memoryview(floats), floats.tobytes(), (2, 4), described):
        assert_same(program.halve(v, global_size=2)["v"], np.array([1, 2], np.float32))


def test_bfloat16_comes_back_as_the_same_values(program):
    v = {"data": [1.5, -2], "dtype": "bfloat16"}

    assert_same(program.opaque(v, global_size=0)["v"], np.array([1.5, -2], np.float32))


@pytest.mark.parametrize(
    "v, cause",
    [
        (np.array([None]), "dtype object"),
        (np.ma.array([1.0, 2.0], mask=[0, 1]), "masked"),
        (Foreign(np.zeros(1, ">f4")), "on the CPU"),
    ],
)
def test_what_no_kernel_can_take_is_named(program, v, cause):
    with fails("invalid-argument", f"'v'.*{cause}"):
        program.halve(v, global_size=1)


@pytest.mark.parametrize("layout", ["plain", "transposed", "big-endian", "records", "in a step"])
def test_a_large_array_is_not_copied(gpu, program, layout):
    v = np.arange(3 << 20, dtype=">f4" if layout == "big-endian" else "f4").reshape(1024, -1)
    v = v.T if layout == "transposed" else v.view(ITEM) if layout == "records" else v
    launch = {"kernel": "opaque", "args": {"v": v}, "global": 0}
    tracemalloc.start()
    try:
        result = gpu.run(KERNELS, **{"steps": [launch]} if layout == "in a step" else launch)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()

    assert v.nbytes <= peak < 1.25 * v.nbytes
    assert_same(*result.values(), v)
