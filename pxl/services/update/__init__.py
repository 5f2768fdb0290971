"""`pxl import --update`: bringing a source up to date with its edited artwork."""
