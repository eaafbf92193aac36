"""Compositional pairs: layers that only make sense together. Mining them, and resizing around them."""
