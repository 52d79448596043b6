"""gunicorn's ASGI worker, made to answer where it would hang up, and to refuse in problem documents."""

from collections.abc import Iterable
from http import HTTPStatus

from gunicorn.asgi.protocol import ASGIProtocol
from gunicorn.workers import gasgi

from app.rest import problems


class _Protocol(ASGIProtocol):  # type: ignore[misc]
    def eof_received(self) -> bool:
        """A client that has stopped sending may still be listening. Returns whether to stay and answer it."""
        body = self._body_receiver
        if body is None or self._websocket:
            return False
        self._keepalive = False
        if not body._complete:
            body.signal_disconnect()
        return True

    def _send_error_response(self, status: int, message: str, extra_headers: Iterable[tuple[str, str]] = ()) -> None:
        """For what never reaches the application: a line that is too long, or a body that is badly framed."""
        body = problems.encode(status, message)
        headers = {"Content-Type": problems.MEDIA_TYPE, "Content-Length": len(body), "Connection": "close"}
        lines = [f"{name}: {value}\r\n" for name, value in (*headers.items(), *extra_headers)]
        self._safe_write(f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\n{''.join(lines)}\r\n".encode() + body)


class Worker(gasgi.ASGIWorker):  # type: ignore[misc]
    def init_process(self) -> None:
        # gunicorn has no setting for this. It affects only the forked process.
        gasgi.ASGIProtocol = _Protocol
        super().init_process()
