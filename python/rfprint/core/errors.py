"""The error that users can mend."""


class InputError(ValueError):
    """Bad input or settings. The message is one line that names the cause."""


def require(holds: object, message: str) -> None:
    if not holds:
        raise InputError(message)
