"""The exceptions of the package. A wrong argument raises TypeError or ValueError instead."""


class Error(Exception):
    """The base of Gangplank's exceptions."""


class CompileError(Error):
    """The program was refused. The message shows the source line, if one is to blame."""

    def __init__(self, message: str, line: int | None = None, column: int | None = None) -> None:
        super().__init__(message)
        self.line = line
        self.column = column


class BundleError(Error):
    """The bundle is damaged, or from a later release."""


class DeviceError(Error):
    """There is no such device, it lacks what the code needs, or it has failed."""


class ProgramError(Error):
    """The program failed as it ran, as on an assertion or a subscript out of bounds."""
