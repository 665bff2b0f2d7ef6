"""Starts the server and calls it, for the checks and the benchmark."""

from .client import SAFETENSORS, Client, ok, problem
from .processes import Failure, until
from .samples import ADD, CRASH, ENDLESS, ROOT, example, npy
from .server import Server, serving

__all__ = ["ADD", "CRASH", "ENDLESS", "ROOT", "SAFETENSORS", "Client", "Failure", "Server"]
__all__ += ["example", "npy", "ok", "problem", "serving", "until"]
