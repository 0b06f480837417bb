"""Why did the ISR shrink?"""

import re

from harness.batches import batch_of
from harness.cluster import THREE_CONTROLLERS, Cluster
from harness.faulty_disk import FaultyDisk
from harness.operating import ask, operate
from harness.sandbox import Sandbox
from harness.topic import create_partition
from harness.waiting import wait_for

AT = r"at \d\d:\d\d:\d\d: "


def test_a_silent_follower_is_explained_with_its_lag(sandbox: Sandbox) -> None:
    settings = {"broker.session.timeout.ms": 600_000, "replica.lag.time.max.ms": 1500}
    cluster = Cluster(sandbox, settings=settings).start()
    orders = create_partition(cluster, 1, 2, 3)
    orders.write("everywhere")
    cluster[3].freeze()
    orders.write(*["x"] * 1840)

    said = operate(cluster, f"explain --topic {orders.topic.name} --partition 0")

    assert "is led by broker 1, with brokers 1 and 2 in sync; min ISR is 2" in said
    assert "Broker 3 is out of the ISR: it does not answer; it is 1,840 records behind" in said
    assert re.search(
        rf"broker 3 left the ISR {AT}no fetch for [\d.]+ s, 1,840 records behind", said
    )


def test_a_stalled_disk_is_named(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, settings={"leader.handover.timeout.ms": 1000})
    disk = FaultyDisk(cluster[3])
    orders = create_partition(cluster.start(), 1, 2, 3)
    disk.begin("stall-writes")
    orders.produce(batch_of("stuck on broker 3"))

    said = wait_for("the eviction", lambda: operate(cluster, "explain"), lambda s: "left" in s)

    assert re.search(rf"-0: broker 3 left the ISR {AT}.*its disk had stalled for [\d.]+ m?s", said)


def test_the_history_outlives_the_controller_that_wrote_it(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, THREE_CONTROLLERS, {"auto.leader.rebalance.enable": "false"}).start()
    orders = create_partition(cluster, 1, 2, 3)
    cluster.kill(1)
    orders.await_state(leader=2, isr={2, 3})
    cluster.kill(cluster.active_controller().id)
    cluster.start(1)
    orders.await_state(isr={1, 2, 3})
    line = f"explain --topic {orders.topic.name} --partition 0"

    newest, oldest = ask(cluster, line)["events"]

    assert (oldest["cause"], oldest["old_leader"], oldest["leader"]) == ("broker_died", 1, 2)
    assert oldest["what"] == "broker 1 left the ISR and broker 2 became leader"
    assert (oldest["why"], oldest["severity"]) == ("broker 1's process died", "warning")
    assert (newest["what"], newest["isr"]) == ("broker 1 joined the ISR", [1, 2, 3])
    assert ask(cluster, f"{line} --last 1")["events"] == [newest]


def test_what_does_not_exist_is_named(shared_cluster: Cluster) -> None:
    name = create_partition(shared_cluster, 1).topic.name

    assert "does not exist" in operate(shared_cluster, "explain --topic absent", status=1)
    assert "no partition 7" in operate(shared_cluster, f"explain --topic {name} --partition 7", 1)
    assert "No change" in operate(shared_cluster, f"explain --topic {name}")
