"""A USB bus, as each system shows it."""

from support.system import IS_WINDOWS


def plug_in(monkeypatch, folder, *ids, permitted=True):
    (_as_instances if IS_WINDOWS else _as_sysfs)(monkeypatch, folder, ids, permitted)


def _as_instances(monkeypatch, _folder, ids, permitted):
    """Each is a composite device, whose parent has Windows' own driver in any case."""
    from sensepipe.platform.windows import usb

    instances = {r"USB\ROOT_HUB30\4&1B6A2F0&0&0": True}
    for vendor, product in (both.upper().split(":") for both in ids):
        instances[rf"USB\VID_{vendor}&PID_{product}\012345"] = True
        instances[rf"USB\VID_{vendor}&PID_{product}&MI_00\6&2F5D&0&0000"] = permitted
    monkeypatch.setattr(usb, "instances", lambda: instances)


def _as_sysfs(monkeypatch, folder, ids, permitted):
    from sensepipe.platform.linux import usb

    monkeypatch.setattr(usb, "SYSFS", folder)
    monkeypatch.setattr(usb, "DEVICE_FILES", folder)
    (folder / "001").mkdir(exist_ok=True)
    for number, both in enumerate(ids, 1):
        (device := folder / f"1-{number}").mkdir(exist_ok=True)
        values = [*both.split(":"), 1, number]
        for name, value in zip(["idVendor", "idProduct", "busnum", "devnum"], values, strict=True):
            (device / name).write_text(f"{value}\n")
        if permitted:
            (folder / f"001/{number:03}").touch()
