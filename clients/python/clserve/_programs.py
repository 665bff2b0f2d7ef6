"""A built program, whose kernels are called by name."""

from typing import Any

from ._errors import Error, argument_error
from ._executions import Executions, by_name, kernel_of
from ._http import path
from ._jobs import Job, Progress, finish
from ._records import Record
from ._requests import Fields, api_fields, is_data
from ._results import Result


class Kernel:
    """Takes arguments by position and by name. Other keywords are those of `Client.run`."""

    def __init__(self, executions: Executions, program: Fields, description: Record) -> None:
        self._executions = executions
        self._program = program
        self.description = description

    def __call__(self, /, *args: Any, **keywords: Any) -> Result:
        fields = self._fields(args, keywords)
        progress: Progress = fields.pop("progress", False)
        if progress:
            return finish(self._executions.submit(fields), progress)
        return self._executions.run(fields)

    def submit(self, /, *args: Any, **keywords: Any) -> Job[Result]:
        """The same as a job."""
        return self._executions.submit(self._fields(args, keywords))

    def __repr__(self) -> str:
        params = ", ".join(f"{each['type']} {each['name']}" for each in self.description["params"])
        return f"<Kernel {self.description['name']}({params})>"

    def _fields(self, args: tuple[Any, ...], keywords: Fields) -> Fields:
        named = by_name(self.description, args)
        for param in self.description["params"][len(args) :]:
            if param["name"] in keywords:
                named[param["name"]] = keywords.pop(param["name"])
        # An array is no field, so it is a misspelt argument, and the server says which.
        for name in [name for name, value in keywords.items() if is_data(value)]:
            if name in named:
                raise argument_error(name, "is given twice: by position and by name.")
            if name not in ("global_size", "local_size", "offset"):
                named[name] = keywords.pop(name)
        kernel = self.description["name"]
        return {**self._program, **api_fields(keywords), "kernel": kernel, "args": named}


class Program:
    """`program.saxpy` is a kernel. So is `program["id"]`, for a name that is taken here.

    `description` has its `kernels`, `diagnostics`, `log` and `builds`.
    """

    def __init__(self, executions: Executions, description: Record, fields: Fields) -> None:
        self._executions = executions
        self._fields = fields
        self.description = description
        self.id: str = description["id"]

    def __getitem__(self, name: str) -> Kernel:
        return Kernel(self._executions, self._fields, kernel_of(self.description["kernels"], name))

    def __getattr__(self, name: str) -> Kernel:
        if name.startswith("_"):
            raise AttributeError(name)
        try:
            return self[name]
        except Error as error:
            raise _NoKernel(error.code, error.detail) from None

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *(each["name"] for each in self.description["kernels"])]

    def delete(self) -> None:
        """Removes it from the server."""
        self._executions.http.send("DELETE", path("programs", self.id))

    def __repr__(self) -> str:
        names = ", ".join(each["name"] for each in self.description["kernels"])
        return f"<Program {self.id[:12]}: {names}>"


class _NoKernel(Error, AttributeError):
    """Also what `hasattr` expects."""
