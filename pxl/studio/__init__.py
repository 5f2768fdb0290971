"""`pxl studio`: a page on this computer for looking at art, and for correcting it by pointing."""
