"""The TFDS record and base builder, the grain pipeline and task sampling."""
