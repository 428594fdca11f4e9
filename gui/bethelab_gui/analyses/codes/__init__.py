"""The views of error-correcting codes."""
