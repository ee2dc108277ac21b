import shutil
import threading
from contextlib import ExitStack

import httpx
import pytest

from foldtrack.ui.server import Server
from tests.ui.driver import Driver, launch
from tests.ui.footage import write_clip


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    """Where tracks are kept between runs."""
    home = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("XDG_CACHE_HOME", str(home))
    return home / "foldtrack" / "page"


@pytest.fixture(scope="session")
def master_clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("master") / "clip.mp4")


@pytest.fixture
def clip(master_clip, tmp_path):
    return shutil.copyfile(master_clip, tmp_path / "clip.mp4")


@pytest.fixture
def serve():
    """Starts a server on a thread, for the length of the test."""
    with ExitStack() as stack:

        def start(source, **options):
            server = Server(source, **options)
            thread = threading.Thread(target=server.serve_page)
            thread.start()
            stack.callback(thread.join)
            stack.callback(server.stop)
            return server

        yield start


@pytest.fixture
def connect(serve):
    """Starts a server, and gives a client of its interface."""
    with ExitStack() as stack:

        def start(source, **options):
            url = serve(source, **options).address.url + "api/"
            return stack.enter_context(httpx.Client(base_url=url, trust_env=False, verify=False, timeout=60))

        yield start


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="the page's tests need playwright")
    with playwright.sync_playwright() as running:
        browser = launch(running)
        if browser is None:
            pytest.skip("the page's tests need Chromium on PATH, such as Debian's package chromium")
        yield browser
        browser.close()


@pytest.fixture
def visit(browser, serve):
    """Opens the page for a source. Any error in a script, or request to another address, fails the test."""
    faults = []
    with ExitStack() as stack:

        def start(source, *, viewport=(1100, 700), density=1, **options):
            url = serve(source, **options).address.url
            size = dict(zip(("width", "height"), viewport, strict=True))
            page = stack.enter_context(browser.new_page(viewport=size, device_scale_factor=density))
            page.on("pageerror", lambda error: faults.append(error))
            page.on("request", lambda request: request.url.startswith(url) or faults.append(request.url))
            return Driver(page).open(url)

        yield start
    assert not faults
