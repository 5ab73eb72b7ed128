"""A rig's keys. Each machine's file holds its key, its certificate, and the rig's certificate."""

import datetime
import secrets
from ipaddress import IPv4Address
from pathlib import Path
from typing import Any, NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    load_pem_private_key,
)

from sensepipe import BadFile, platform
from sensepipe.tools import File, Overrides, read
from sensepipe_plugins.network.machines import host_and_port, machines_in

# A rig may have no time server, and a computer with a flat battery wakes in 1970.
VALID = datetime.datetime(1970, 1, 1), datetime.datetime(9999, 12, 31)


class KeyFile(NamedTuple):
    """Each as PEM."""

    key: bytes
    certificate: bytes
    rig: bytes


def keys(file: File, /, *, overrides: Overrides = ()) -> None:
    """Make a key for each of a pipeline's machines."""
    try:
        machines = machines_in(read(file, overrides).document.get("machines"))
    except ValueError as error:
        raise BadFile(file, f"in its [machines] table, {error}") from None
    folder = folder_for(file)
    signer = ec.generate_private_key(ec.SECP256R1())  # never kept, so no key can be added
    rig = _name(f"sensepipe rig {secrets.token_hex(8)}")
    authority = _certificate(rig, signer, rig, signer, x509.BasicConstraints(True, 0))
    try:
        platform.make_private_folder(folder)
        (folder / ".gitignore").write_bytes(b"*\n")
        for name, machine in machines.items():
            key = ec.generate_private_key(ec.SECP256R1())
            host = x509.IPAddress(IPv4Address(host_and_port(machine.address)[0]))
            own = _certificate(_name(name), key, rig, signer, x509.SubjectAlternativeName([host]))
            with open(folder / f"{name}.pem", "xb", opener=platform.private_opener) as written:
                written.write(_as_pem(key) + own + authority)
    except FileExistsError:
        raise BadFile(folder, "is there already. For new keys, remove it first.") from None
    except OSError as error:
        raise BadFile(folder, f"cannot be written: {error.strerror}.") from None
    print(f"Made {', '.join(f'{name}.pem' for name in machines)} in {folder}.")
    print(f"Copy each machine its own, into a folder {folder.name} beside its pipeline.")


def folder_for(pipeline: Path) -> Path:
    """Beside it or, for a shipped one, in the current folder."""
    return platform.long_path(pipeline).with_suffix(".keys")


def read_key(path: Path, address: str) -> KeyFile:
    """Raises BadFile, unless it is the key of a machine at that address."""
    advice = "Run `pipe keys` on one machine, and copy each its own file."
    try:
        data = platform.long_path(path).read_bytes()
        key = load_pem_private_key(data, None)
        own, rig = x509.load_pem_x509_certificates(data)
        names = own.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        (host,) = names.get_values_for_type(x509.IPAddress)
    except OSError as error:
        raise BadFile(path, f"cannot be read: {error.strerror}. {advice}") from None
    except (ValueError, TypeError, x509.ExtensionNotFound):
        raise BadFile(path, f"is not a whole key. {advice}") from None
    if str(host) != (wanted := host_and_port(address)[0]):
        raise BadFile(path, f"is for a machine at {host}, not at {wanted}. {advice}")
    return KeyFile(_as_pem(key), own.public_bytes(Encoding.PEM), rig.public_bytes(Encoding.PEM))


def _certificate(
    subject: x509.Name,
    key: ec.EllipticCurvePrivateKey,
    issuer: x509.Name,
    signer: ec.EllipticCurvePrivateKey,
    extension: x509.ExtensionType,
) -> bytes:
    serial = x509.random_serial_number()
    draft = x509.CertificateBuilder(issuer, subject, key.public_key(), serial, *VALID)
    signed = draft.add_extension(extension, subject == issuer).sign(signer, hashes.SHA256())
    return signed.public_bytes(Encoding.PEM)


def _name(text: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, text)])


def _as_pem(key: Any) -> bytes:
    return bytes(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
