"""The live table says which nodes are not simply running."""

from support.command import PIPE
from support.terminal import Terminal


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
    terminal = Terminal(pipe, PIPE, "run", "p.toml")
    terminal.until("rate Hz")  # above which the event itself is told
    terminal.until("loose: disconnected: the plug is out")
    terminal.until("rate Hz")
    terminal.until("loose: disconnected: the plug is out")
