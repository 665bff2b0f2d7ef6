"""Runs OpenCL kernels on a clserve server. Start with `connect`."""

from ._buffers import Buffer
from ._client import Client, connect
from ._errors import Error, KernelWarning
from ._files import load
from ._functions import Function
from ._jobs import Job
from ._programs import Kernel, Program
from ._records import Device, Diagnostic, Finding, Record, Report, Timing
from ._results import Result
from ._sources import Source

__version__ = "0.1.0"

__all__ = [
    "Buffer",
    "Client",
    "Device",
    "Diagnostic",
    "Error",
    "Finding",
    "Function",
    "Job",
    "Kernel",
    "KernelWarning",
    "Program",
    "Record",
    "Report",
    "Result",
    "Source",
    "Timing",
    "connect",
    "load",
]
