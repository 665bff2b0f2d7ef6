"""Files that the real NumPy, safetensors and Pillow write are read, and ours are read by them."""

import io

import numpy as np
import pytest
from harness import npy, ok, problem
from PIL import Image, ImageCms, ImageOps

TYPES = {"int8": "char", "uint8": "uchar", "int16": "short", "uint16": "ushort", "int32": "int"}
TYPES |= {"uint32": "uint", "int64": "long", "uint64": "ulong", "float16": "half"}
TYPES |= {"float32": "float", "float64": "double"}
RANDOM = np.random.default_rng(7)


def echo(client, cl_type, file, accept="application/x-npy"):
    fields = {"source": f"kernel void k(global {cl_type}* v) {{}}", "global": 1}
    return client.form(fields, {"arg.v": ("upload", file)}, accept)


def loaded(reply):
    return np.load(io.BytesIO(ok(reply).content))


def saved(image, format, **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def noise(*shape, dtype=np.uint8):
    return RANDOM.integers(0, np.iinfo(dtype).max, shape, dtype, endpoint=True)


@pytest.mark.parametrize("dtype", TYPES)
def test_npy_and_safetensors_of_every_type(client, dtype):
    array = noise(2, 3, 4 * np.dtype(dtype).itemsize).view(dtype)
    swapped = array.byteswap().view(array.dtype.newbyteorder())
    for version, given in (((1, 0), array), ((2, 0), np.asfortranarray(array)), ((3, 0), swapped)):
        got = loaded(echo(client, TYPES[dtype], npy(given, version)))
        assert (got.dtype, got.shape, got.tobytes()) == (array.dtype, array.shape, array.tobytes())

    source = f"kernel void k(global uchar* odd, global {TYPES[dtype]}* v, int n) {{ odd[0] = n; }}"
    tensors = {"odd": noise(1), "v": array, "n": np.array(5, np.int64)}
    outputs, _ = client.tensors({"source": source, "global": 1}, tensors)
    assert outputs["odd"] == [5]
    assert (outputs["v"].dtype, outputs["v"].tobytes()) == (array.dtype, array.tobytes())


def test_conversion_rounds_as_numpy_does(client):
    exact = RANDOM.standard_normal(20_000) * 10.0 ** RANDOM.integers(-9, 4, 20_000)
    halves = np.arange(0x7BFF, dtype=np.uint16).view(np.float16).astype(np.float64)
    ties = (halves[1:] + halves[:-1]) / 2
    exact = np.concatenate([exact, ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf)])
    for dtype in ("float16", "float32"):
        assert np.array_equal(loaded(echo(client, TYPES[dtype], npy(exact))), exact.astype(dtype))
    whole = noise(1000, dtype=np.uint64)
    assert np.array_equal(loaded(echo(client, "float", npy(whole))), whole.astype(np.float32))


def test_complex_bool_and_empty_arrays(client):
    waves = np.asfortranarray(np.arange(6).reshape(2, 3) * (1 + 2j), np.complex64)

    pairs = loaded(echo(client, "float2", npy(waves)))

    assert np.array_equal(pairs[..., 0] + 1j * pairs[..., 1], waves)
    assert loaded(echo(client, "int", npy(np.array([True, False])))).tolist() == [1, 0]
    assert loaded(echo(client, "float", npy(np.zeros((0, 3), np.float32)))).shape == (0, 3)
    problem(echo(client, "float", npy(np.array(["text"]))), "invalid-argument")


