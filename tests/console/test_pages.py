"""Each page of the read-only console, on a cluster that `paceline serve` runs."""

import re
from dataclasses import dataclass
from urllib.parse import quote

import pytest
from confluent_kafka import Producer
from harness.batches import batch_of
from harness.cluster import Cluster
from harness.sandbox import Sandbox
from harness.topic import Topic, create_topic
from harness.transactions import ABORT, Transactor
from harness.waiting import PATIENCE_SECONDS, wait_for
from playwright.sync_api import expect

from .serving import FEW_GROUP_PARTITIONS, commit, start_with_console
from .tab import NARROW

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"
ODD_GROUP = f"a+b &id=c#/?%41 {MARKUP}"
LONG_NAME = "long" * 60


@dataclass
class Shop:
    origin: str
    cluster: Cluster
    orders: Topic


@pytest.fixture(scope="module")
def shop():
    with Sandbox() as sandbox:
        cluster = Cluster(sandbox, settings=FEW_GROUP_PARTITIONS)
        origin = start_with_console(cluster)
        orders = create_topic(cluster, "orders", assignment=[(1, 2, 3), (2, 3, 1)])
        orders.partition(0).write(*(f"order {n}" for n in range(50)))
        commit(orders, "billing", {0: 18})
        commit(orders, ODD_GROUP, {0: 49})
        create_topic(cluster, LONG_NAME, assignment=[(1,)])
        any_time = {"message.timestamp.after.max.ms": 2**63 - 1}
        odd = create_topic(cluster, "odd", assignment=[(1, 2, 3)], config=any_time)
        producer = Producer(
            {"bootstrap.servers": cluster.bootstrap, "client.id": MARKUP, "acks": 1}
        )
        producer.produce("odd", MARKUP, key=MARKUP, headers={MARKUP: MARKUP})
        producer.produce("odd", b"\xff\x00", key="a\u202eb")
        producer.produce("odd", "x" * 5000)
        assert producer.flush(PATIENCE_SECONDS) == 0
        odd.partition(0).produce(batch_of("beyond any date", timestamps=[2**62]))
        yield Shop(origin, cluster, orders)


@pytest.fixture
def tab(open_tab, shop):
    return open_tab(shop.origin)


def test_the_overview_gives_health_and_charts_what_is_written(tab, shop):
    tab.open("/")

    tab.expect_heading("Healthy")
    expect(tab.stat("Brokers up")).to_have_text("3 of 3")
    expect(tab.stat("Partitions")).to_have_text("5")
    expect(tab.region("Consumer lag").locator(".reading")).to_have_text("33 records")

    def rate_while_writing() -> str:
        shop.orders.partition(1).write("more")
        return tab.region("Records written").locator(".reading strong").inner_text()

    wait_for("a rate", rate_while_writing, lambda rate: re.search("[1-9]", rate))
    expect(tab.region("Throughput").locator("path.line")).to_have_count(2)


def test_brokers_and_controllers_are_listed(tab, shop):
    tab.open("/brokers")

    expect(tab.rows("Brokers")).to_contain_text([shop.cluster[n].address for n in (1, 2, 3)])
    expect(tab.region("Controllers")).to_contain_text("Controller 100Active")


def test_a_stuck_operation_shows_its_progress_and_the_reason(tab):
    # No real move stays stuck without a dead broker, which the other tests here cannot have.
    operation = {
        "kind": "decommission",
        "broker": 3,
        "state": "running",
        "moves": 12,
        "moves_done": 4,
        "bytes": 900_000,
        "bytes_done": 350_000,
        "seconds_left": 12,
        "stuck": [{"topic": "orders", "partition": 1, "reason": "broker 4 is down"}],
    }
    cluster = tab.page.request.get(f"{tab.origin}/api/cluster").json() | {"operation": operation}
    tab.page.route("**/api/cluster", lambda route: route.fulfill(json=cluster))
    tab.open("/")

    card = tab.region("Decommission of broker 3")
    expect(card).to_contain_text("4 of 12 moves · 350 kB of 900 kB · about 12 s left")
    expect(card).to_contain_text("orders-1: broker 4 is down")


