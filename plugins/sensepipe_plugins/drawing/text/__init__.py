"""Typesetting: from a string to lines of glyphs, and from a line to pixels."""
