"""The contest's nodes, on dora-rs. The argument is the role."""

import sys

import pyarrow
from dora import Node

from job import Reader, Stamper, new_block

node, role = Node(), sys.argv[1]
block, stamper, reader = new_block(), Stamper(), Reader()
shared = pyarrow.array(block)  # a view, so stamping the block stamps this
for event in node:
    if event["type"] != "INPUT":
        continue
    if role == "Sender":
        stamper.stamp(block)
        node.send_output("block", shared)
    elif role == "Relay":
        node.send_output("block", event["value"])
    else:
        reader.read(event["value"].to_numpy())
