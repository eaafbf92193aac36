"""Launchers, benchmarks and recipes. A package only so that tests can import them."""
