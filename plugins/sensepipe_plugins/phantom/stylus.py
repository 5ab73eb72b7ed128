"""`phantom.stylus`."""

from contextlib import ExitStack

from sensepipe import DeviceError, Disconnected, Stylus
from sensepipe_plugins.haptics import Device, StylusLoop
from sensepipe_plugins.phantom.library import (
    SCHEDULER_ERRORS,
    Calibration,
    OpenDevice,
    Rating,
    describe,
)

MILLIMETRES = 1000
DEFAULT_NAME = "Default Device"
_TO_CALIBRATE = {
    Calibration.AUTO: "move the stylus about",
    Calibration.INKWELL: "put the stylus in its inkwell",
    Calibration.ENCODER_RESET: "hold the arm in its reset position, and press the button",
}


class Phantom(StylusLoop):
    """A PHANToM or Touch stylus, through OpenHaptics. Its limits are read from the device."""

    name: str | None = None
    """The device's, in the vendor's setup program. Without it, the default device."""

    _has_ticked = False

    def is_live(self) -> bool:
        return True

    def open_device(self) -> Device:
        with ExitStack() as on_failure:
            self._phantom = phantom = OpenDevice(self.name)
            on_failure.callback(phantom.close)
            ratings = {which: phantom.rating(which) for which in Rating}
            self._driver = phantom.servo_driver()
            device = Device(
                table=self._driver.table,
                peak=ratings[Rating.PEAK_FORCE][0],
                continuous=ratings[Rating.CONTINUOUS_FORCE][0],
                stiffness=ratings[Rating.STIFFNESS][0] * MILLIMETRES,
                damping=ratings[Rating.DAMPING][0] * MILLIMETRES,
                bounds=ratings[Rating.USABLE_WORKSPACE].reshape(2, 3) / MILLIMETRES,
                identity=f"phantom-{self.name or DEFAULT_NAME}",
            )
            on_failure.pop_all()
        self._notice = ""
        self._reported = {0}
        return device

    def tend_device(self, newest: Stylus | None) -> None:
        driver, notice = self._driver, ""
        self._has_ticked |= newest is not None
        if driver.lost in SCHEDULER_ERRORS and not self._has_ticked:
            raise DeviceError(f"the PHANToM cannot be started: {describe(driver.lost)}.")
        if driver.lost:
            raise Disconnected(describe(driver.lost))
        if (code := driver.passing) not in self._reported:
            self._reported.add(code)
            self.say(f"{describe(code)}. That is not fatal, so the force goes on.")
        if driver.resting:
            notice = f"no force for a while, as {describe(driver.resting)}."
        elif driver.uncalibrated:
            notice = f"no force until it is calibrated: {_TO_CALIBRATE[self._phantom.calibration]}."
        if notice != self._notice:
            self.say(notice or "the force is back.")
            self._notice = notice

    def close_device(self) -> None:
        self._phantom.close()
