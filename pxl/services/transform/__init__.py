"""Scaling, turning and recolouring whole files."""
