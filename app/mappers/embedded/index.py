"""Search in tantivy. Writers must hold the queue's turn, so documents always arrive in the order of their revisions."""

import shutil
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgspec
import tantivy
from tantivy import Occur

from app.errors import Unavailable
from app.mappers.index import FACET_VALUES, Hits, Index
from app.records.versions import now
from app.search.document import FACETS, TEXT_FIELDS, Document
from app.search.query import Query, Way

_FORMAT = "v1"
_WRITER_BYTES = 64_000_000
_encode = msgspec.json.Encoder().encode


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_integer_field("id", indexed=True, fast=True)
    builder.add_integer_field("revision", fast=True)
    for field in TEXT_FIELDS:
        builder.add_text_field(field, tokenizer_name="whitespace", index_option="basic")
    for facet in FACETS:
        builder.add_text_field(facet, fast=True, tokenizer_name="raw", index_option="basic")
    return builder.build()


class TantivyIndex(Index):
    """Lives in one of the folders under `folder`. The link named for the format says which."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._link = folder, folder / _FORMAT
        self._schema = _schema()
        self._opened: tuple[object, tantivy.Index] | None = None

    def exists(self) -> bool:
        return self._link.exists()

    def put(self, documents: Sequence[Document], removed: Mapping[int, int]) -> None:
        if not documents and not removed:
            return
        with self._guard():
            writer = self._index().writer(_WRITER_BYTES, 1)
            try:
                ids = [*removed, *(document.id for document in documents)]
                writer.delete_documents_by_query(tantivy.Query.term_set_query(self._schema, "id", ids))
                for document in documents:
                    writer.add_json(_encode(document).decode())
                writer.commit()
            finally:
                writer.wait_merging_threads()

    def search(self, query: Query, limit: int, offset: int = 0, facets: Collection[str] = ()) -> Hits:
        with self._guard():
            searcher, translated = self._index().searcher(), self._translate(query)
            found = searcher.search(translated, limit, offset=offset)
            counts = {facet: {"terms": {"field": facet, "size": FACET_VALUES}} for facet in facets}
            buckets = searcher.aggregate(translated, counts) if facets else {}
        return Hits(
            self._values(searcher, "id", found),
            found.count,  # type: ignore[attr-defined]
            {facet: [(one["key"], one["doc_count"]) for one in buckets[facet]["buckets"]] for facet in facets},
        )

    def revisions(self, ids: Collection[int]) -> dict[int, int]:
        with self._guard():
            searcher = self._index().searcher()
            found = searcher.search(tantivy.Query.term_set_query(self._schema, "id", list(ids)), 2 * len(ids) + 1)
            return dict(
                zip(self._values(searcher, "id", found), self._values(searcher, "revision", found), strict=True)
            )

    def count(self) -> int:
        with self._guard():
            return self._index().searcher().num_docs

    def rebuild(self, documents: Callable[[], Iterable[Document]]) -> None:
        with self._guard():
            built = self._folder / f"{_FORMAT}-{now()}"
            built.mkdir(parents=True)
            writer = tantivy.Index(self._schema, str(built)).writer(_WRITER_BYTES, 1)
            for document in documents():
                writer.add_json(_encode(document).decode())
            writer.commit()
            writer.wait_merging_threads()
            link = built.with_suffix(".link")
            link.symlink_to(built.name)
            link.replace(self._link)
            for old in self._folder.glob("v*-*"):
                if old != built:
                    old.unlink() if old.is_symlink() else shutil.rmtree(old)

    def close(self) -> None:
        self._opened = None

    def _index(self) -> tantivy.Index:
        """Follows a rebuild, and sees every commit that any process has made."""
        path = self._link.resolve()
        meta = (path / "meta.json").stat()
        state = (path, meta.st_ino, meta.st_mtime_ns, meta.st_size)
        opened = self._opened
        if not opened or opened[0] != state:
            index = tantivy.Index.open(str(path))
            index.config_reader("manual")
            opened = self._opened = (state, index)
        return opened[1]

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError) as error:  # tantivy raises ValueError for every fault
            raise Unavailable(f"The search index cannot be used ({error}). `masterfile reindex` rebuilds it") from error

    @staticmethod
    def _values(searcher: tantivy.Searcher, field: str, found: tantivy.SearchResult) -> list[int]:
        return [int(value or 0) for value in searcher.fast_field_values(field, [address for _, address in found.hits])]

    def _translate(self, query: Query) -> tantivy.Query:
        words = [tantivy.Query.disjunction_max_query([self._way(way) for way in ways]) for ways in query.words]
        if query.required == len(words):
            required = words or [tantivy.Query.all_query()]
        else:
            required = [tantivy.Query.boolean_query([(Occur.Should, word) for word in words], query.required)]
        required += [tantivy.Query.const_score_query(self._term("filter", term), 0) for term in query.filters]
        return tantivy.Query.boolean_query([(Occur.Must, part) for part in required])

    def _way(self, way: Way) -> tantivy.Query:
        if way.mode != "exact":
            edits = {"prefix": 0, "typo": 1, "typos": 2}[way.mode]
            matches = tantivy.Query.fuzzy_term_query(self._schema, way.field, way.terms[0], edits, prefix=not edits)
        else:
            matches = tantivy.Query.boolean_query([(Occur.Should, self._term(way.field, term)) for term in way.terms])
        return tantivy.Query.const_score_query(matches, way.score)

    def _term(self, field: str, term: str) -> tantivy.Query:
        return tantivy.Query.term_query(self._schema, field, term, "basic")
