"""Simulates bodies in resident buffers: only each frame's positions cross the network.

Usage: nbody.py [URL]
"""

import io
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import requests
from numpy.typing import NDArray

Bodies = NDArray[np.float32]
DT = 0.001
STEPS_PER_FRAME = 20


def call(method: str, url: str, accept: str = "*/*", **body: Any) -> requests.Response:
    headers = {"Accept": accept, "Authorization": f"Bearer {os.environ.get('CLSERVE_KEY', '-')}"}
    reply = requests.request(method, url, headers=headers, **body)
    if not reply.ok:
        raise RuntimeError(reply.json()["detail"])
    return reply


def upload(url: str, array: Bodies, beside: str | None = None) -> str:
    npy = io.BytesIO()
    np.save(npy, array)
    reply = call("POST", f"{url}/v1/buffers", params={"device": beside}, data=npy.getvalue())
    return str(reply.json()["id"])


def simulate(url: str, position: Bodies, velocity: Bodies, frames: int) -> Iterator[Bodies]:
    source = Path(__file__).with_name("nbody.cl").read_text()
    first = upload(url, position)
    second = upload(url, velocity, beside=first)
    args = {"position": {"buffer": first}, "velocity": {"buffer": second}, "dt": DT}
    steps = [{"kernel": name, "global": len(position), "args": args} for name in ("kick", "drift")]
    frame = {"source": source, "steps": steps, "repeat": STEPS_PER_FRAME, "outputs": [first]}
    try:
        for _ in range(frames):
            reply = call("POST", f"{url}/v1/executions", "application/x-npy", json=frame)
            yield np.load(io.BytesIO(reply.content))
    finally:
        for buffer in (first, second):
            call("DELETE", f"{url}/v1/buffers/{buffer}")


def main(url: str = "http://localhost:8080") -> None:
    position = np.random.default_rng(1).uniform(-1, 1, (1024, 4)).astype(np.float32)
    position[:, 3] = 10 / len(position)
    for frame in simulate(url, position, np.zeros_like(position), frames=5):
        print(f"mean distance from the centre: {np.linalg.norm(frame[:, :3], axis=1).mean():.4f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
