"""Argument parsing for the `ralf` command."""
