"""Scaling and rotating by roles."""
