"""A program's text with its headers, and messages shown at their lines."""

import contextlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ._errors import Error

FilePath = str | os.PathLike[str]
_MAIN = "source"
# Comments and strings match too, so that an #include inside one is passed over.
_INCLUDE = re.compile(
    r"""(?P<directive>^[ \t]*\#[ \t]*include[ \t]*)(?P<name>"[^"\n]+"|<[^>\n]+>)
      | /\*.*?(?:\*/|\Z) | //[^\n]* | "(?:\\.|[^"\\\n])*"?""",
    re.MULTILINE | re.DOTALL | re.VERBOSE,
)
_COMPILER_WARNING = re.compile(
    r"The compiler warns: (?P<file>.+?):(?P<line>\d+):(?P<column>\d+): (?P<message>.*)"
)


@contextlib.contextmanager
def reading(path: FilePath, *faults: type[Exception]) -> Iterator[None]:
    """Turns the system's errors, and these `faults` of a format, into one that names the file."""
    faults = (OSError, *faults)
    try:
        yield
    except UnicodeDecodeError as cause:
        line = cause.object.count(b"\n", 0, cause.start) + 1
        raise unreadable(f"{path}:{line}", "the text is not UTF-8. Save it as UTF-8") from None
    except faults as cause:
        raise unreadable(path, getattr(cause, "strerror", None) or cause) from None


def unreadable(place: FilePath, cause: object) -> Error:
    why = " ".join(str(cause).split()).rstrip(".")
    return Error("invalid-request", f"Cannot read {place}: {why}.")


def read_text(path: FilePath) -> str:
    with reading(path):
        return Path(path).read_text("utf-8-sig")


@dataclass(frozen=True)
class Source:
    """OpenCL C, and the headers that it includes by their names."""

    text: str
    headers: Mapping[str, str] = field(default_factory=dict)
    # The path and the text of each file, by the name under which the server knows it.
    _files: Mapping[str, tuple[Path, str]] = field(default_factory=dict, repr=False)

    @classmethod
    def read(
        cls,
        path: FilePath,
        include_dirs: Sequence[FilePath] = (),
        headers: Mapping[str, str] | None = None,
    ) -> "Source":
        """Reads a file, and the files that it includes, which it finds as a compiler does.

        The server's headers have no folder above them, as `../util.h` needs. So each is sent under
        a plain name of its own, and the directives are changed to match. `headers` are further
        ones, which are sent as they are.
        """
        given = dict(headers or {})
        files = {_MAIN: (Path(path), read_text(path))}
        names: dict[Path, str] = {}
        waiting = [_MAIN]

        def renamed(match: re.Match[str], includer: Path) -> str:
            if not match["name"] or (includer == Path(path) and match["name"][1:-1] in given):
                return match[0]
            folders = [includer.parent] if match["name"][0] == '"' else []
            places = (Path(folder, match["name"][1:-1]) for folder in [*folders, *include_dirs])
            found = next(filter(os.path.isfile, places), None)
            # Only the compiler knows whether a missing one matters: it may be under an #if.
            if not found:
                return match[0]
            if found.resolve() not in names:
                name = re.sub(r"[^\w.+-]", "_", found.name, flags=re.ASCII)[-100:]
                name = f"{len(files)}-{name}" if name in (*files, *given, "options") else name
                names[found.resolve()] = name
                files[name] = found, read_text(found)
                waiting.append(name)
            return f'{match["directive"]}"{names[found.resolve()]}"'

        def as_sent(file: Path, text: str) -> str:
            return _INCLUDE.sub(lambda match: renamed(match, file), text)

        sent = {}
        while waiting:
            name = waiting.pop()
            sent[name] = as_sent(*files[name])
        return cls(sent.pop(_MAIN), sent | given, files)

    def path_of(self, file: str) -> str:
        """Where the file of a diagnostic or a finding was read from, if it was."""
        return os.path.normpath(self._files[file][0]) if file in self._files else file

    def listing(self, messages: Iterable[Mapping[str, Any]]) -> str:
        """Diagnostics or findings as a compiler prints them, each with its line and a caret."""
        texts = {**self.headers, _MAIN: self.text} | {k: v[1] for k, v in self._files.items()}
        lines: dict[str, list[str]] = {}
        shown = []
        for each in messages:
            file, line, column = each["file"], each["line"], each["column"]
            place = self.path_of(file) + (f":{line}:{column}" if line else "")
            shown.append(f"{place}: {each.get('severity', 'error')}: {_wording(each)}")
            if texts.get(file) and file not in lines:
                lines[file] = re.split("\r\n?|\n", texts[file].removeprefix("\ufeff"))
            if 0 < line <= len(lines.get(file, ())):
                shown += _marked(lines[file][line - 1], column)
        return "\n".join(shown)

    def explain(self, error: Error) -> None:
        """Adds to an error the lines that it is about."""
        error.listing = self.listing([*error.diagnostics, *error.findings])
        if not any(each.severity == "error" for each in error.diagnostics):
            error.listing = f"{error.listing}\n{error.log}".strip()
        for each in (*error.problem.get("diagnostics", ()), *error.problem.get("findings", ())):
            each["file"] = self.path_of(each["file"])


@dataclass
class Sources:
    """A request's program, and those of the steps that have their own, by the step's path."""

    main: Source = field(default_factory=lambda: Source(""))
    of_steps: dict[tuple[int, ...], Source] = field(default_factory=dict)

    def explain(self, error: Error) -> None:
        path = error.problem.get("stepPath") or [error.problem.get("step", -1)]
        self.of_steps.get(tuple(path), self.main).explain(error)

    def located(self, warning: str) -> str:
        """A compiler's warning with its line, unless it could be about a step's own source."""
        match = _COMPILER_WARNING.fullmatch(warning)
        if not match or self.of_steps:
            return warning
        place = {"line": int(match["line"]), "column": int(match["column"])}
        return self.main.listing([match.groupdict() | place | {"severity": "warning"}])


def _wording(message: Mapping[str, Any]) -> str:
    if "kind" not in message:
        return str(message["message"])
    times = f", {message['count']} times" if message["count"] > 1 else ""
    return f"{message['message']} [{message['kind']}{times}]"


def _marked(line: str, column: int) -> list[str]:
    # Compilers count columns in bytes.
    before = line.encode(errors="replace")[: max(column - 1, 0)].decode(errors="ignore")
    return [f"  {line}", "  " + re.sub("[^\t]", " ", before) + "^"]
