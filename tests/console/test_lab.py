"""The lab, on the real brokers of `paceline dev`."""

import re

import pytest
from harness.paths import PACELINE
from harness.sandbox import Sandbox
from harness.waiting import wait_for
from playwright.sync_api import Locator, expect

from .tab import NARROW, Tab

SETTINGS = [
    # Leaves a slow machine time to see the watermark wait, within the ten seconds of a write.
    "broker.session.timeout.ms=6000",
    "auto.leader.rebalance.enable=false",
]


class Lab:
    def __init__(self, tab: Tab) -> None:
        self.tab = tab
        page = tab.page
        self.reply = page.locator(".reply")
        self.situation = page.locator(".situation")
        self.story = page.get_by_role("log")
        self.lesson = page.locator(".lesson")
        tab.open("/")
        tab.link("Lab").click()
        tab.button("Heal everything").click()
        expect(tab.button("Heal everything")).to_be_enabled()
        self.expect_all_in_sync()

    def lane(self, broker: int) -> Locator:
        return self.tab.group(f"Broker {broker}")

    def brokers(self, lanes: str) -> list[int]:
        names = self.tab.page.locator(f"{lanes} .who strong").all_inner_texts()
        return [int(name.split()[1]) for name in names]

    def watermark(self) -> int:
        return int(self.tab.page.locator(".watermark strong").inner_text())

    def expect_watermark(self, offset: int) -> None:
        expect(self.tab.page.locator(".watermark")).to_have_text(f"High watermark {offset}")

    def expect_all_in_sync(self) -> None:
        expect(self.situation).to_contain_text("every replica is in sync")

    def choose(self, setting: str, value: str) -> None:
        option = self.tab.group(setting).get_by_role("button", name=value, exact=True)
        option.click()
        expect(option).to_have_attribute("aria-pressed", "true")

    def send(self, acks: str) -> None:
        self.choose("acks", acks)
        self.tab.button("Send").click()

    def begin(self, experiment: str) -> None:
        self.tab.page.get_by_role("button", name=experiment).click()

    def take_steps(self, count: int) -> None:
        steps = self.tab.page.locator(".steps")
        for _ in range(count):
            action = steps.locator("[aria-current=step]")
            expect(action).to_be_visible()
            done = steps.locator(".done").count()
            self.tab.page.locator(".run .primary").click()
            expect(steps.locator(".done")).to_have_count(done + 1)


@pytest.fixture(scope="module")
def origin():
    with Sandbox() as sandbox:
        flags = ["--port", sandbox.ports.take(4), "--data-dir", sandbox.directory / "dev"]
        overrides = [word for setting in SETTINGS for word in ("--override", setting)]
        dev = sandbox.spawn("dev", [PACELINE, "dev", *flags, "--http-port", 0, *overrides])
        printed = wait_for(
            "the console's address",
            lambda: re.search(r"http://127\.0\.0\.1:\d+", "\n".join(dev.printed_lines())),
        )
        yield printed[0]


@pytest.fixture
def lab(open_tab, origin):
    return Lab(open_tab(origin, reduced_motion="reduce"))


def test_each_acks_gets_its_own_reply_and_the_records_flow(open_tab, origin):
    lab = Lab(open_tab(origin))
    start = lab.watermark()
    lab.tab.page.evaluate("""() => {
        window.copies = 0;
        new MutationObserver(changes => changes.forEach(c => { copies += c.addedNodes.length }))
            .observe(document.querySelector('.sky'), {childList: true});
    }""")

    lab.send("all")
    expect(lab.reply).to_contain_text(f"Offsets {start}–{start + 4} are on every replica")
    lab.expect_watermark(start + 5)
    assert lab.tab.page.evaluate("copies") == 2 * 5
    lab.send("1")
    expect(lab.reply).to_contain_text(f"Offsets {start + 5}–{start + 9} are on broker")
    lab.send("0")
    expect(lab.reply).to_contain_text("5 records sent, no reply")

    lab.expect_watermark(start + 15)
    expect(lab.tab.page.locator(".log-end strong")).to_have_text([str(start + 15)] * 3)
    lab.tab.page.set_viewport_size(NARROW)
    wait_for("the lab to fit a phone", lambda: lab.tab.overflow() == 0)


