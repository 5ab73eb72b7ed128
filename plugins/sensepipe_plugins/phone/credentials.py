"""The token, the certificate and the queue of phones that a link keeps from run to run."""

import datetime
import ipaddress
import os
import secrets
import socket
import ssl
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec

from sensepipe import BadFile, platform, state_folder

TOKEN_LASTS = 12 * 3600
"""Unused. So a phone finds a run that was restarted, but yesterday's visitors do not."""
CERTIFICATE_DAYS = 365


def own_address() -> str | None:
    """This computer's, on the network that it would send by. Nothing is sent."""
    with suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.connect(("192.0.2.1", 9))  # an address that is kept for examples
        return str(probe.getsockname()[0])
    return None


def token_for(port: int) -> str:
    """The secret in the page's address: the last one, or a new one if that has expired."""
    path = _kept(f"token-{port}", TOKEN_LASTS, lambda: secrets.token_hex(16).encode())
    path.touch()
    return path.read_text("utf-8")


def renew_token(port: int) -> None:
    """Marks the token as in use, so that it does not expire."""
    with suppress(OSError):
        os.utime(_path(f"token-{port}"))


def load_queue(port: int) -> list[str]:
    """The phones' ids, in the order that the last run saved."""
    with suppress(OSError, ValueError, msgspec.DecodeError):
        return msgspec.json.decode(_path(f"line-{port}").read_bytes(), type=list[str])
    return []


def save_queue(port: int, ids: list[str]) -> None:
    """Raises OSError."""
    _write_private(_path(f"line-{port}"), msgspec.json.encode(ids))


def own_certificate(address: str) -> Path:
    """Its key is in the same file."""
    name = f"certificate-{address.encode().hex()[:80]}.pem"
    return _kept(name, (CERTIFICATE_DAYS - 30) * 86400, lambda: _self_signed(address))


def tls_from(certificate: Path, key: Path | None) -> ssl.SSLContext:
    """A server's TLS context. Raises BadFile."""
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        tls.load_cert_chain(certificate, key, password="")
    except OSError:
        raise BadFile(certificate, "is not a PEM certificate with its unlocked key.") from None
    return tls


def _path(name: str) -> Path:
    return state_folder() / "phone" / name


def _write_private(path: Path, content: bytes) -> None:
    """Only its owner may read it."""
    platform.make_private_folder(path.parent, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
        draft.write(content)
    Path(draft.name).replace(path)


def _kept(name: str, lasts: float, make: Callable[[], bytes]) -> Path:
    path = _path(name)
    try:
        if (
            not path.exists()
            or not path.stat().st_size
            or time.time() > path.stat().st_mtime + lasts
        ):
            _write_private(path, make())
    except OSError as error:
        advice = f"Set {platform.STATE_FOLDER_VARIABLE}."
        raise BadFile(path, f"cannot be kept: {error.strerror}. {advice}") from None
    return path


def _self_signed(address: str) -> bytes:
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "sensepipe")])
    host: x509.GeneralName = x509.DNSName(address.encode("ascii", "replace").decode())
    with suppress(ValueError):
        host = x509.IPAddress(ipaddress.ip_address(address))
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - datetime.timedelta(1))
        .not_valid_after(now + datetime.timedelta(CERTIFICATE_DAYS))
        .add_extension(x509.SubjectAlternativeName([host]), critical=False)
        .add_extension(x509.ExtendedKeyUsage([x509.OID_SERVER_AUTH]), critical=False)  # for iOS
        .sign(key, hashes.SHA256())
    )
    pem, pkcs8 = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    return certificate.public_bytes(pem) + key.private_bytes(
        pem, pkcs8, serialization.NoEncryption()
    )
