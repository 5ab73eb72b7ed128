"""A USB bus, as sysfs and /dev show it."""

from sensepipe.platform.linux import usb


def plug_in(monkeypatch, folder, *ids, permitted=True):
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
