"""Where each part of a brief can be, and the brief in the model's terms."""
