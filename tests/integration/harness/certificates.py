"""Certificates that are made for one test."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

from .ports import HOST
from .process import Command, output_of

_NEW_KEY = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc"]

_SETTINGS = """
[ca]
default_ca = own
[own]
database = {0}/issued
new_certs_dir = {0}
rand_serial = yes
unique_subject = no
default_md = sha256
copy_extensions = copy
policy = anything
[anything]
organizationalUnitName = optional
commonName = supplied
"""


def openssl(*arguments: str | Path) -> str:
    return output_of(["openssl", *arguments])


def _days_from_now(days: int) -> str:
    return f"{datetime.now(UTC) + timedelta(days):%Y%m%d%H%M%SZ}"


class Authority:
    def __init__(self, directory: Path, name: str = "authority") -> None:
        self._home = directory / name
        self._home.mkdir()
        (self._home / "issued").touch()
        (self._home / "settings").write_text(_SETTINGS.format(self._home))
        self.file = self._home / "own.crt"
        self._key = self._home / "own.key"
        openssl(
            "req",
            "-x509",
            *_NEW_KEY,
            "-subj",
            f"/CN={name}",
            "-keyout",
            self._key,
            "-out",
            self.file,
        )

    def issue(
        self, name: str, *, unit: str = "", hosts: str = f"IP:{HOST},IP:::1", expired: bool = False
    ) -> Path:
        """A PEM file with a new key, and then its certificate."""
        keystore, request = self._home / f"{name}.pem", self._home / f"{name}.csr"
        subject = f"/OU={unit}/CN={name}" if unit else f"/CN={name}"
        claims = ["-subj", subject, "-addext", f"subjectAltName={hosts}"]
        openssl("req", "-new", *_NEW_KEY, *claims, "-keyout", keystore, "-out", request)
        signer: Command = [
            "-config",
            self._home / "settings",
            "-cert",
            self.file,
            "-keyfile",
            self._key,
        ]
        dates = ["-startdate", _days_from_now(-2), "-enddate", _days_from_now(-1 if expired else 2)]
        certificate = output_of(
            ["openssl", "ca", "-batch", "-notext", *signer, *dates, "-in", request]
        )
        keystore.write_text(keystore.read_text() + certificate)
        return keystore


def key_and_certificate(keystore: Path) -> tuple[str, str]:
    key, begin, rest = keystore.read_text().partition("-----BEGIN CERTIFICATE")
    return key, begin + rest
