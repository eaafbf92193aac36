"""Training configs, loaded by name or path."""
