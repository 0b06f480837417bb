"""However large the cluster, a page holds and asks for only what it shows."""

import pytest
from harness.cluster import ONE_NODE, Cluster
from harness.sandbox import Sandbox
from harness.topic import create_topic
from playwright.sync_api import expect

from .serving import FEW_GROUP_PARTITIONS, commit, start_with_console

PARTITIONS = 10_000
MOST_ELEMENTS = 1500
LARGEST_REPLY = 50_000


@pytest.mark.slow
def test_ten_thousand_partitions_make_small_pages(open_tab):
    with Sandbox() as sandbox:
        cluster = Cluster(sandbox, ONE_NODE, FEW_GROUP_PARTITIONS)
        cluster[1].patience = 180
        tab = open_tab(start_with_console(cluster))
        wide = create_topic(cluster, "wide", partitions=PARTITIONS, replication_factor=1)
        commit(wide, "readers", dict.fromkeys(range(PARTITIONS), 0))

        def expect_small_page() -> None:
            assert tab.page.locator("*").count() < MOST_ELEMENTS

        tab.open("/")
        expect(tab.stat("Partitions")).to_have_text("10,001")
        expect_small_page()

        tab.open("/group?id=readers")
        expect(tab.page.get_by_text("1–50 of 10,000")).to_be_visible()
        expect_small_page()

        tab.open("/topic?topic=wide")
        expect(tab.rows("Partitions")).to_have_count(50)
        tab.link("Next").click()
        expect(tab.rows("Partitions").first).to_contain_text("wide-50")
        tab.link("Last").click()
        expect(tab.link("wide-9999")).to_be_visible()
        expect_small_page()

        tab.link("wide-9999").click()
        expect(tab.page.locator(".watermark")).to_have_text("High watermark 0")
        sizes = tab.page.evaluate(
            "performance.getEntriesByType('resource')"
            ".filter(entry => entry.name.includes('/api/')).map(entry => entry.decodedBodySize)"
        )
        assert 0 < max(sizes) < LARGEST_REPLY
