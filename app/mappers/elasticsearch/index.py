"""Search in Elasticsearch. A document's version is its revision, so an older one never replaces a newer.

A practitioner who is gone stays as an empty document, as a real deletion's version is forgotten after a minute.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

import msgspec

from app.lots import in_lots
from app.mappers.elasticsearch.client import Client, failure
from app.mappers.elasticsearch.queries import LIVE, translate
from app.mappers.index import FACET_VALUES, Hits, Index
from app.records.versions import now
from app.search.document import FACETS, TEXT_FIELDS, Document
from app.search.query import Query
from app.settings import Settings

_FORMAT = "v1"
_BULK = 1000
_DEFINITION = {
    "settings": {"refresh_interval": "200ms", "auto_expand_replicas": "0-1", "translog.durability": "request"},
    "mappings": {
        "dynamic": "strict",
        "properties": {
            "id": {"type": "long"},
            "live": {"type": "boolean"},
            **{field: {"type": "keyword", "doc_values": False} for field in TEXT_FIELDS},
            **{facet: {"type": "keyword", "index": False} for facet in FACETS},
        },
    },
}
_encode = msgspec.json.Encoder().encode


class ElasticsearchIndex(Index):
    def __init__(self, settings: Settings) -> None:
        self._client = Client(settings)
        # Aliases: of the index in use, and of one that is being built to replace it.
        self._current = f"{settings.namespace}-{_FORMAT}"
        self._next = f"{self._current}-next"

    def exists(self) -> bool:
        return bool(self._behind(self._current))

    def put(self, documents: Sequence[Document], removed: Mapping[int, int]) -> None:
        lines = [*map(_live_line, documents), *(_line(number, revision, {}) for number, revision in removed.items())]
        # The new index first. If it is not there yet, its builder will read this change from the store; if it is no
        # longer there, it has become the current one.
        if lines and self._behind(self._next):
            self._bulk(self._next, lines, may_be_gone=True)
        self._bulk(self._current, lines, "&refresh=wait_for")

    def search(self, query: Query, limit: int, offset: int = 0, facets: Collection[str] = ()) -> Hits:
        found = self._search(
            query=translate(query),
            size=limit,
            sort=["_score", "id"],
            aggs={facet: {"terms": {"field": facet, "size": FACET_VALUES}} for facet in facets},
            **{"from": offset},
        )
        counts = {facet: found["aggregations"][facet]["buckets"] for facet in facets}
        return Hits(
            [int(hit["_id"]) for hit in found["hits"]["hits"]],
            found["hits"]["total"]["value"],
            {facet: [(one["key"], one["doc_count"]) for one in buckets] for facet, buckets in counts.items()},
        )

    def revisions(self, ids: Collection[int]) -> dict[int, int]:
        wanted = {"bool": {"filter": [LIVE, {"ids": {"values": list(map(str, ids))}}]}}
        hits = self._search(query=wanted, size=len(ids), version=True)["hits"]["hits"]
        return {int(hit["_id"]): hit["_version"] for hit in hits}

    def count(self) -> int:
        return int(self._search(query=LIVE, size=0)["hits"]["total"]["value"])

    def rebuild(self, documents: Callable[[], Iterable[Document]]) -> None:
        for abandoned in self._behind(self._next):
            self._client.request("DELETE", f"/{abandoned}")
        built = f"{self._current}-{now()}"
        self._client.request("PUT", f"/{built}", _DEFINITION | {"aliases": {self._next: {}}})
        for lot in in_lots(documents(), _BULK):
            self._bulk(self._next, list(map(_live_line, lot)))
        self._client.request("POST", f"/{built}/_refresh")
        actions = [{"remove_index": {"index": old}} for old in self._behind(self._current)]
        actions.append({"remove": {"index": built, "alias": self._next}})
        actions.append({"add": {"index": built, "alias": self._current}})
        self._client.request("POST", "/_aliases", {"actions": actions})

    def close(self) -> None:
        self._client.close()

    def _behind(self, alias: str) -> list[str]:
        return list(self._client.request("GET", f"/_alias/{alias}", allow=[404]) or ())

    def _search(self, **body: Any) -> Any:
        path = f"/{self._current}/_search?allow_partial_search_results=false"
        return self._client.request("POST", path, body | {"_source": False, "track_total_hits": True})

    def _bulk(self, alias: str, lines: list[bytes], last_options: str = "", may_be_gone: bool = False) -> None:
        for start in range(0, len(lines), _BULK):
            # Without require_alias, writing to a missing index would make an empty one.
            path = f"/{alias}/_bulk?require_alias=true&filter_path=items.*.status,items.*.error.type"
            options = last_options if start + _BULK >= len(lines) else ""
            answer = self._client.request("POST", path + options, b"".join(lines[start : start + _BULK]))
            # The request succeeds even when its items fail. 409 means that a newer revision is there.
            for item in (item["index"] for item in answer["items"]):
                if item["status"] not in (200, 201, 409) and not (may_be_gone and item["status"] == 404):
                    raise failure(item["status"], item.get("error"))


def _live_line(document: Document) -> bytes:
    fields = {field: getattr(document, field).split() for field in TEXT_FIELDS}
    facets = {facet: getattr(document, facet) for facet in FACETS}
    return _line(document.id, document.revision, {"live": True, **fields, **facets})


def _line(number: int, revision: int, fields: dict[str, Any]) -> bytes:
    action = {"index": {"_id": str(number), "version": revision, "version_type": "external_gte"}}
    return b"%b\n%b\n" % (_encode(action), _encode({"id": number, **fields}))