def test_the_keyboard_leads_from_a_search_to_the_picture_of_a_partition(tab):
    tab.open("/topics")
    expect(tab.rows("Topics")).to_have_count(4)
    keyboard = tab.page.keyboard

    keyboard.press("Tab")
    expect(tab.button("Skip to content")).to_be_focused()
    keyboard.press("Enter")
    keyboard.press("Tab")
    keyboard.type("ord")
    expect(tab.rows("Topics")).to_have_count(1)
    expect(tab.page.get_by_role("searchbox")).to_be_focused()
    for key in ("Tab", "Tab", "Enter"):
        keyboard.press(key)
    tab.expect_heading("orders")
    expect(tab.stat("Replication factor")).to_have_text("3")
    tab.link("orders-0").press("Enter")

    expect(tab.page.locator(".watermark")).to_have_text("High watermark 50")
    expect(tab.page.locator(".lane .badge")).to_have_text(["Leader", "In ISR", "In ISR"])
    expect(tab.page.locator(".log-end strong")).to_have_text(["50"] * 3)
    expect(tab.group("Broker 2").locator(".block.committed").last).to_have_text("49")


def test_a_groups_lag_leads_to_the_first_record_that_it_has_not_read(tab):
    tab.open("/groups")
    expect(tab.rows("Groups").filter(has_text="billing").locator(".gauge")).to_have_text("32")

    tab.link("billing").click()
    expect(tab.rows("Offsets").locator("td")).to_have_text(["orders-0", "18", "50", "32"])
    tab.link("18").click()

    expect(tab.rows("Records").first).to_contain_text("order 18")


def test_records_are_browsed_from_the_latest_in_both_directions(tab):
    def expect_orders(numbers: range) -> None:
        expect(tab.rows("Records").locator(".content")).to_have_text(
            [f"order {n}" for n in numbers]
        )

    tab.open("/records?topic=orders&partition=0")
    expect_orders(range(30, 50))
    tab.link("Older").click()
    expect_orders(range(10, 30))
    tab.link("Oldest").click()
    expect_orders(range(20))
    tab.link("Newer").click()
    expect_orders(range(20, 40))
    tab.page.get_by_label("From offset").fill("47")
    tab.button("Show").click()
    expect_orders(range(47, 50))
    tab.page.go_back()
    expect_orders(range(20, 40))


def test_the_doctor_gives_each_topics_tolerance_and_a_remedy(tab):
    tab.open("/doctor")

    orders = tab.rows("Failures survived").filter(has_text="orders")
    expect(orders.locator("td")).to_have_text(["orders", "3", "2", "1 broker", "1 broker"])
    lone = tab.region("Findings").get_by_role("listitem").filter(has_text=LONG_NAME)
    expect(lone).to_contain_text("Critical")
    expect(lone.locator(".remedy")).to_contain_text("paceline ")


def test_what_clients_wrote_stays_text(tab):
    def expect_no_markup() -> None:
        assert tab.page.locator("main img, main script").count() == 0

    tab.open("/records?topic=odd&partition=0")
    markup, binary, long, undated = (tab.rows("Records").nth(n) for n in range(4))
    expect(markup.locator("code")).to_have_text([MARKUP, MARKUP, f"{MARKUP}: ", MARKUP])
    expect(binary.locator("code")).to_have_text([r"a\u202eb", "ff 00"])
    long.locator("summary").click()
    expect(long.get_by_text("The first 4.1 kB of 5 kB.")).to_be_visible()
    expect(undated).to_contain_text("beyond any date")
    expect_no_markup()

    tab.open("/groups")
    tab.page.get_by_role("searchbox").fill("+b &")
    expect(tab.rows("Groups")).to_have_count(1)
    tab.link(ODD_GROUP).click()
    tab.expect_heading(ODD_GROUP)
    expect(tab.stat("Lag in records")).to_have_text("1")
    expect_no_markup()

    tab.open("/doctor")
    expect(tab.region("Findings")).to_contain_text("<img src=x onerror=alert(1)>")
    expect_no_markup()

    tab.open(f"/topic?topic={quote(MARKUP)}")
    expect(tab.page.get_by_role("alert")).to_contain_text("<img src=x")
    expect_no_markup()


