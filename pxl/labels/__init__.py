"""Which token each pixel of a frame has: stored once, carried to frames that have changed, and corrected."""
