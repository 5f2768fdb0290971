"""`pxl mcp`: tools for an assistant. They need the extra `mcp`."""
