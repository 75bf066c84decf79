import logging

import numpy as np
import pytest

from drillyard.dmp import Trajectory
from drillyard.dmp.primitive.trajectory import ease


@pytest.fixture
def caplog(caplog, monkeypatch):
    """pytest's own, which would hear nothing once a command has run in this process."""
    monkeypatch.setattr(logging.getLogger("drillyard"), "propagate", True)
    return caplog


@pytest.fixture
def shown():
    """Makes a demonstration from a function of how far along it is, from 0 to 1."""

    def make(shape, duration=2.0, samples=200):
        times = np.linspace(0, duration, samples)
        return Trajectory(times, np.column_stack(np.broadcast_arrays(*shape(ease(times / duration)))))

    return make


@pytest.fixture
def sweep(shown):
    """A straight line in front of a Panda."""
    return shown(lambda s: (0.45, 0.4 - 0.8 * s, 0.3), duration=4.0)
