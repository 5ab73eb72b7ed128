"""Commands for getting started: `pipe new`, `pipe view`, `pipe timing` and `pipe doctor`."""

import sensepipe


@sensepipe.hookimpl
def sensepipe_commands() -> dict[str, str]:
    return {
        "doctor": "sensepipe_plugins.workbench.doctor:doctor",
        "new": "sensepipe_plugins.workbench.new:new",
        "timing": "sensepipe_plugins.workbench.timing.command:timing",
        "view": "sensepipe_plugins.workbench.view:view",
    }


@sensepipe.hookimpl
def sensepipe_rewrites() -> dict[str, str]:
    return {"plugged_in": "sensepipe_plugins.workbench.plugged_in:choose_types"}


@sensepipe.hookimpl
def sensepipe_checks() -> dict[str, str]:
    return {
        "Real-time priority": "sensepipe_plugins.workbench.checks:priority",
        "Timer": "sensepipe_plugins.workbench.checks:timer",
        "USB permission": "sensepipe_plugins.workbench.checks:usb",
    }
