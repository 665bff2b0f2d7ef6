"""The `clserve` command."""

import os
import signal
import sys
import warnings
from collections.abc import Sequence

from .._client import connect
from .._errors import Error, KernelWarning
from .parser import parse
from .terminal import Exit, Terminal

# All other failures are the server's, or the network's.
_KERNEL_FAULTS = ("build-failed", "build-timeout", "kernel-crashed", "kernel-timeout")
_REQUEST_FAULTS = (
    "too-large",
    "unsupported-format",
    "no-matching-device",
    "idempotency-key-reused",
)


def main(argv: Sequence[str] | None = None) -> int:
    options = parse(argv)
    terminal = Terminal(options.json)
    # A CI run that is cancelled should free the device as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with warnings.catch_warnings():
        warnings.simplefilter("always", KernelWarning)
        warnings.showwarning = lambda message, *_, **__: terminal.warning(str(message))
        try:
            with connect(options.url, ca_file=options.ca_file) as gpu:
                status: Exit = options.command(gpu, options, terminal)
            sys.stdout.flush()
        except Error as error:
            terminal.failure(error)
            return _exit_for(error.code)
        except BrokenPipeError:
            # As after `| head`. Python would report it again as it ends.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return Exit.BROKEN_PIPE
        except OSError as cause:
            terminal.failure(Error("invalid-request", f"{cause.filename}: {cause.strerror}."))
            return Exit.BAD_INPUT
        except KeyboardInterrupt:
            terminal.message("clserve: interrupted")
            return Exit.INTERRUPTED
    return Exit.KERNEL_FAULT if options.strict and terminal.has_warned and not status else status


def _exit_for(code: str) -> Exit:
    if code in _KERNEL_FAULTS:
        return Exit.KERNEL_FAULT
    if code in _REQUEST_FAULTS or code.startswith("invalid-") or code.endswith("-not-found"):
        return Exit.BAD_INPUT
    return Exit.SERVER_FAULT
