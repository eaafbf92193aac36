"""MASON: which layer is composed with a given one, and why."""
