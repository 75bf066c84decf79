"""The fixed first layer of the fast preset, which turns metres and radians into features near ±1."""

import numpy as np

from drillyard.policy.policy import Layer

# Each feature is tanh((value - center) / width). The goal gets several, or two dozen beams would drown it.
DISTANCE_FEATURES = ((0.4, 0.4), (1.2, 0.8), (2.5, 1.5))
ANGLE_FEATURES = ((0.0, 0.4), (-0.9, 0.7), (0.9, 0.7), (-2.1, 0.8), (2.1, 0.8))
# By their number for each beam. Of two, the first resolves near misses and the second the shape of the room.
BEAM_FEATURES = {1: ((0.6, 1.0),), 2: ((0.35, 0.25), (1.2, 1.0))}


def state_encoder(state_size: int, beam_features: int) -> Layer:
    """An ordinary dense layer, so that an exported Keras model takes the raw state."""
    features = [(0, *feature) for feature in DISTANCE_FEATURES]
    features += [(1, *feature) for feature in ANGLE_FEATURES]
    for feature in BEAM_FEATURES[beam_features]:
        features += [(beam, *feature) for beam in range(2, state_size)]
    inputs, centers, widths = map(np.array, zip(*features, strict=True))
    kernel = np.zeros((state_size, len(features)), np.float32)
    kernel[inputs, np.arange(len(features))] = 1 / widths
    return Layer(kernel, (-centers / widths).astype(np.float32), "tanh", frozen=True)
