"""The console while its cluster fails."""

from harness.cluster import Cluster
from harness.sandbox import Sandbox
from harness.topic import create_topic
from playwright.sync_api import expect

from .serving import start_with_console
from .tab import NARROW


def test_a_death_shows_on_the_overview_and_in_the_history(open_tab):
    with Sandbox() as sandbox:
        cluster = Cluster(sandbox)
        tab = open_tab(start_with_console(cluster))
        create_topic(cluster, "orders", assignment=[(1, 2, 3)])
        create_topic(cluster, "refunds", assignment=[(2, 3, 1)] * 5)
        tab.open("/")
        tab.expect_heading("Healthy")

        cluster.kill(1)

        tab.expect_heading("Degraded")
        expect(tab.stat("Brokers up")).to_have_text("2 of 3")
        tab.stat("Under-replicated").click()
        tab.expect_heading("Partitions in trouble")
        expect(tab.rows("Partitions").get_by_label("broker 1, out of sync")).to_have_count(6)

        tab.link("History").click()
        entries = tab.page.locator(".timeline li")
        expect(entries).to_have_count(2)
        refunds = entries.filter(has_text="refunds")
        expect(refunds.get_by_role("link")).to_have_count(3)
        refunds.get_by_text("and 2 more").click()
        expect(refunds.get_by_role("link")).to_have_count(5)
        tab.page.get_by_label("Topic").fill("orders")
        tab.button("Filter").click()
        expect(entries).to_have_count(1)
        expect(entries).to_contain_text("Broker 1 left the ISR and broker 2 became leader")
        expect(entries).to_contain_text("process died")
        tab.page.set_viewport_size(NARROW)
        assert tab.overflow() == 0

        cluster.kill(100)

        expect(tab.page.get_by_role("alert")).to_contain_text("does not answer")
        expect(entries).to_have_count(1)

        cluster.start(100, 1)

        expect(tab.page.get_by_role("alert")).to_have_count(0)
        expect(entries.first).to_contain_text("Broker 1 joined the ISR")
