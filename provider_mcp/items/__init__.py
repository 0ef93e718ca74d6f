"""The one pipeline from an original to a site's files, and what revises them."""
