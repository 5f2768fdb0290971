"""Paths and `pxl.toml` to drawings and findings."""
