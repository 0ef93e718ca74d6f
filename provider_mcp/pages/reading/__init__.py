"""Finds where tags, attributes and CSS URLs are in a file. Only workers load these readers."""
