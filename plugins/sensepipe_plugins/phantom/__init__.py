"""PHANToM and Touch styluses, through OpenHaptics."""

import sensepipe


@sensepipe.hookimpl
def sensepipe_nodes() -> dict[str, str]:
    return {"phantom.stylus": "sensepipe_plugins.phantom.stylus:Phantom"}


@sensepipe.hookimpl
def sensepipe_checks() -> dict[str, str]:
    return {"PHANToM": "phantom.stylus"}
