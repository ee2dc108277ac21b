"""Serves the page for one source, to this computer only."""

import socket
import threading
from contextlib import ExitStack
from pathlib import Path

import uvicorn

from foldtrack.errors import FoldtrackError
from foldtrack.media.source import SourceLike, open_source
from foldtrack.trackers import TrackerFactory
from foldtrack.ui.boxfile import beside
from foldtrack.ui.exports import Exports
from foldtrack.ui.guard import LOOPBACK, Address, Guard
from foldtrack.ui.routes import make_app
from foldtrack.ui.scratch import scratch_folder
from foldtrack.ui.session import Session


class Server(uvicorn.Server):
    """Takes connections from the moment it is made, and answers them while `serve_page` runs."""

    def __init__(
        self,
        source: SourceLike,
        *,
        boxes: Path | None = None,
        tracker: str | TrackerFactory = "default",
        rate: float | None = None,
        port: int = 0,
    ) -> None:
        self._closing = threading.Event()
        with ExitStack() as resources:
            opened = resources.enter_context(open_source(source, rate=rate))
            if not opened.seekable:
                raise FoldtrackError(f"{opened.name} cannot be rewound: record it to a file, and open that")
            self._socket = resources.enter_context(_listen(port))
            self.address = Address(self._socket.getsockname()[1])
            self.box_file = boxes or beside(opened)
            session = Session(opened, self.box_file, tracker)
            resources.callback(session.close)
            exports = Exports(session, resources.enter_context(scratch_folder()))
            resources.callback(exports.close)
            app = Guard(make_app(session, exports, self._closing), self.address)
            # The access log would repeat the token.
            super().__init__(
                uvicorn.Config(app, lifespan="off", ws="none", log_level="warning", access_log=False)
            )
            self._resources = resources.pop_all()

    def serve_page(self) -> None:
        """Answer until `stop` is called or the process is interrupted."""
        self.run([self._socket])

    def stop(self) -> None:
        self.should_exit = True

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._closing.set()
        await super().shutdown(sockets)
        self._resources.close()


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise FoldtrackError(
            f"cannot listen on port {port} ({error.strerror}): choose another --port"
        ) from None
    # Without this, the end of each reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
