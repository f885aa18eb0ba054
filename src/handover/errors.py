"""Expected failures. Library code raises them; the entry points catch them once."""


class HandoverError(Exception):
    """Bad usage or input. The message names the place and the value, the hint the remedy."""

    exit_code = 2

    def __init__(self, message: str, *, hint: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.message}\n  {self.hint}" if self.hint else self.message


class RefusedError(HandoverError):
    """The input was understood, and a rule forbids it."""

    exit_code = 1


class CannotTellError(HandoverError):
    """The repository lacks what the answer needs, as a shallow clone lacks history."""

    exit_code = 3
