"""Each image format that a driver lists gives OpenCL's values, or a refusal or warning."""

import itertools

import numpy as np
from harness import ok

# The components that each channel stands for, in the order of memory.
ORDERS = {
    "R": ["x"],
    "A": ["w"],
    "RG": ["x", "y"],
    "RA": ["x", "w"],
    "RGBA": ["x", "y", "z", "w"],
    "BGRA": ["z", "y", "x", "w"],
    "ARGB": ["w", "x", "y", "z"],
    "ABGR": ["w", "z", "y", "x"],
    "INTENSITY": ["xyzw"],
    "LUMINANCE": ["xyz"],
}
# The dtype, the ending of its functions, and the stored number that stands for 1.
TYPES = {
    "UNORM_INT8": ("uint8", "f", 255),
    "UNORM_INT16": ("uint16", "f", 65535),
    "SNORM_INT8": ("int8", "f", 127),
    "SNORM_INT16": ("int16", "f", 32767),
    "HALF_FLOAT": ("float16", "f", 1),
    "FLOAT": ("float32", "f", 1),
    **{f"SIGNED_INT{bits}": (f"int{bits}", "i", 1) for bits in (8, 16, 32)},
    **{f"UNSIGNED_INT{bits}": (f"uint{bits}", "ui", 1) for bits in (8, 16, 32)},
}
SOURCE = "".join(
    f"""kernel void read_{ending}(read_only image2d_t image, global float4* o) {{
      int i = get_global_id(0);
      o[i] = convert_float4(read_image{ending}(image, (int2)(i % 3, i / 3)));
    }}
    kernel void write_{ending}(write_only image2d_t o, global const float4* v) {{
      int i = get_global_id(0);
      write_image{ending}(o, (int2)(i % 3, i / 3), convert_{scalar}4(v[i]));
    }}"""
    for ending, scalar in (("f", "float"), ("i", "int"), ("ui", "uint"))
)


def test_every_format_is_read_and_written_as_opencl_says(client):
    random = np.random.default_rng(5)
    right, wrong = [], []
    for (order, channels), (name, (dtype, ending, one)) in itertools.product(
        ORDERS.items(), TYPES.items()
    ):
        stored = random.integers(2 if dtype[0] == "u" else -100, 100, (2, 3, len(channels)))
        pixels = np.tile([0.0, 0, 0, 1], (2, 3, 1))
        for channel, components in enumerate(channels):
            pixels[..., ["xyzw".index(each) for each in components]] = stored[..., [channel]] / one
        image = {"dtype": dtype, "order": order, "channelType": name}
        for kernel, args, want in (
            ("read", [image | {"data": stored.tolist()}, {"shape": pixels.shape}], pixels),
            ("write", [image | {"shape": stored.shape}, pixels.tolist()], stored),
        ):
            reply = client.run(SOURCE, 6, args, kernel=f"{kernel}_{ending}")
            if not reply.ok and "'channelType'" in reply.json()["detail"]:
                continue
            answer = ok(reply).json()
            got = answer["outputs"]["o"]["data"]
            if np.allclose(got, want, rtol=1e-4):
                right.append(f"{kernel} {order} {name}")
            elif not any("where OpenCL says" in warning for warning in answer["warnings"]):
                wrong.append(f"{kernel} {order} {name}: {got[0][0]}, not {want[0][0]}")

    assert not wrong, "\n".join(wrong)
    assert {"read RGBA UNORM_INT8", "write RGBA FLOAT"} <= set(right)