def test_structured_arrays_must_have_the_devices_item_size(client):
    source = """typedef struct { char tag; int at[3]; } Item;
    kernel void k(global const Item* items, global int* o) { o[0] = items[1].at[2]; }"""
    fields = {"source": source, "global": 1, "arg.o": "[0]"}
    aligned = np.zeros(16, np.dtype([("tag", "i1"), ("at", "i4", 3)], align=True))
    aligned["at"][1, 2] = 42
    packed = aligned.astype(np.dtype([("tag", "i1"), ("at", "i4", 3)]))

    assert loaded(client.form(fields, {"arg.items": npy(aligned)}, "application/x-npy")) == [42]
    detail = problem(client.form(fields, {"arg.items": npy(packed)}), "invalid-argument")["detail"]
    assert "16 bytes" in detail and "13 bytes" in detail

    resident = client.create(data=npy(packed))
    refused = problem(client.run(source, 1, [{"buffer": resident}, [0]]), "invalid-argument")
    assert refused["detail"] == detail
    client.delete(f"/v1/buffers/{resident}")


def test_a_transparent_shade_is_kept_or_refused(client):
    grey = Image.fromarray(np.array([[0, 255]], np.uint8))

    kept = loaded(echo(client, "uchar", saved(grey, "png", transparency=255)))
    assert kept.tolist() == [[[0, 255], [255, 0]]]
    one_bit = echo(client, "uchar", saved(grey.convert("1"), "png", transparency=1))
    assert "8 bits" in problem(one_bit, "invalid-argument")["detail"]


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_png_samples_come_back_unchanged(client, channels):
    pixels = noise(5, 7, channels)
    file = saved(Image.fromarray(pixels.squeeze()), "png")

    assert np.array_equal(loaded(echo(client, "uchar", file)), pixels)
    back = Image.open(io.BytesIO(ok(echo(client, "uchar", file, "image/png")).content))
    assert np.array_equal(back, pixels.squeeze())


def test_deep_shallow_and_palette_pngs(client):
    deep = noise(5, 7, dtype=np.uint16)
    file = saved(Image.fromarray(deep), "png")
    assert np.array_equal(loaded(echo(client, "ushort", file))[..., 0], deep)
    back = Image.open(io.BytesIO(ok(echo(client, "ushort", file, "image/png")).content))
    assert np.array_equal(back, deep)

    colours = Image.fromarray(noise(5, 7, 3))
    for image, options, mode in (
        (colours.convert("1"), {}, "L"),
        (colours.quantize(5), {}, "RGB"),
        (colours.quantize(200), {}, "RGB"),
        (colours.quantize(5), {"transparency": 1}, "RGBA"),
    ):
        file = saved(image, "png", **options)
        want = np.atleast_3d(Image.open(io.BytesIO(file)).convert(mode))
        assert np.array_equal(loaded(echo(client, "uchar", file)), want)


@pytest.mark.parametrize("format", ["jpeg", "png"])
def test_pictures_are_turned_as_pillow_turns_them(client, format):
    smooth = Image.fromarray(noise(4, 6, 3)).resize((48, 32), Image.Resampling.BICUBIC)
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x0112] = orientation
        file = saved(smooth, format, exif=exif)
        want = np.array(ImageOps.exif_transpose(Image.open(io.BytesIO(file)))).astype(int)
        assert np.abs(loaded(echo(client, "uchar", file)) - want).max() <= 2


def test_jpeg_matches_pillow(client):
    smooth = Image.fromarray(noise(4, 6, 3)).resize((48, 32), Image.Resampling.BICUBIC)
    # An sRGB profile with red and blue swapped would change every pixel if it were applied.
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    profile = profile.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
    for image, options in (
        (smooth, {}),
        (smooth, {"progressive": True}),
        (smooth, {"icc_profile": profile}),
        (smooth.convert("L"), {}),
    ):
        file = saved(image, "jpeg", **options)
        want = np.atleast_3d(Image.open(io.BytesIO(file))).astype(int)
        assert np.abs(loaded(echo(client, "uchar", file)) - want).max() <= 2

    problem(echo(client, "uchar", saved(smooth, "jpeg")[:-150]), "invalid-argument")
    problem(echo(client, "uchar", saved(smooth.convert("CMYK"), "jpeg")), "invalid-argument")
