"""Decoding and encoding. All but `plan` and `mp4` runs in worker processes only."""
