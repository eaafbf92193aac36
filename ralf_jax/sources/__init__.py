"""Readers of what users have, and generated posters."""
