"""The search index. It is derived from the store, and can be rebuilt from it.

Every method blocks, and raises Unavailable when the index cannot answer.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from app.search.document import Document
    from app.search.query import Query

FACET_VALUES = 20


class Hits(NamedTuple):
    # Best first.
    ids: list[int]
    total: int
    # For each facet asked for, its most common values with their counts.
    facets: dict[str, list[tuple[str, int]]]


class Index(ABC):
    @abstractmethod
    def exists(self) -> bool:
        """In the current format."""

    @abstractmethod
    def put(self, documents: Sequence[Document], removed: Mapping[int, int]) -> None:
        """`removed` gives revisions by id. On return the change is durable and searchable."""

    @abstractmethod
    def search(self, query: Query, limit: int, offset: int = 0, facets: Collection[str] = ()) -> Hits: ...

    @abstractmethod
    def revisions(self, ids: Collection[int]) -> dict[int, int]:
        """The revision of each of these practitioners that search can find."""

    @abstractmethod
    def count(self) -> int: ...

    @abstractmethod
    def rebuild(self, documents: Callable[[], Iterable[Document]]) -> None:
        """Fills a new index and swaps it in. Until then, searches use the old one."""

    @abstractmethod
    def close(self) -> None: ...
