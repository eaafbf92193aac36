"""Configs for `ralf pairs`, loaded by name or path."""
