"""One module for each API, on one HTTP layer."""