@pytest.fixture
def sandbox():
    with Sandbox() as sandbox:
        yield sandbox


def test_an_open_transaction_leads_to_the_records_that_it_holds_back(open_tab, sandbox):
    cluster = Cluster(sandbox, settings={"transaction.state.log.num.partitions": 1})
    tab = open_tab(start_with_console(cluster), viewport=NARROW)
    orders = create_topic(cluster, "orders", assignment=[(1, 2, 3)]).partition(0)
    till = Transactor(cluster, MARKUP)
    till.write(orders, "void")

    tab.open("/transactions")
    expect(tab.rows("Transactions")).to_contain_text([MARKUP])
    assert tab.overflow() == 0
    tab.link("orders-0").click()
    expect(tab.region("Last stable offset")).to_contain_text("wait at offset 0")
    tab.link("Browse records").click()
    expect(tab.rows("Records")).to_contain_text(["Unstable"])

    till.finish(ABORT)
    expect(tab.rows("Records")).to_contain_text(["Aborted"])


def test_a_wrong_address_says_what_is_wrong(tab):
    for route, cause in [
        ("/partition?topic=absent&partition=0", "absent"),
        ("/partition?topic=orders&partition=77", "77"),
        ("/records?topic=orders&partition=0&from=soon", "soon"),
        ("/group?id=nobody", "nobody"),
        ("/topic", "names no topic"),
    ]:
        tab.open(route)
        expect(tab.page.get_by_role("alert")).to_contain_text(cause)
    tab.open("/nowhere")
    tab.expect_heading("No such page")


def test_there_is_no_lab_outside_dev(tab):
    tab.open("/lab")

    tab.expect_heading("No lab here")
    expect(tab.link("Lab")).to_have_count(0)
    assert tab.methods == {"GET"}
    assert tab.page.request.get(f"{tab.origin}/api/lab").status == 404


def test_no_page_is_wider_than_a_phone(open_tab, shop):
    tab = open_tab(shop.origin, viewport=NARROW)
    for route, content in [
        ("/", ".broker-list"),
        ("/brokers", "[aria-label=Brokers] table"),
        ("/topics", "[aria-label=Topics] table"),
        (f"/topic?topic={LONG_NAME}", "[aria-label=Partitions] table"),
        (f"/partition?topic={LONG_NAME}&partition=0", ".lane"),
        ("/records?topic=odd&partition=0", "[aria-label=Records] table"),
        ("/partition?topic=orders&partition=0", ".block.committed text"),
        ("/groups", "[aria-label=Groups] table"),
        (f"/group?id={quote(ODD_GROUP)}", "[aria-label=Offsets] table"),
        ("/history", ".fields"),
        ("/doctor", ".findings"),
    ]:
        tab.open(route)
        expect(tab.page.locator(content).first).to_be_visible()
        assert tab.overflow() == 0, route


def test_the_theme_follows_the_system_until_it_is_switched(open_tab, shop):
    tab = open_tab(shop.origin, color_scheme="dark")

    def is_dark() -> bool:
        colour = tab.page.evaluate("getComputedStyle(document.body).backgroundColor")
        return max(map(int, re.findall(r"\d+", colour))) < 128

    tab.open("/")
    assert is_dark()
    tab.button("Dark theme").click()
    assert not is_dark()
    tab.page.reload()
    assert not is_dark()
