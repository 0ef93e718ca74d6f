"""The audit's checks. Each yields problems, with their fixes."""
