"""`cmake --install`, the .deb and the tarball, away from the checkout and as an ordinary user."""

import gzip
import os
import re
import shlex
import signal
from collections.abc import Iterator
from pathlib import Path

import pytest
from harness.cluster import ONE_NODE, THREE_COMBINED, Cluster
from harness.paths import PACELINE
from harness.ports import HOST
from harness.process import Command, output_of, run
from harness.sandbox import Sandbox
from harness.tools import CONSUME, PRODUCE
from harness.topic import create_topic
from harness.web import Web
from test_dev import Dev
from test_every_command import help_pages, options_in

pytestmark = pytest.mark.slow

NOBODY = 65534
FROM_THE_SYSTEM = re.compile(r"lib(c|m|gcc_s|stdc\+\+|ssl|crypto)\.so")


@pytest.fixture(scope="module")
def shelf() -> Iterator[Path]:
    """Holds both packages, and a folder with what each way of installing leaves."""
    with Sandbox() as sandbox:
        shelf, build = sandbox.directory, PACELINE.parent
        shelf.chmod(0o755)
        said = run(["cmake", "--install", build, "--prefix", shelf / "installed"])
        assert (said.returncode, said.stderr) == (0, "")
        output_of(["cpack", "--config", build / "CPackConfig.cmake", "-B", shelf])
        (deb,), (tarball,) = shelf.glob("*.deb"), shelf.glob("*.tar.gz")
        output_of(["dpkg-deb", "--raw-extract", deb, shelf / "deb"])
        (shelf / "tarball").mkdir()
        output_of(["tar", "-xf", tarball, "--strip-components=1", "-C", shelf / "tarball"])
        yield shelf


