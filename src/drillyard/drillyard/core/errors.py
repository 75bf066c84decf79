"""The two kinds of failure that users see as one message, without a traceback."""

INTERRUPTED = 130  # the exit status after Ctrl-C


class DrillyardError(Exception):
    """A failure whose message names the cause."""

    exit_status = 1


class InputError(DrillyardError, ValueError):
    """A setting, file or argument is wrong."""

    exit_status = 2


class JobError(DrillyardError, RuntimeError):
    """The input was sound, but the job could not be done."""


class EpisodesLost(JobError):
    """An environment lost the episodes under way; a reset may bring it back."""
