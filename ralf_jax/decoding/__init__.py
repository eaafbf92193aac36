"""The scanned sampler and the constraint masks."""
