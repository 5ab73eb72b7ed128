"""The live table says which nodes are not simply running."""

import os
import pty

from support.command import eventually


def test_it_shows_a_node_that_is_disconnected(pipe):
    pipe.write(
        'nodes.loose.type = "mine:Loose"',
        """
        class Loose(Count):
            def start(self):
                if self._sent:
                    raise NoDevice("still out")

            def step(self):
                self._sent = 1
                raise Disconnected("the plug is out")
        """,
    )
    ours, theirs = pty.openpty()
    pipe.environment |= {"TERM": "xterm", "COLUMNS": "120"}
    pipe.start("run", "p.toml", stdout=theirs, stderr=theirs)
    os.close(theirs)
    shown = bytearray()

    def is_below_a_table():
        """The event itself is told only once."""
        shown.extend(os.read(ours, 4096))
        return shown.count(b"loose: disconnected: the plug is out") > 2

    eventually(is_below_a_table)
    os.close(ours)
