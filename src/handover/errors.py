"""Expected failures. Library code raises them; the entry points catch them once."""


class HandoverError(Exception):
    """Bad usage or input. The message names the place and the value, the hint the remedy."""

    exit_code = 2

    def __init__(self, message: str, *, hint: str = "", path: str = "", line: int = 0) -> None:
        """Code that sees only a text gives the `line`, and its caller fills in the `path`."""
        super().__init__(message)
        self.problem = message
        self.hint = hint
        self.path = path
        self.line = line

    @property
    def message(self) -> str:
        """The problem, after its file and line where those are known."""
        if self.path and self.line:
            return f"{self.path}:{self.line}: {self.problem}"
        if self.path:
            return f"{self.path}: {self.problem}"
        return f"line {self.line}: {self.problem}" if self.line else self.problem

    def __str__(self) -> str:
        return f"{self.message}\n  {self.hint}" if self.hint else self.message


class RefusedError(HandoverError):
    """The input was understood, and a rule forbids it."""

    exit_code = 1


class CannotTellError(HandoverError):
    """The repository lacks what the answer needs, as a shallow clone lacks history."""

    exit_code = 3
