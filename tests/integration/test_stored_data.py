"""Data that an earlier release wrote opens whole, and data of a later one is refused untouched."""

import json
import struct
from pathlib import Path
from typing import Any

import google_crc32c
import pytest
from harness.sandbox import Sandbox
from harness.stored import STORED, history, observe, unpack
from harness.topic import await_topic
from harness.transactions import ABORT, COMMIT, Transactor, read_committed
from test_bad_startup import complaint_of

FIRST = STORED / "format-1.tar.gz"
VERSION_AT, CONTENT_AT = 8, 14  # In a sealed record.


def as_far_as_known(now: Any, then: Any) -> Any:
    """Leaves out the kinds of fact that `observe` has learnt since."""
    return {kind: now[kind] for kind in then}


@pytest.mark.parametrize("archive", sorted(STORED.glob("*.tar.gz")), ids=lambda path: path.name)
def test_stored_data_opens_whole_and_takes_more(sandbox: Sandbox, archive: Path) -> None:
    expected = json.loads(archive.with_suffix("").with_suffix(".json").read_text())
    cluster = unpack(archive, sandbox).start()

    assert as_far_as_known(observe(cluster), expected["seen"]) == expected["seen"]
    assert history(cluster)[: len(expected["history"])] == expected["history"]
    # Recovery names the directory of whatever it discards or has to derive again.
    assert str(cluster[1].data_dir) not in cluster[1].process.log()

    retry = expected["retry"]
    orders = await_topic(cluster, retry["topic"]).partition(0)
    assert orders.produce(bytes.fromhex(retry["batch"])).base_offset == retry["offset"]
    orders.write("new")
    till = Transactor(cluster, "newer")
    if stored := expected["seen"].get("transactions"):
        before = stored[till.name]
        assert (till.id, till.epoch) == (before["producer_id"], before["producer_epoch"] + 1)
    for value, ending in (("aborted", ABORT), ("committed", COMMIT)):
        till.write(orders, value)
        till.finish(ending)
    cluster.terminate(1)
    cluster.start()
    orders.await_state(leader=1)
    assert read_committed(orders)[retry["offset"] :] == ["once", "new", "committed"]


def test_the_format_level_rises_only_with_the_first_use_of_transactions(sandbox: Sandbox) -> None:
    cluster = unpack(FIRST, sandbox).start()

    def level() -> int:
        identity = (cluster[1].data_dir / "identity").read_bytes()
        return struct.unpack_from(">h", identity, CONTENT_AT)[0]

    await_topic(cluster, "orders").partition(0).write("plain")
    assert level() == 1

    Transactor(cluster)

    assert level() == 2


def raise_number(file: Path, position: int, reseal: bool = True) -> None:
    """Makes the 16 bits at that place in the file's first record as high as they go."""
    data = bytearray(file.read_bytes())
    data[position : position + 2] = b"\x7f\xff"
    if reseal:
        end = CONTENT_AT + struct.unpack_from(">I", data, VERSION_AT + 2)[0]
        struct.pack_into(">I", data, 4, google_crc32c.value(bytes(data[VERSION_AT:end])))
    file.write_bytes(data)


def contents(directory: Path) -> dict[Path, tuple[int, bytes | None]]:
    return {
        path: (path.stat().st_mtime_ns, path.read_bytes() if path.is_file() else None)
        for path in (directory, *directory.rglob("*"))
    }


@pytest.mark.parametrize(
    ("pattern", "position", "reason"),
    [
        ("identity", CONTENT_AT, "has format 32767"),
        ("identity", VERSION_AT, "a newer release"),
        ("quorum", VERSION_AT, "a newer release"),
        ("clean-stop", VERSION_AT, "a newer release"),
        ("high-watermarks.*", VERSION_AT, "a newer release"),
        ("trimmed-0/*.checkpoint", VERSION_AT, "a newer release"),
    ],
)
def test_a_newer_format_is_refused_and_nothing_is_written(
    sandbox: Sandbox, pattern: str, position: int, reason: str
) -> None:
    node = unpack(FIRST, sandbox)[1]
    raise_number(max(node.data_dir.glob(pattern)), position)
    # What a start would clear away or create.
    (node.data_dir / "old.deleted").mkdir()
    (node.data_dir / "orders-0/half-written.tmp").touch()
    with node.segment_files("orders")[-1].open("ab") as segment:
        segment.write(b"torn")
    added = sandbox.directory / "added"
    node.configure({"log.dirs": f"{added},{node.data_dir}", "metadata.log.dir": node.data_dir})
    before = contents(node.data_dir)

    complaint = complaint_of(node)

    assert reason in complaint and str(node.data_dir) in complaint
    assert contents(node.data_dir) == before
    assert not added.exists()


def test_a_version_that_has_rotted_is_not_taken_for_a_newer_one(sandbox: Sandbox) -> None:
    cluster = unpack(FIRST, sandbox)
    raise_number(max(cluster[1].data_dir.glob("trimmed-0/*.checkpoint")), VERSION_AT, reseal=False)

    cluster.start()

    assert await_topic(cluster, "trimmed").partition(0).high_watermark() == 3
