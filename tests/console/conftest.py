import shutil
from collections.abc import Callable, Iterator
from typing import Any

import pytest
from harness.paths import PACELINE
from harness.sandbox import Sandbox
from harness.waiting import PATIENCE_SECONDS
from playwright.sync_api import Browser, expect, sync_playwright

from .tab import Tab

expect.set_options(timeout=PATIENCE_SECONDS * 1000)


@pytest.fixture(scope="package")
def browser() -> Iterator[Browser]:
    chromium = shutil.which("chromium")
    if chromium is None or not PACELINE.exists():
        pytest.exit(f"chromium or {PACELINE} is missing: run scripts/test", returncode=1)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        yield browser
        browser.close()


@pytest.fixture
def open_tab(browser: Browser) -> Iterator[Callable[..., Tab]]:
    """Fails the test on a script error, a breach of the CSP or a request to another origin."""
    tabs: list[Tab] = []

    def open_tab(origin: str, **options: Any) -> Tab:
        tabs.append(Tab(browser, origin, **options))
        return tabs[-1]

    yield open_tab
    for tab in tabs:
        tab.close()
    assert [problem for tab in tabs for problem in tab.problems] == []
    for sandbox in Sandbox.open:
        sandbox.check_health()
