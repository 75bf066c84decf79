"""Tells the user what we assumed or left out."""

import functools
import logging


@functools.cache
def notify(message: str) -> None:
    """Log the message, once: a job may open the same file several times."""
    logging.getLogger(__name__).warning(message)
