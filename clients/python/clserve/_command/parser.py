"""The command line's grammar."""

import re
from argparse import SUPPRESS, ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Sequence
from pathlib import Path

from .. import __version__
from .._files import OUTPUT_FORMATS
from . import commands, values

_ABOUT = """Runs OpenCL kernels on a clserve server.

CLSERVE_URL names the server (default: http://localhost:8080), and CLSERVE_KEY holds your key."""
_EXIT_STATUS = """exit status:
  0  done
  1  the kernel is at fault: it does not build, crashes or runs too long, a check
     has findings, or no variant is correct
  2  the command line, a file or an argument is at fault
  3  the server cannot be reached, refuses the key, or fails"""
_VALUES = """values:
  a=2  n='len(x)'     a number, or an expression
  x=1,2,3             a list; or any value as JSON
  y='zeros(64, 4)'    zeros of that shape, or with one number, of that length
  x=@x.npy            a file: npy, npz, csv, json, bin or a picture
  x=@all.npz:first    one array of an npz file
  @all.npz            each of its arrays, as the argument of that name"""
_BUILD_FLAG = re.compile(r"-(cl-|[UW])\S+|-w")


def parse(argv: Sequence[str] | None) -> Namespace:
    parser = _parser()
    # argparse takes positional words only in one run, but they may stand between options.
    options, rest = parser.parse_known_args(argv)
    args = [each for each in rest if "args" in options and not each.startswith("-")]
    flags = [each for each in rest if "options" in options and _BUILD_FLAG.fullmatch(each)]
    if unknown := [each for each in rest if each not in (*args, *flags)]:
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    options.args = [*getattr(options, "args", ()), *args]
    options.build_flags = flags
    return options


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        "clserve",
        description=_ABOUT,
        epilog=_EXIT_STATUS,
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"clserve {__version__}")
    _add_common(parser)
    parser.set_defaults(url=None, ca_file=None, json=False, strict=False)
    parser.set_defaults(label=None, idempotency_key=None)
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)

    def add(command: commands.Command, summary: str, epilog: str | None = None) -> ArgumentParser:
        subparser = subparsers.add_parser(
            command.__name__,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            epilog=epilog,
            formatter_class=RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        subparser.set_defaults(command=command)
        _add_common(subparser)
        return subparser

    add(commands.devices, "list the server's devices")

    run = add(commands.run, "run a kernel or a pipeline", _VALUES)
    check = add(commands.check, "run on the simulator, and fail on an overrun or a race", _VALUES)
    tune = add(commands.tune, "verify and time variants of a kernel", _VALUES)
    for each in (run, check, tune):
        _add_execution(each)
    _add_sweep(tune)

    publish = add(commands.publish, "store a function's next version")
    publish.add_argument("file", type=Path, help="JSON or YAML, as in the functions folder")
    publish.add_argument("--name", help="default: the file's")
    add(commands.functions, "list the functions that you can call")
    call = add(commands.call, "call a function", _VALUES)
    call.add_argument("name")
    call.add_argument("--version", type=int, metavar="N", help="default: the newest")
    _add_call(call)

    jobs = add(commands.jobs, "list jobs, wait for one's result, or stop or cancel one")
    actions = ["list", "wait", "stop", "cancel"]
    jobs.add_argument("action", nargs="?", choices=actions, default="list")
    jobs.add_argument("id", nargs="?")

    for each in (run, tune, call):
        _add_job(each)
    for each in (run, check, call, jobs):
        _add_output(each)
    return parser


def _add_common(parser: ArgumentParser) -> None:
    """These go before the subcommand or after it, so they have no default here."""
    add = parser.add_argument_group("general", argument_default=SUPPRESS).add_argument
    add("--url", help="default: CLSERVE_URL")
    add("--ca-file", metavar="FILE", help="the certificates to trust; default: CLSERVE_CA_FILE")
    add("--json", action="store_true", help="print the answer, or the error, as JSON")
    add("--strict", action="store_true", help="exit with 1 after a warning")


def _add_execution(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="OpenCL C")
    _add_call(parser)
    add = parser.add_argument_group("launch").add_argument
    add("--kernel", metavar="NAME", help="if the file has several")
    add("--global", dest="global_size", type=values.size, metavar="SIZE", help="as in 'len(x)'")
    add("--local", type=values.size, metavar="SIZE", help="as in 16,16")
    add("--offset", type=values.size, metavar="SIZE")
    add("--let", action="append", default=[], metavar="NAME=VALUE", help="a name for expressions")
    add("--request", type=Path, metavar="FILE", help="further fields, such as steps, as JSON")
    build = parser.add_argument_group("build", "-cl-*, -U*, -W* and -w go to the compiler too.")
    add = build.add_argument
    add("-D", dest="defines", action="append", default=[], metavar="NAME[=VALUE]")
    add("-I", dest="include_dirs", action="append", default=[], metavar="FOLDER")
    add("--header", action="append", default=[], metavar="FILE", help="one that a macro includes")
    add("--options", help="build options as one string, as in --options='-DA -w'")


def _add_call(parser: ArgumentParser) -> None:
    parser.add_argument("args", nargs="*", default=[], metavar="NAME=VALUE", help="an argument")
    add = parser.add_argument_group("execution").add_argument
    add("--device", type=values.word, help="an id, a type, or conditions as JSON")
    add("--timeout-ms", type=int, metavar="N", help="the limit on time on the device")
    add("--on-timeout", choices=["fail", "stop"], help="stop: end after a round, with a result")
    add("--outputs", type=values.split, metavar="NAMES", help="default: all that may be written")
    add("--keep", type=values.split, metavar="NAMES", help="outputs to leave on the device")


def _add_job(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("job").add_argument
    add("--detach", action="store_true", help="start a job, and print its id")
    add("--label", metavar="TEXT", help="shown in the list of jobs")
    add("--idempotency-key", metavar="KEY", help="a repeat with this key gives the same job")


def _add_output(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("outputs").add_argument
    add("-o", "--out", type=Path, metavar="PATH", help="a folder, or a file: y.csv, all.npz")
    add("--format", choices=OUTPUT_FORMATS, default="npy", help="in a folder; default: npy")


def _add_sweep(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("sweep").add_argument
    add("--vary", action="append", default=[], metavar="NAME=A,B", help="a define's values")
    add("--vary-arg", action="append", default=[], metavar="NAME=A,B", help="a scalar's values")
    add("--vary-local", action="append", type=values.size, metavar="SIZE", help="once for each")
    add("--vary-device", type=values.split, metavar="A,B")
    add("--where", action="append", default=[], metavar="RULE", help="what each point must meet")
    add("--search", choices=["exhaustive", "random", "guided"])
    add("--max-variants", type=int, metavar="N", help="ends a search")
    add("--max-ms", type=int, metavar="N", help="ends a search")
    add("--seed", type=int, metavar="N")
    add("--runs", type=int, metavar="N", help="timed runs of each variant")
    add("--expect", action="append", default=[], metavar="NAME=VALUE", help="the right output")
    add("--rtol", type=float, metavar="X", help="the relative tolerance")
    add("--atol", type=float, metavar="X", help="the absolute tolerance")
