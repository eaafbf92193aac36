"""One TFDS builder for each source, loaded by name."""
