"""Turning the objects that a source file defines into drawings."""
