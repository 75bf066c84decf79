"""Gathers the library's notices for a caller, who may never see the server's log."""

import contextlib
import logging
from collections.abc import Iterator


class _Gatherer(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(record.getMessage())


@contextlib.contextmanager
def library_notices() -> Iterator[list[str]]:
    """A list that receives each warning which the library logs meanwhile."""
    library_log = logging.getLogger("drillyard")
    gatherer = _Gatherer()
    library_log.addHandler(gatherer)
    try:
        yield gatherer.messages
    finally:
        library_log.removeHandler(gatherer)
