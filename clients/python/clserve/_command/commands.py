"""What each subcommand does."""

import contextlib
import shlex
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .._client import Client
from .._errors import Error
from .._files import read_fields
from .._jobs import Job, finish
from .._publishing import name_of
from .._records import Report
from .._requests import Fields, api_fields
from .._results import Result
from .._sources import Source, read_text
from . import values
from .outputs import prepare, show_report, show_result
from .terminal import Exit, Terminal

Command = Callable[[Client, Namespace, Terminal], Exit]


def devices(gpu: Client, options: Namespace, terminal: Terminal) -> Exit:
    found = gpu.devices()
    if terminal.as_json:
        terminal.json({"devices": found})
    else:
        rows = ([it.id, it.name, it.version, "yes" if it.usable else it.reason] for it in found)
        terminal.table(("id", "name", "version", "usable"), rows)
    return Exit.OK if any(each.usable for each in found) else Exit.SERVER_FAULT


def run(gpu: Client, options: Namespace, terminal: Terminal) -> Exit:
    source, execution = _execution(options, _request(options))
    prepare(options.out)
    if options.detach:
        return _detached(gpu.submit(**execution), terminal)
    may_be_long = {"steps", "repeat", "while", "timeoutMs", "label"} & execution.keys()
    result = gpu.run(**execution, progress=None if may_be_long else False)
    return show_result(result, source, options, terminal)


def check(gpu: Client, options: Namespace, terminal: Terminal) -> Exit:
    source, execution = _execution(options, _request(options))
    prepare(options.out)
    execution["check"] = True
    return show_result(gpu.run(**execution), source, options, terminal)


def tune(gpu: Client, options: Namespace, terminal: Terminal) -> Exit:
    sweep = _request(options)
    # A request without `execution` has the execution's fields among its own.
    _, fields = _execution(options, {**sweep.pop("execution", {}), **sweep})
    vary = {
        "defines": _lists(options.vary, values.define),
        "args": _lists(options.vary_arg, values.word),
        "local": options.vary_local,
        "device": options.vary_device,
    }
    search = {
        "strategy": options.search,
        "maxVariants": options.max_variants,
        "maxMs": options.max_ms,
        "seed": options.seed,
    }
    _merge(
        fields,
        {
            "vary": vary,
            "search": search,
            "where": [*fields.get("where", ()), *options.where],
            "runs": options.runs,
            "tolerance": {"relative": options.rtol, "absolute": options.atol},
        },
    )
    if options.expect:
        fields["expect"] = {**fields.get("expect", {}), **values.arguments(options.expect)}
    job = gpu.submit_sweep(**fields)
    if options.detach:
        return _detached(job, terminal)
    try:
        return show_report(finish(job, progress=True), terminal)
    except KeyboardInterrupt:
        with contextlib.suppress(Error):
            show_report(job.partial(), terminal)
        raise


def publish(gpu: Client, options: Namespace, terminal: Terminal) -> Exit:
    function = gpu.publish(options.name or name_of(options.file), options.file)
    if terminal.as_json:
        terminal.json({"name": function.name, "version": function.version})
    else:
        terminal.text(f"{function.name}: version {function.version}")
    return Exit.OK


def functions(gpu: Client, options: Namespace, terminal: Terminal) -> Exit:
    found = gpu.functions()
    if terminal.as_json:
        terminal.json({"functions": found})
    else:
        rows = ([it["name"], it["version"], it.get("description") or ""] for it in found)
        terminal.table(("name", "version", "description"), rows)
    return Exit.OK


def call(gpu: Client, options: Namespace, terminal: Terminal) -> Exit:
    function = gpu.function(options.name, options.version)
    args = values.arguments(options.args)
    prepare(options.out)
    if options.detach:
        return _detached(function.submit(args, **_call_fields(options)), terminal)
    return show_result(function.call(args, **_call_fields(options)), Source(""), options, terminal)


def jobs(gpu: Client, options: Namespace, terminal: Terminal) -> Exit:
    if (options.action == "list") != (options.id is None):
        raise Error("invalid-request", "Write jobs, jobs wait ID, jobs stop ID or jobs cancel ID.")
    if options.action == "wait":
        prepare(options.out)
        outcome: Result | Report = gpu.job(options.id).result(interrupt_cancels=False)
        if isinstance(outcome, Result):
            return show_result(outcome, Source(""), options, terminal)
        return show_report(outcome, terminal)
    if options.action == "cancel":
        job = gpu.job(options.id)
        job.cancel()
        found = [job.refresh()]
    elif options.action == "stop":
        found = [gpu.job(options.id).stop()]
    else:
        found = gpu.jobs()
    if terminal.as_json:
        terminal.json({"jobs": [each.fields for each in found]})
    else:
        heading = ("id", "state", "progress", "created", "error", "kind", "label")
        terminal.table(heading, map(_job_row, found))
    return Exit.OK


def _job_row(job: Job[Any]) -> list[str]:
    progress = "{done}/{total}".format(**job.progress)
    error = job.fields["error"]["code"] if job.fields["error"] else ""
    return [job.id, job.state, progress, job.fields["createdAt"], error, job.kind, job.label or ""]


def _detached(job: Job[Any], terminal: Terminal) -> Exit:
    if terminal.as_json:
        terminal.json(job.fields)
    else:
        terminal.text(job.id)
    return Exit.OK


def _request(options: Namespace) -> Fields:
    return api_fields(read_fields(options.request)) if options.request else {}


def _execution(options: Namespace, fields: Fields) -> tuple[Source, Fields]:
    """The request's fields, with the command line's over them."""
    headers = {**fields.pop("headers", {}), **{it: read_text(Path(it)) for it in options.header}}
    source = Source.read(options.file, options.include_dirs, headers)
    defines = [f"-D{shlex.quote(each)}" for each in options.defines]
    build_options = [fields.get("options"), options.options, *defines, *options.build_flags]
    _merge(
        fields,
        {
            "source": source,
            "options": " ".join(filter(None, build_options)) or None,
            "kernel": options.kernel,
            "global": options.global_size,
            "local": options.local,
            "offset": options.offset,
            "let": {name: values.word(text) for name, text in values.pairs(options.let).items()},
            **_call_fields(options),
        },
    )
    return source, fields | {"inputs": values.arguments(options.args)}


def _call_fields(options: Namespace) -> Fields:
    return {
        "outputs": options.outputs,
        "keep": options.keep,
        "device": options.device,
        "timeoutMs": options.timeout_ms,
        "onTimeout": options.on_timeout,
        "label": options.label,
        "idempotency_key": options.idempotency_key,
    }


def _lists(words: list[str], parse: Callable[[str], Any]) -> dict[str, list[Any]]:
    return {name: [*map(parse, values.split(text))] for name, text in values.pairs(words).items()}


def _merge(fields: Fields, given: Fields) -> None:
    """Sets what was given. An object is set member by member, but a device is one value."""
    for name, value in given.items():
        if isinstance(value, dict) and name != "device":
            members = dict(old) if isinstance(old := fields.get(name), dict) else {}
            _merge(members, value)
            value = members or None
        if value is not None and value != []:
            fields[name] = value
