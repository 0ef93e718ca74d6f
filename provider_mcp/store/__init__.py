"""Confined, atomic installs and their provenance records. Knows no network."""
