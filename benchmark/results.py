"""Takes figures in alternating rounds, and sets them against targets."""

import math
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from statistics import median

from .rig import Figures, Load, Rig

# Each gets a subject ready, and gives its load, or None where the subject is not installed.
Subjects = Mapping[str, Callable[[], Load | None]]
# The figure and the factor behind each unit.
UNITS = {
    "µs": ("median_us", 1.0),
    "µs, p99": ("p99_us", 1.0),
    "µs, on a new worker": ("new_worker_us", 1.0),
    "ms": ("median_us", 1e-3),
    "ms, from Python": ("python_us", 1e-3),
    "ms, with transfers": ("with_transfers_us", 1e-3),
    "s": ("seconds", 1.0),
    "calls/s": ("per_second", 1.0),
    "GB/s": ("gb_per_second", 1.0),
    "ns/byte": ("ns_per_byte", 1.0),
    "MiB": ("mib", 1.0),
    "points, median": ("median_points", 1.0),
    "points, 9 of 10 seeds": ("p90_points", 1.0),
    "% of a core": ("cpu_percent", 1.0),
}


@dataclass(frozen=True)
class Target:
    """A bound on clserve's figure. It is NaN if it follows from a figure that is missing."""

    bound: float
    at_most: bool
    reason: str = ""


@dataclass(frozen=True)
class Summary:
    """The median of the rounds, and their range as a share of it."""

    median: float
    spread: float


@dataclass(frozen=True)
class Row:
    title: str
    unit: str
    subjects: dict[str, Summary]
    target: Target | None
    met: bool | None


@dataclass
class Result:
    rounds: dict[str, list[Figures]] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)
    rows: list[Row] = field(default_factory=list)

    def fail(self, subject: str, error: Exception) -> None:
        self.rounds.pop(subject, None)
        self.errors[subject] = f"{type(error).__name__}: {error}".strip()
        print(f"  {subject} failed: {self.errors[subject]}", file=sys.stderr)

    def alternate(self, subjects: Subjects, rounds: int) -> None:
        """Gives each subject a turn in each round. One that fails drops out."""
        loads = {}
        for name, prepare in subjects.items():
            try:
                if load := prepare():
                    loads[name] = load
            except Exception as error:
                self.fail(name, error)
        for index in range(rounds):
            for name in reversed(loads) if index % 2 else loads:
                try:
                    if name not in self.errors:
                        self.rounds.setdefault(name, []).append(loads[name]())
                except Exception as error:
                    self.fail(name, error)

    def summary(self, subject: str, unit: str) -> Summary:
        figure, factor = UNITS[unit]
        values = [each[figure] * factor for each in self.rounds[subject]]
        middle = median(values)
        return Summary(middle, (max(values) - min(values)) / middle if middle else 0)

    def median(self, subject: str, unit: str) -> float:
        return self.summary(subject, unit).median if subject in self.rounds else math.nan

    def row(
        self,
        title: str,
        unit: str,
        target: Target | None = None,
        subjects: Mapping[str, str] | None = None,
    ) -> None:
        """Adds a row with all subjects, or with the given ones, each under a new name."""
        names = {name: name for name in self.rounds} if subjects is None else subjects
        shown = {new: self.summary(old, unit) for new, old in names.items() if old in self.rounds}
        met = None
        if target and math.isnan(target.bound):
            target = None
        if target and "clserve" in shown:
            ours = shown["clserve"].median
            met = ours <= target.bound if target.at_most else ours >= target.bound
        self.rows.append(Row(title, unit, shown, target, met))


at_most = partial(Target, at_most=True)
at_least = partial(Target, at_most=False)


def on_gpu(rig: Rig, target: Target) -> Target | None:
    return target if rig.options.device_type == "gpu" else None


def compare(rig: Rig, result: Result, subjects: Subjects) -> None:
    if rig.options.alone:
        subjects = {name: each for name, each in subjects.items() if name.startswith("clserve")}
    result.alternate(subjects, rig.options.rounds)


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def cell(summary: Summary | None) -> str:
    if not summary:
        return ""
    return number(summary.median) + (f" ±{summary.spread / 2:.0%}" if summary.spread else "")


def line(row: Row) -> str:
    others = dict(row.subjects)
    ours, peer = cell(others.pop("clserve", None)), cell(others.pop("peer", None))
    floors = "; ".join(f"{name} {cell(summary)}" for name, summary in others.items())
    target = ""
    if row.target:
        target = f"{'≤' if row.target.at_most else '≥'} {number(row.target.bound)}"
        target += f" ({row.target.reason})" if row.target.reason else ""
    met = {True: "yes", False: "**no**", None: ""}[row.met]
    return (
        f"| {row.title} | {row.unit} | {ours or 'failed'} | {peer} | {floors} | {target} | {met} |"
    )


def markdown(results: Mapping[str, Result]) -> str:
    lines = [
        "| measure | unit | clserve | peer | floors and others | target | met |",
        "|---" * 7 + "|",
    ]
    lines += [line(row) for result in results.values() for row in result.rows]
    lines += ["", "Each figure is the median of the rounds, ± half of their range.", ""]
    for name, result in results.items():
        for subject, error in result.errors.items():
            lines.append(f"- {name}, {subject}: {' '.join(error.split())}")
    return "\n".join(lines)
