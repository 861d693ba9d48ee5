import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from playfit.cli.main import main

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """The folder of real data, which is not part of the repository."""
    if not os.environ.get("PLAYFIT_DATA"):
        pytest.skip("needs real data: set PLAYFIT_DATA to its folder")
    return Path(os.environ["PLAYFIT_DATA"]).resolve()


@dataclass
class Result:
    status: int
    out: str
    err: str


@pytest.fixture
def run(capsys):
    """Run the command line in this process."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Result(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    names = [os.environ.get("PLAYFIT_CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        pytest.skip("needs Chromium: put it on PATH or set PLAYFIT_CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])


@pytest.fixture
def open_page(browser):
    """Open a file from disk. A script error or a request for anything else fails the test."""
    contexts, problems = [], []

    def open_page(path, *, phone=False):
        size = {"width": 390, "height": 844} if phone else {"width": 1280, "height": 800}
        contexts.append(browser.new_context(viewport=size, has_touch=phone, offline=True))
        page, address = contexts[-1].new_page(), Path(path).resolve().as_uri()
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("request", lambda sent: sent.url.startswith(address) or problems.append(sent.url))
        page.goto(address)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert problems == []
