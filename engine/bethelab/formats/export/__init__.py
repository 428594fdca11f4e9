"""Writers of files that are for other programs alone: drawings, scripts and CSV."""
