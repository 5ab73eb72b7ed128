"""What the tests of headsets and of grabbing share."""


def withdraw(rig, port):
    """Do to an input's source what the runtime does when that fails."""
    rig._endpoints.writers[f"test.{port}"].set_withdrawn(True)
