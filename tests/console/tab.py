"""A browser tab on the console, which notes whatever the console should never do."""

from typing import Any

from playwright.sync_api import Browser, ConsoleMessage, Locator, Request, expect

WIDE = {"width": 1360, "height": 900}
NARROW = {"width": 360, "height": 740}


class Tab:
    def __init__(self, browser: Browser, origin: str, **options: Any) -> None:
        self.origin = origin
        self.problems: list[str] = []
        self.methods: set[str] = set()
        self._context = browser.new_context(**{"viewport": WIDE, **options})
        self.page = self._context.new_page()
        self.page.on("pageerror", lambda error: self.problems.append(f"uncaught: {error}"))
        self.page.on("dialog", lambda dialog: self.problems.append(f"dialog: {dialog.message}"))
        self.page.on("console", self._note_message)
        self.page.on("request", self._note_request)

    def close(self) -> None:
        self._context.close()

    def open(self, route: str) -> None:
        self.page.goto(f"{self.origin}/#{route}")

    def region(self, name: str) -> Locator:
        return self.page.get_by_role("region", name=name, exact=True)

    def group(self, name: str) -> Locator:
        return self.page.get_by_role("group", name=name, exact=True)

    def button(self, name: str) -> Locator:
        return self.page.get_by_role("button", name=name, exact=True)

    def link(self, name: str) -> Locator:
        return self.page.get_by_role("link", name=name, exact=True)

    def rows(self, table: str) -> Locator:
        return self.group(table).locator("tbody tr")

    def stat(self, label: str) -> Locator:
        tile = self.page.locator(".stat", has=self.page.get_by_text(label, exact=True))
        return tile.locator("strong")

    def expect_heading(self, text: str) -> None:
        expect(self.page.get_by_role("heading", level=1)).to_have_text(text)

    def overflow(self) -> int:
        """How many pixels wider than its window the page is."""
        return self.page.evaluate("document.documentElement.scrollWidth - innerWidth")

    def _note_message(self, message: ConsoleMessage) -> None:
        # Chromium logs each refusal by the API, which the page shows and the tests look at there.
        is_api_refusal = message.location["url"].startswith(f"{self.origin}/api/")
        if message.type in ("error", "warning") and not is_api_refusal:
            self.problems.append(f"console: {message.text}")

    def _note_request(self, request: Request) -> None:
        self.methods.add(request.method)
        if not request.url.startswith(f"{self.origin}/"):
            self.problems.append(f"request to {request.url}")
