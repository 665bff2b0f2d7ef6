"""Shows and saves what an execution or a sweep gave."""

import re
import sys
import zipfile
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

from .._arrays import Array
from .._files import OUTPUT_FORMATS, save
from .._progress import printable, variant_text
from .._records import Report
from .._results import Result
from .._sources import Source
from .terminal import Exit, Terminal

_SHOWN_VALUES = 200


def prepare(out: Path | None) -> None:
    """Makes the folder first, so that no work is done for a result that has nowhere to go."""
    if out:
        (out.parent if _is_file(out) else out).mkdir(parents=True, exist_ok=True)


def show_result(result: Result, source: Source, options: Namespace, terminal: Terminal) -> Exit:
    files, status = _save_all(result, options, terminal) if options.out else ({}, Exit.OK)
    if result.findings:
        terminal.message(source.listing(result.findings))
    if result.stopped:
        terminal.message(f"clserve: note: Stopped after {result.rounds:,} rounds.")
    if terminal.as_json:
        terminal.json(_as_json(result, source, files))
    else:
        sys.stdout.write(printable(result.stdout) if sys.stdout.isatty() else result.stdout)
        if result.stdout and not result.stdout.endswith("\n"):
            print()
        for name, buffer in result.kept.items():
            terminal.text(f"{name}: kept as {buffer.id}")
        for name, array in result.arrays.items():
            if name in files:
                terminal.text(f"{name}: {array.dtype} {list(array.shape)} in {files[name]}")
            elif "findings" not in result.answer:
                values = np.array2string(array, threshold=_SHOWN_VALUES, prefix=f"{name} = ")
                terminal.text(f"{name} = {values}")
        if "findings" in result.answer and not result.findings:
            terminal.text("The check found nothing.")
    return Exit.KERNEL_FAULT if result.findings else status


def _as_json(result: Result, source: Source, files: dict[str, Path]) -> dict[str, Any]:
    answer = {**result.answer, "outputs": dict(result.answer["outputs"])}
    for name, array in result.arrays.items():
        content = {"file": files[name]} if name in files else {"data": array}
        answer["outputs"][name] = {"dtype": str(array.dtype), "shape": array.shape, **content}
    if result.findings:
        answer["findings"] = [
            each | {"file": source.path_of(each.file)} for each in result.findings
        ]
    return answer


def _is_file(out: Path) -> bool:
    return out.suffix[1:].lower() in (*OUTPUT_FORMATS, "npz") and not out.is_dir()


def _save_all(
    result: Result, options: Namespace, terminal: Terminal
) -> tuple[dict[str, Path], Exit]:
    out: Path = options.out
    if _is_file(out) and out.suffix.lower() == ".npz":
        _save_npz(out, result.arrays)
        return dict.fromkeys(result.arrays, out), Exit.OK
    files, status = {}, Exit.OK
    for name, array in result.arrays.items():
        # The name may be another's choice, as a shared function's outputs are.
        stem = re.sub(r"[^\w.\[\]-]", "_", name)
        if not _is_file(out):
            file = out / f"{stem}.{options.format}"
        else:
            file = out if len(result.arrays) == 1 else out.with_stem(f"{out.stem}.{stem}")
        try:
            save(file, array)
        except ValueError as cause:
            file, status = file.with_suffix(".npy"), Exit.BAD_INPUT
            save(file, array)
            fault = f"Output '{name}' is {array.dtype} {list(array.shape)}, but {cause}"
            terminal.message(f"clserve: error: {fault}. It is in {file} instead.")
        files[name] = file
    return files, status


def _save_npz(file: Path, arrays: dict[str, Array]) -> None:
    """np.savez takes names as keywords, so it cannot save an output that is named `file`."""
    with zipfile.ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array)


def show_report(report: Report, terminal: Terminal) -> Exit:
    if terminal.as_json:
        terminal.json(report)
    else:
        heading = ("status", "median us", "min us", "max us", "variant", "remark")
        terminal.table(heading, map(_row, report.results))
        if (space := report.get("space")) and space["tried"] != space["points"]:
            valid = "" if space["valid"] is None else f", of which {space['valid']:,} are valid"
            terminal.text(f"\nTried {space['tried']:,} of {space['points']:,} points{valid}.")
        if report.best:
            terminal.text(f"\nbest: {variant_text(report.best['variant'])}")
    if report.stopped:
        terminal.message(f"clserve: note: Stopped after {len(report.results):,} variants.")
    if not report.best:
        terminal.message("clserve: error: No variant is known to be correct.")
    return Exit.OK if report.best else Exit.KERNEL_FAULT


def _row(result: dict[str, Any]) -> list[str]:
    times = result["kernelUs"]
    error = result["error"]
    return [
        result["status"],
        *(f"{times[each]:.1f}" if times else "-" for each in ("median", "min", "max")),
        variant_text(result["variant"]),
        f"{error['code']}: {error['detail']}" if error else result["mismatch"] or "",
    ]
