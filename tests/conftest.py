from collections.abc import Generator

import pytest

pytest.register_assert_rewrite("harness")

from harness.sandbox import Sandbox  # noqa: E402


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call() -> Generator[None, None, None]:
    yield
    for sandbox in Sandbox.open:
        sandbox.check_health()
        sandbox.check_sanitizers()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport() -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if report.failed:
        for sandbox in Sandbox.open:
            report.sections += sandbox.log_tails()
    return report
