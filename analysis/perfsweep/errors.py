"""The package's exceptions."""


class BadInputError(ValueError):
    """A file, a name or a value was refused. The message says why."""


class NothingToDrawError(ValueError):
    """The finished runs give a figure no point."""
