"""From an event on the phone's page to the step that reads it, while the whole game runs."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from common import HERE, print_table
from sensepipe_plugins.bunnyhop.game import Bunnyhop

TILTS = """async () => {
    const times = [];
    for (let tilt = 0; tilt < 300; tilt++) {
        await new Promise((go) => setTimeout(go, 30 + 10 * Math.random()));
        times.push(performance.timeOrigin + performance.now());
        dispatchEvent(new DeviceOrientationEvent("deviceorientation", {beta: 0, gamma: tilt / 10}));
    }
    return times;
}"""


class TimedGame(Bunnyhop):
    """Prints each tilt's number, and the time of day in ms at which a step saw it."""

    def step(self) -> None:
        began = time.time()
        for motion in self.motion:
            print(round(10 * np.degrees(np.arcsin(motion.gravity[0]))), 1000 * began)
        super().step()


def measure(browser, folder: Path, script: str, *flags: str) -> list[str]:
    from support.browser import PHONE, UPRIGHT, open_page
    from support.command import Pipe
    from support.phones import start_listening

    pipe = Pipe(folder)
    pipe.environment |= {"PYTHONPATH": str(HERE), "XDG_STATE_HOME": str(folder)}
    settings = ["game.type=phone:TimedGame", "phone.host=127.0.0.1", "phone.port=0", *flags]
    run, url = start_listening(
        pipe, "bunnyhop.toml", "--headless", *(f"--set={s}" for s in settings)
    )
    page = open_page(browser, url, script, viewport=UPRIGHT, **PHONE)
    page.get_by_text("The meadow").wait_for()
    sent = page.evaluate(TILTS)
    run.terminate()
    seen = dict(np.array(run.communicate()[0].split(), float).reshape(-1, 2)[::-1])
    page.context.close()
    delays = [seen[tilt] - when for tilt, when in enumerate(sent) if tilt in seen]
    return [f"{ms:.1f}" for ms in np.percentile(delays, [50, 99])]


if __name__ == "__main__":
    from support.browser import chromium
    from support.phones import WITHOUT_WEBSOCKET

    with TemporaryDirectory() as folder, chromium() as browser:
        rows = [
            [game, transport, *measure(browser, Path(folder), script, *flags)]
            for game, flags in [("Drawing in software", []), ("Not drawing", ["window.rate=0.01"])]
            for transport, script in [("WebSocket", ""), ("Plain requests", WITHOUT_WEBSOCKET)]
        ]
    print_table(["The game is", "Transport", "Median, ms", "p99"], rows)
