"""The standard messages. Positions are the room's, in metres."""
