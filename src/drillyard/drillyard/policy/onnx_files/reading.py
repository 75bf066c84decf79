"""A policy that onnxruntime computes from an ONNX file, ours or somebody else's."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from drillyard.core.errors import InputError
from drillyard.policy.assumptions import MANUAL_CHOICES, assumed_skill, kind_by_shape
from drillyard.policy.header import HEADER, parse_header, stated_purpose
from drillyard.policy.interface import Interface
from drillyard.policy.onnx_files.graph import parse_model
from drillyard.policy.onnx_files.outputs import Output, deciding_output, expose_scores
from drillyard.policy.onnx_files.session import Session
from drillyard.policy.policy import Kind, Policy


@dataclass(frozen=True, kw_only=True)
class OnnxPolicy(Policy):
    """Its graph may be of any form, so it has no layers."""

    session: Session
    output: Output
    is_kind_known: bool = True  # if not, it gives its outputs but no action

    @property
    def input_size(self) -> int:
        return self.session.input_size

    @property
    def output_size(self) -> int:
        return self.output.size

    def act(self, observations: Any) -> np.ndarray:
        if not self.is_kind_known:
            raise InputError(
                f"we cannot tell whether the model's output {self.output.name!r} is an action or scores for "
                "choosing one; name it actions, q_values or logits"
            )
        return super().act(observations)

    def require_fit(self, offered: Interface) -> None:
        """Also refuse squashed actions that may or may not be meant as shares of the task's bounds."""
        super().require_fit(offered)
        is_squashed = self.output.evident_kind == "continuous"
        actions = offered.actions
        if is_squashed and not self.interface and (np.abs([actions.low, actions.high]) != 1).any():
            raise InputError(
                f"the model ends in tanh, so its actions are within ±1, but this task's {actions} go up to "
                f"{actions.high.round(3).tolist()}; export it with the step that scales them"
            )

    def _forward(self, observations: np.ndarray) -> np.ndarray:
        shape = (*observations.shape[:-1], self.output_size)
        if not observations.size:
            return np.empty(shape, np.float32)
        values = self.session.rows_of(self.output.name, observations.reshape(-1, self.input_size))
        if not np.isfinite(values).all():
            raise InputError(f"the model's output {self.output.name!r} holds a value that is not finite")
        return values.reshape(shape)

    def _check_layers(self) -> None:
        """onnxruntime has checked its graph."""


def read_onnx_policy(content: bytes) -> OnnxPolicy:
    """The policy of a file with this content."""
    model = parse_model(content)
    scores = expose_scores(model.graph)
    session = Session(model)
    output = deciding_output(model.graph, session.output_sizes(), scores)
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    if HEADER in metadata:
        return OnnxPolicy(
            (), session=session, output=output, **stated_purpose(parse_header(metadata[HEADER]))
        )
    known_kind = _kind_by_evidence(session.input_size, output)
    kind = known_kind or "discrete"
    about = {"skill": assumed_skill(session.input_size, output.size, kind)}
    return OnnxPolicy((), kind, about, session=session, output=output, is_kind_known=bool(known_kind))


def _kind_by_evidence(input_size: int, output: Output) -> Kind | None:
    """The strongest comes first. The last is for the manual's task with another number of beams."""
    return (
        output.evident_kind
        or kind_by_shape(input_size, output.size)
        or output.named_kind
        or ("discrete" if output.size == MANUAL_CHOICES else None)
    )