@pytest.mark.parametrize("prefix", ["installed", "deb/usr", "tarball"])
def test_an_ordinary_user_runs_dev(sandbox: Sandbox, shelf: Path, prefix: str) -> None:
    as_user: Command = []
    if os.geteuid() == 0:
        os.chown(sandbox.directory, NOBODY, NOBODY)
        ids = [f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
        as_user = ["setpriv", *ids, "--pdeathsig", "keep"]
    dev, console = Dev(sandbox, 3), sandbox.ports.take()
    program = ["env", "-i", "-C", sandbox.directory, shelf / prefix / "bin/paceline"]
    dev.command = [*as_user, *program, *dev.command[1:], "--http-port", console]

    process = dev.start()

    PRODUCE.succeed(dev.server, "--topic orders", stdin="hello\n")
    flags = "--topic orders --from-beginning --max-messages 1"
    assert CONSUME.succeed(dev.server, flags) == "hello\n"
    assert Web(console).request("/console.js").status == 200
    assert (sandbox.directory / "dev/broker-1/identity").stat().st_uid != 0
    process.end_with(signal.SIGTERM)
    assert process.await_exit() == 0
    for name in ("monitoring/alerts.yml", "monitoring/grafana.json", "licenses/cowsql-raft"):
        assert (shelf / prefix / "share/paceline" / name).stat().st_size > 0
    assert (shelf / prefix / "lib/systemd/system/paceline.service").exists()


def libraries_of(program: Path) -> dict[str, Path]:
    found = re.findall(r"^\t(\S+) => (.+?)(?: \(0x\w+\))?$", output_of(["ldd", program]), re.M)
    return {name: Path(path).resolve() for name, path in found}


def test_the_tarball_brings_its_libraries_and_their_licences(shelf: Path) -> None:
    root = (shelf / "tarball").resolve()
    licences = {file.read_bytes() for file in (root / "share/paceline/licenses").iterdir()}
    brought = {
        name: path
        for name, path in libraries_of(root / "bin/paceline").items()
        if not FROM_THE_SYSTEM.match(name)
    }
    assert brought
    assert brought == {name: root / "lib/paceline" / name for name in brought}

    owners = output_of(["dpkg-query", "--search", *(f"*/{name}" for name in brought)])
    for package in set(re.findall(r"^[^:]+", owners, re.M)):
        licence = Path(f"/usr/share/doc/{package}/copyright").read_bytes()
        assert licence in licences, f"add {package} to packaging/licenses.txt"


def test_the_deb_depends_on_its_libraries_and_guards_its_settings(shelf: Path) -> None:
    root = shelf / "deb"
    assert re.search(r"^Depends: .*libisal2", (root / "DEBIAN/control").read_text(), re.M)
    assert not (root / "usr/lib/paceline").exists()
    (settings,) = (root / "DEBIAN/conffiles").read_text().split()
    assert Path(f"{root}{settings}").exists()
    unit = (root / "usr/lib/systemd/system/paceline.service").read_text()
    assert f"ExecStart=paceline serve {settings}\n" in unit
    assert os.access(root / "DEBIAN/postinst", os.X_OK)


@pytest.mark.parametrize("sample", ["server", "cluster"])
def test_the_sample_settings_make_a_cluster(sandbox: Sandbox, shelf: Path, sample: str) -> None:
    cluster = Cluster(sandbox, ONE_NODE if sample == "server" else THREE_COMBINED)
    file = shelf / f"installed/share/paceline/examples/{sample}.properties"
    for node in cluster.nodes.values():
        here = {name: node.settings[name] for name in ("node.id", "log.dirs")}
        here["http.listener"] = f"{HOST}:{sandbox.ports.take()}"
        here["listeners"] = here["advertised.listeners"] = f"PLAINTEXT://{node.address}"
        if sample == "cluster":
            here |= {n: node.settings[n] for n in ("listeners", "controller.quorum.voters")}
        node.command = [PACELINE, "serve", file, *(f"--override={n}={v}" for n, v in here.items())]

    cluster.start()

    create_topic(cluster).partition(0).write("accepted")
    assert "unknown setting" not in cluster[1].process.log()


def bash_offers(shelf: Path, line: str) -> list[str]:
    script = """source "$1"; cd "$2"; COMP_WORDS=("${@:3}"); COMP_CWORD=$(($# - 3))
        _paceline paceline "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
    file = shelf / "deb/usr/share/bash-completion/completions/paceline"
    return output_of(["bash", "-c", script, "bash", file, shelf, *line.split(" ")]).split()


def test_the_man_page_and_bash_know_every_command_and_option(shelf: Path) -> None:
    source = gzip.decompress((shelf / "deb/usr/share/man/man1/paceline.1.gz").read_bytes())
    manual = run(["groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=500n"], source.decode())
    assert (manual.returncode, manual.stderr) == (0, "")
    sections = dict(
        re.findall(r"^   paceline ([\w -]+?) \[.*\n((?:\n|    .*\n)+)", manual.stdout, re.M)
    )

    for command, page in help_pages():
        options = set(options_in(page))
        assert options <= set(re.findall(r"--[\w-]+", sections[command])), command
        assert options <= set(bash_offers(shelf, f"paceline {command} --")), command


def test_bash_completes_commands_and_paths(shelf: Path) -> None:
    assert bash_offers(shelf, "paceline cluster dr") == ["drain"]
    assert bash_offers(shelf, "paceline serve tar") == ["tarball"]
    assert bash_offers(shelf, "paceline dev --data-dir ins") == ["installed"]
    assert bash_offers(shelf, "paceline topics --topic ") == []


@pytest.mark.parametrize(
    ("typed", "completed"),
    [
        ("paceline clu\tdr\t2 --dry\t", "paceline cluster drain 2 --dry-run"),
        ("paceline groups --describe --mem\t", "paceline groups --describe --members"),
        ("paceline dev --data-dir ins\t", "paceline dev --data-dir installed"),
    ],
)
def test_zsh_completes_commands_options_and_paths(shelf: Path, typed: str, completed: str) -> None:
    # zsh completes only at a terminal. There, `paceline` prints the line that was completed.
    setup = (
        f"cd {shlex.quote(str(shelf))}; fpath+=($PWD/deb/usr/share/zsh/vendor-completions); "
        "autoload compinit; compinit -u -D; paceline() { print RAN: paceline $@; exit }; "
        "zle-line-init() { print READY$? }; zle -N zle-line-init"
    )
    script = """zmodload zsh/zpty; zpty shell zsh -f; zpty -w shell $1
        zpty -r shell seen '*READY0*'; zpty -w shell $2
        zpty -r shell seen $'*RAN: *\\n*'; print -r -- ${seen##*RAN: }"""
    assert output_of(["zsh", "-c", script, "zsh", setup, typed]).strip() == completed
