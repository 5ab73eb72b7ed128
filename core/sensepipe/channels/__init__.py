"""How messages travel: their bytes, the rings that carry those, and the ports at each end."""
