"""Typed jobs in other processes."""