def test_the_watermark_waits_for_a_frozen_follower_until_the_isr_shrinks(lab):
    follower, _ = lab.brokers(".lane:not(.leads)")
    [leader] = lab.brokers(".leads")
    start = lab.watermark()

    lab.tab.button(f"Freeze broker {follower}").press("Enter")
    expect(lab.lane(follower)).to_contain_text("Frozen")
    expect(lab.tab.button(f"Resume broker {follower}")).to_be_focused()
    lab.send("all")

    expect(lab.situation).to_contain_text(f"waits at {start} for broker {follower}")
    expect(lab.reply).to_contain_text("waiting for the reply")
    expect(lab.lane(leader).locator(".block.uncommitted")).to_have_count(5)
    expect(lab.lane(follower).locator(".block.missing")).to_have_count(5)

    expect(lab.story).to_contain_text(f"Broker {follower} left the ISR")
    expect(lab.reply).to_contain_text("5 records acknowledged")
    lab.expect_watermark(start + 5)

    lab.tab.button(f"Resume broker {follower}").click()
    lab.expect_all_in_sync()
    expect(lab.lane(follower).locator(".log-end strong")).to_have_text(str(start + 5))


def test_a_killed_leader_is_replaced_and_min_isr_decides_whether_writes_go_on(lab):
    [old] = lab.brokers(".leads")

    lab.tab.button(f"Kill broker {old}").click()

    expect(lab.lane(old)).to_contain_text("Out of ISR")
    [new] = lab.brokers(".leads")
    expect(lab.story).to_contain_text(f"broker {new} became leader")
    expect(lab.situation).to_contain_text(f"Broker {old} is out of the ISR")
    lab.send("all")
    expect(lab.reply).to_contain_text("acknowledged")

    lab.choose("Min ISR", "3")
    lab.send("all")
    expect(lab.reply).to_contain_text("refused with NOT_ENOUGH_REPLICAS")

    lab.tab.button(f"Restart broker {old}").click()
    lab.expect_all_in_sync()
    lab.choose("Min ISR", "2")


def test_the_lab_opens_with_every_broker_dead_and_heals_them(lab):
    for broker in (1, 2, 3):
        lab.tab.button(f"Kill broker {broker}").click()
        expect(lab.lane(broker)).to_contain_text("Dead")

    lab.tab.page.reload()
    expect(lab.tab.page.get_by_role("alert")).to_contain_text("No broker answers")
    expect(lab.tab.page.locator(".lane.silent")).to_have_count(3)
    lab.tab.button("Heal everything").click()

    lab.expect_all_in_sync()


def test_writes_keep_coming_past_a_slow_follower(lab):
    follower, _ = lab.brokers(".lane:not(.leads)")
    start = lab.watermark()

    lab.tab.button(f"Slow broker {follower}").click()
    expect(lab.lane(follower).locator(".badges")).to_contain_text("Slow")
    lab.tab.page.get_by_role("switch", name="Keep sending").click()

    wait_for("two commits", lab.watermark, lambda offset: offset >= start + 2)
    lab.tab.button(f"Resume broker {follower}").click()
    expect(lab.lane(follower).locator(".badges")).not_to_contain_text("Slow")


def test_the_experiment_with_acks_1_shows_a_log_diverge_and_be_cut(lab):
    [leader] = lab.brokers(".leads")
    lab.begin("Losing acks=1")

    lab.take_steps(3)
    expect(lab.lane(leader).locator(".block.diverged")).to_have_count(5)
    lab.take_steps(1)

    expect(lab.story).to_contain_text(f"Broker {leader} discarded 5 records")
    expect(lab.tab.page.locator(".lane .block.diverged")).to_have_count(0)


def test_the_experiment_with_an_unclean_election_moves_the_watermark_back(lab):
    lab.begin("An unclean election")

    lab.take_steps(2)
    expect(lab.situation).to_contain_text("There is no leader")
    committed = lab.watermark()
    lab.take_steps(1)
    lab.expect_watermark(committed - 5)
    expect(lab.tab.page.locator(".lane .block.diverged")).to_have_count(2 * 5)
    lab.take_steps(1)

    expect(lab.story.get_by_text("discarded 5 records")).to_have_count(2)


@pytest.mark.parametrize(
    ("experiment", "steps", "last_lesson"),
    [
        ("The watermark waits", 3, "let back into the ISR"),
        ("The leader dies", 4, "came back as a follower"),
        ("Below min ISR", 4, "the watermark moved past them"),
    ],
)
def test_an_experiment_runs_to_its_end(lab, experiment, steps, last_lesson):
    lab.begin(experiment)

    lab.take_steps(steps)

    expect(lab.lesson).to_contain_text(last_lesson)
    lab.expect_all_in_sync()
