"""Requests to the search server.

They go through the client's transport with plain media types. Its own methods would insist on Elasticsearch of the
client's major version; this way Elasticsearch 8 and 9 and OpenSearch all answer.
"""

import base64
import re
from collections.abc import Collection
from typing import Any

from elastic_transport import TransportError
from elasticsearch import Elasticsearch

from app.errors import MasterfileError, Unavailable
from app.settings import Settings

_SECONDS = 30


class Client:
    def __init__(self, settings: Settings) -> None:
        tls: dict[str, Any] = {"ca_certs": str(settings.search_ca_file)} if settings.search_ca_file else {}
        self._client = Elasticsearch(settings.search_url.split(","), connections_per_node=32, **tls)
        # The transport does not add the client's own headers.
        self._headers = {"accept": "application/json"}
        if settings.search_username:
            login = f"{settings.search_username}:{settings.search_password.get_secret_value()}"
            self._headers["authorization"] = f"Basic {base64.b64encode(login.encode()).decode()}"

    def request(self, method: str, path: str, body: object = None, allow: Collection[int] = ()) -> Any:
        """The answer's body; or None for a status in `allow`. A body of bytes is NDJSON."""
        media_type = "application/x-ndjson" if isinstance(body, bytes) else "application/json"
        headers = self._headers | ({"content-type": media_type} if body is not None else {})
        try:
            meta, answer = self._client.transport.perform_request(
                method, path, body=body, headers=headers, request_timeout=_SECONDS
            )
        except TransportError as error:
            if rejected := re.search(r"certificate verify failed: (.*?)(?: \(_ssl|$)", str(error)):
                raise Unavailable(
                    f"The search server's certificate is not trusted ({rejected[1]}): check search_ca_file"
                ) from error
            raise Unavailable(f"The search server did not answer: {str(error)[:300]}") from error
        if meta.status in allow:
            return None
        if meta.status >= 300:
            raise failure(meta.status, answer.get("error") if isinstance(answer, dict) else None)
        return answer

    def close(self) -> None:
        self._client.close()


def failure(status: int, error: Any) -> MasterfileError:
    """Only the error's type is given, as its reason may quote a record."""
    kind = error.get("type") if isinstance(error, dict) else "error"
    if status == 401:
        return Unavailable("The search server refused the login: check search_username and search_password")
    if status == 404:
        return Unavailable("The search index is missing. `masterfile reindex` rebuilds it")
    # 403 is also what a full disk gives.
    error_type = Unavailable if status in (403, 408, 429) or status >= 500 else MasterfileError
    return error_type(f"The search server answered {status} ({kind})")
