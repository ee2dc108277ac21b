"""What the page can ask for. No request names a file: there is only the one source."""

import asyncio
import json
import mimetypes
import threading
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Body, FastAPI, HTTPException, Query, Request
from fastapi import Path as InPath
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse, Response, StreamingResponse
from fastapi.staticfiles import StaticFiles

from foldtrack.errors import FoldtrackError
from foldtrack.exporting import FORMATS
from foldtrack.formats.tracks import DOUBTFUL_BELOW
from foldtrack.rendering import EFFECTS
from foldtrack.ui.editor import Editor
from foldtrack.ui.exports import TRACK_FILE, Exports, Order
from foldtrack.ui.failures import explain
from foldtrack.ui.session import Session

NEWS_INTERVAL = 0.03

Text = Annotated[str, Body()]
OptionalText = Annotated[str | None, Body()]
Json = dict[str, Any]


def make_app(session: Session, exports: Exports, closing: threading.Event) -> FastAPI:
    """The page and its interface. Streams of events end once `closing` is set."""
    app = FastAPI(openapi_url=None)
    for router in (_viewing(session, exports, closing), _editing(session), _exporting(exports)):
        app.include_router(router, prefix="/api")
    for kind in (FoldtrackError, OSError):
        app.add_exception_handler(kind, _refuse)
    app.add_exception_handler(RequestValidationError, _refuse_malformed)
    # Windows may call scripts plain text, and browsers then refuse to run them as modules.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app


def _refuse(request: Request, error: Exception) -> Response:
    return JSONResponse({"detail": explain(error)}, 400)


def _refuse_malformed(request: Request, error: Any) -> Response:
    first = error.errors()[0]
    return JSONResponse({"detail": f"{'.'.join(map(str, first['loc']))}: {first['msg']}"}, 422)


def _viewing(session: Session, exports: Exports, closing: threading.Event) -> APIRouter:
    router = APIRouter()

    @router.get("/source")
    def source() -> Json:
        return {
            "name": session.name,
            "width": session.source.width,
            "height": session.source.height,
            "rate": session.source.rate,
            "frames": session.frame_count,
            "boxFile": {"name": session.box_file.name, "path": str(session.box_file.absolute())},
            "doubtBelow": DOUBTFUL_BELOW,
            "formats": [TRACK_FILE, *FORMATS],
            "effects": EFFECTS,
        }

    @router.get("/frames/{index}")
    def frame(
        index: Annotated[int, InPath(ge=0)], shrink: Annotated[int, Query(ge=1, le=64)] = 1
    ) -> Response:
        jpeg, time = session.pictures.jpeg(index, shrink)
        return Response(jpeg, media_type="image/jpeg", headers={"Frame-Time": str(time)})

    @router.get("/events")
    def events() -> Response:
        async def stream() -> AsyncIterator[str]:
            feed, told = session.news(), None
            while not closing.is_set():
                news = await asyncio.to_thread(next, feed)
                job = exports.job and exports.job.report()
                if job != told:
                    news["job"] = told = job
                if news:
                    yield f"data: {json.dumps(news, separators=(',', ':'))}\n\n"
                await asyncio.sleep(NEWS_INTERVAL)

        return StreamingResponse(stream(), media_type="text/event-stream")

    return router


def _editing(session: Session) -> APIRouter:
    router = APIRouter()

    @router.post("/edits/keyframe")
    def keyframe(
        frame: Annotated[int, Body(ge=0)],
        name: OptionalText = None,
        box: Annotated[tuple[float, float, float, float] | None, Body()] = None,
    ) -> Json:
        return session.edit(lambda editor: editor.set_keyframe(name, frame, box))

    @router.post("/edits/remove")
    def remove(name: Text, frame: Annotated[int | None, Body()] = None) -> Json:
        return session.edit(lambda editor: editor.remove(name, frame))

    @router.post("/edits/rename")
    def rename(name: Text, to: Text) -> Json:
        return session.edit(lambda editor: editor.rename(name, to))

    @router.post("/edits/undo")
    def undo() -> Json:
        return session.edit(Editor.undo)

    @router.post("/edits/redo")
    def redo() -> Json:
        return session.edit(Editor.redo)

    router.post("/tracking/cancel")(session.tracking.cancel)
    router.post("/tracking/resume")(session.tracking.resume)
    return router


def _exporting(exports: Exports) -> APIRouter:
    router = APIRouter()

    @router.post("/export")
    def start(order: Order) -> Json:
        return exports.start(order).report()

    router.post("/export/cancel")(exports.cancel)

    @router.get("/export/{id}")
    def download(id: int) -> Response:
        job = exports.job
        if not job or job.id != id or job.state != "done":
            raise HTTPException(404, "there is no such export: make it again")
        return FileResponse(job.path, filename=job.path.name)

    return router
