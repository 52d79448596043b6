"""The throwaway certificates and passwords of `up --secure`."""

import secrets
import shutil
import ssl
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .errors import ServiceError
from .layout import SIZES

USERNAME = "masterfile"
_PASSWORDS = ("kafka", "cassandra", "cassandra-admin", "search", "keystore")
_NEW_CERTIFICATE = "req -x509 -config /dev/null -days 825 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256"


@dataclass(frozen=True)
class Security:
    """One authority, and one certificate that it signed for all the servers, in a folder that only its owner enters."""

    folder: Path

    @classmethod
    def of(cls, root: Path) -> Security:
        return cls(root / "security")

    @property
    def ca_file(self) -> Path:
        return self.folder / "ca.pem"

    @property
    def certificate(self) -> Path:
        return self.folder / "server.pem"

    @property
    def key(self) -> Path:
        return self.folder / "server.key"

    @property
    def keystore(self) -> Path:
        """The certificate and its key, as PKCS #12."""
        return self.folder / "server.p12"

    def password(self, name: str) -> str:
        return (self.folder / f"{name}.password").read_text()

    def context(self) -> ssl.SSLContext:
        return ssl.create_default_context(cafile=self.ca_file)

    def create(self) -> None:
        """Keeps what is there already, since Cassandra's data holds its passwords."""
        if self.folder.exists():
            return
        addresses = ",".join(f"IP:127.0.0.{number}" for number in range(1, max(SIZES) + 1))
        # The folder gets its name last, so an interrupted run is never taken for a whole one.
        with tempfile.TemporaryDirectory(dir=self.folder.parent) as staging:
            files = Path(staging, "files")
            files.mkdir(mode=0o700)
            for name in _PASSWORDS:
                (files / f"{name}.password").write_text(secrets.token_hex(24))
            _openssl(
                files,
                f"{_NEW_CERTIFICATE} -subj /CN=masterfile-local-ca -keyout ca.key -out ca.pem "
                "-addext basicConstraints=critical,CA:TRUE -addext keyUsage=critical,keyCertSign",
            )
            _openssl(
                files,
                f"{_NEW_CERTIFICATE} -subj /CN=masterfile-local -keyout server.key -out server.pem "
                f"-CA ca.pem -CAkey ca.key -addext subjectAltName={addresses} -addext extendedKeyUsage=serverAuth",
            )
            _openssl(
                files, "pkcs12 -export -in server.pem -inkey server.key -out server.p12 -passout file:keystore.password"
            )
            # So that the authority can sign nothing else.
            (files / "ca.key").unlink()
            files.rename(self.folder)

    def wipe(self) -> None:
        if self.folder.exists():
            shutil.rmtree(self.folder)


def _openssl(folder: Path, arguments: str) -> None:
    openssl = shutil.which("openssl")
    if openssl is None:
        raise ServiceError("openssl was not found on PATH: --secure needs OpenSSL 3 (on Debian, openssl)")
    result = subprocess.run([openssl, *arguments.split()], cwd=folder, capture_output=True, text=True)
    if result.returncode:
        raise ServiceError(f"openssl could not make the certificates (it must be version 3):\n{result.stderr}")
