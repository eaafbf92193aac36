import shutil
import socket
import threading
from contextlib import contextmanager

import httpx
import pytest
import uvicorn

from ralf_jax.server.app import make_app
from ralf_jax.server.studio import Studio


@pytest.fixture(scope="module")
def studio(starter, tmp_path_factory):
    return Studio({"default": starter}, tmp_path_factory.mktemp("uploads"))


@pytest.fixture(scope="session")
def served():
    """Puts an app on a real server on loopback."""

    @contextmanager
    def serve(app):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            server = uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none"))
            address = f"http://127.0.0.1:{listener.getsockname()[1]}"
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            yield address
            server.should_exit = True
            thread.join()

    return serve


@pytest.fixture(scope="module")
def url(studio, served):
    with served(make_app(studio)) as address:
        yield address


@pytest.fixture
def client(url):
    with httpx.Client(base_url=url, timeout=120, trust_env=False) as client:
        yield client


@pytest.fixture
def page(url):
    """The server's page in Chromium. A script's error, or a request to another host, fails the test."""
    from playwright.sync_api import sync_playwright

    if not shutil.which("chromium"):
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        faults = []
        page.set_default_timeout(60_000)
        page.on("pageerror", faults.append)
        page.on("request", lambda request: url in request.url or faults.append(request.url))
        page.goto(url)
        yield page
        assert not faults
