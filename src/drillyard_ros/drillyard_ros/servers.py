"""Notices when the server of a service is replaced.

DDS takes a killed server for alive until its lease ends, and a request that was sent to it is lost without a word.
If a new server has started by then, the service never looks absent.
"""

import time

import rclpy.node

CHECK_PERIOD = 0.25  # s


class Servers:
    """The servers of one service, as the graph last showed them."""

    def __init__(self, node: rclpy.node.Node, service: str) -> None:
        self._node = node
        # DDS carries requests on this topic. Zenoh has none, but it sees a server's end at once.
        self._request_topic = f"rq{node.resolve_service_name(service)}Request"
        self._known: set[bytes] = set()
        self._next_check = 0.0
        self._newest_has_answered = False

    def note_answer(self) -> None:
        """Call this whenever the service answers."""
        self._newest_has_answered = True

    def have_changed(self) -> bool:
        """Whether one has come or gone since the last look, which is taken once in a `CHECK_PERIOD` at most.

        The end of a dead server's lease does not count once its successor has answered.
        """
        if time.monotonic() < self._next_check:
            return False
        self._next_check = time.monotonic() + CHECK_PERIOD
        readers = self._node.get_subscriptions_info_by_topic(self._request_topic, no_mangle=True)
        before = self._known
        self._known = {bytes(reader.endpoint_gid) for reader in readers}
        newcomers = self._known - before
        if newcomers:
            self._newest_has_answered = False
        return self._known != before and not self._newest_has_answered
