"""A Faust consumer that commits only what the agents say is finished.

Faust's own reckoning steps over messages that it fetched and then dropped, as it does around a rebalance.
"""

from collections.abc import Iterable

from faust.transport.drivers import aiokafka
from faust.types import TP


class Consumer(aiokafka.Consumer):
    def __post_init__(self) -> None:
        super().__post_init__()
        # For each partition, an offset before which every message has been handled.
        self.finished: dict[TP, int] = {}

    def _filter_committable_offsets(self, tps: Iterable[TP]) -> dict[TP, int]:
        # Acknowledgements still tell a rebalance when nothing is in hand, but their offsets are not needed.
        self._acked.clear()
        self._acked_index.clear()
        assigned = self.assignment()
        return {
            tp: offset for tp, offset in self.finished.items() if tp in assigned and self._should_commit(tp, offset)
        }

    async def _add_gap(self, tp: TP, offset_from: int, offset_to: int) -> None:
        """These topics have no gaps: where one seems to be, messages were dropped."""
