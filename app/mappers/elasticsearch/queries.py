"""Translates a Query. Each field is a list of exact terms, so no analyzer is needed."""

from typing import Any

from app.search.query import Query, Way

LIVE = {"term": {"live": True}}


def translate(query: Query) -> dict[str, Any]:
    words = [{"dis_max": {"queries": [_way(way) for way in ways]}} for ways in query.words]
    filters = [LIVE, *({"term": {"filter": term}} for term in query.filters)]
    return {"bool": {"filter": filters, "should": words, "minimum_should_match": query.required}}


def _way(way: Way) -> dict[str, Any]:
    matches: dict[str, Any]
    if way.mode == "exact":
        matches = {"terms": {way.field: way.terms}}
    elif way.mode == "prefix":
        matches = {"prefix": {way.field: way.terms[0]}}
    else:
        # Left to itself, a fuzzy query would take only the 50 nearest terms.
        edits = 1 if way.mode == "typo" else 2
        matches = {"fuzzy": {way.field: {"value": way.terms[0], "fuzziness": edits, "rewrite": "constant_score"}}}
    return {"constant_score": {"filter": matches, "boost": way.score}}
