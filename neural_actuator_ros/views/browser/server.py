"""Serves the page, and talks to its tabs and to no one else."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from time import monotonic
from typing import Any

import msgspec
from websockets.datastructures import Headers
from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response
from websockets.sync.server import ServerConnection, serve

from neural_actuator_ros.errors import InputError

PERIOD = 0.05
"""The time between two pictures [s]."""
_PATIENCE = 2.0  # s without a word, after which a tab is lost
_PAGE = Path(__file__).with_name("page")
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
# A page that framed ours could trick the user into clicking on it.
_POLICY = "default-src 'self'; img-src data:; frame-ancestors 'none'"

_log = logging.getLogger(__name__)
_log.setLevel(logging.CRITICAL)  # A browser's spare connections would each print a traceback.


class Order(msgspec.Struct, forbid_unknown_fields=True):
    """What a tab asks for. `confirmed` says that its user has agreed to a motion."""

    do: str
    value: float = 0.0
    confirmed: bool = False


@dataclass(eq=False)
class Tab:
    open: bool = True


class Server:
    """Listens on loopback, at `port` or else at a free one. Each tab has a thread.

    A tab gets `setup`, and then the newest `state` whenever it has answered the last. So a slow
    tab builds up no queue, and one that hangs is lost, even while its browser answers pings.

    Args:
        take: Gets each order, in the thread of its tab.
    """

    def __init__(self, setup: dict[str, Any], take: Callable[[Tab, Order], None], port: int):
        self.state: dict[str, Any] = {}
        self.tabs: set[Tab] = set()
        self._setup, self._take, self._closed = {"setup": setup}, take, False
        self._files = {f"/{file.name}": file for file in _PAGE.iterdir()}
        self._files["/"] = self._files["/index.html"]
        try:
            self._server = serve(
                self._talk,
                "127.0.0.1",
                port,
                process_request=self._answer,
                compression=None,
                max_size=1024,
                close_timeout=0.2,
                logger=_log,
            )
        except (OSError, OverflowError) as error:
            raise InputError(
                f"The view cannot listen on port {port}: {error}. Choose another, or leave it out."
            ) from error
        port = self._server.socket.getsockname()[1]
        self._hosts = (f"127.0.0.1:{port}", f"localhost:{port}")
        self.url = f"http://{self._hosts[0]}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def close(self) -> None:
        self._closed = True
        self._server.shutdown()

    def _answer(self, connection: ServerConnection, request: Request) -> Response | None:
        """Return a file or a refusal; or `None`, to let the websocket open."""
        hosts, origins = map(request.headers.get_all, ("Host", "Origin"))
        # A foreign name that resolves to this computer would count as the page's own origin.
        ours = len(hosts) == 1 and hosts[0] in self._hosts
        is_socket = request.path == "/socket"
        if not ours or ((origins or is_socket) and origins != [f"http://{hosts[0]}"]):
            return connection.respond(HTTPStatus.FORBIDDEN, f"Open {self.url} instead.\n")
        if is_socket:
            return None
        if not (file := self._files.get(request.path)):
            return connection.respond(HTTPStatus.NOT_FOUND, f"Open {self.url} instead.\n")
        body = file.read_bytes()
        headers = {
            "Content-Type": f"{_TYPES[file.suffix]}; charset=utf-8",
            "Content-Length": str(len(body)),
            "Content-Security-Policy": _POLICY,
            "Cross-Origin-Resource-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
            "Cache-Control": "no-store",
            "Connection": "close",
        }
        return Response(HTTPStatus.OK, "OK", Headers(headers), body)

    def _talk(self, connection: ServerConnection) -> None:
        self.tabs.add(tab := Tab())
        heard, ready, sent = monotonic(), False, None
        try:
            connection.send(msgspec.json.encode(self._setup), text=True)
            while not self._closed:
                with suppress(TimeoutError):
                    text, heard = connection.recv(PERIOD / 2), monotonic()
                    if text == "next":
                        ready = True
                    else:
                        self._take(tab, msgspec.json.decode(text, type=Order))
                # An old state is sent again now and then, to keep the tab answering.
                if ready and (self.state is not sent or monotonic() - heard > 5 * PERIOD):
                    ready, heard, sent = False, monotonic(), self.state
                    connection.send(msgspec.json.encode(sent), text=True)
                if monotonic() - heard > _PATIENCE:
                    break
        except (ConnectionClosed, msgspec.DecodeError):
            pass
        finally:
            tab.open = False
            self.tabs.discard(tab)
