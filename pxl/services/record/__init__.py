"""`pxl replay`: recording, describing, checking and sharing the history of a picture."""
