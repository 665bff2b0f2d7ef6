"""Simulates bodies in resident buffers: only each frame's positions cross the network.

Usage: nbody.py [URL]
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

# So that it runs from the project's folder without the package being installed.
sys.path.append(str(Path(__file__).resolve().parents[1] / "clients/python"))
import clserve

Bodies = NDArray[np.float32]
DT = 0.001
STEPS_PER_FRAME = 20


def simulate(url: str | None, position: Bodies, velocity: Bodies, frames: int) -> Iterator[Bodies]:
    gpu = clserve.connect(url)
    source = clserve.Source.read(Path(__file__).with_name("nbody.cl"))
    with gpu.buffer(position) as at, gpu.buffer(velocity, device=at) as speed:
        args = {"position": at, "velocity": speed, "dt": DT}
        steps = [
            {"kernel": name, "global": "len(position)", "args": args} for name in ("kick", "drift")
        ]
        for _ in range(frames):
            yield gpu.pipeline(source, steps, repeat=STEPS_PER_FRAME, outputs=[at])[at]


def main(url: str | None = None) -> None:
    position = np.random.default_rng(1).uniform(-1, 1, (1024, 4)).astype(np.float32)
    position[:, 3] = 10 / len(position)
    for frame in simulate(url, position, np.zeros_like(position), frames=5):
        print(f"mean distance from the centre: {np.linalg.norm(frame[:, :3], axis=1).mean():.4f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
