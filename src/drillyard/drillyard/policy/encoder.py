"""A fixed first layer that turns observations in metres and radians into features near ±1."""

import numpy as np

from drillyard.policy.layers import Layer
from drillyard.policy.terms import Feature, Observations

PLAIN = (Feature(center=0.0, width=1.0),)  # for a term that names no features


def encoder_layer(observations: Observations) -> Layer:
    """Each term's features, of each of its values in each frame.

    It is an ordinary dense layer, so that an exported Keras model takes the raw observations.
    """
    columns = []
    features = []
    for term in observations.terms:
        own_columns = np.arange(observations.frame_size)[observations.columns(term.name)]
        for feature in term.features or PLAIN:
            columns += own_columns.tolist()
            features += [feature] * term.size
    centers, widths = np.array(features).T
    kernel = np.zeros((observations.frame_size, len(features)), np.float32)
    kernel[columns, np.arange(len(features))] = 1 / widths
    bias = (-centers / widths).astype(np.float32)
    frames = np.eye(observations.history, dtype=np.float32)
    return Layer(np.kron(frames, kernel), np.tile(bias, observations.history), "tanh", frozen=True)
