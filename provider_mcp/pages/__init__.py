"""Writes items into a site's pages, and changes no other byte of them."""
