"""The training loop, checkpoints and export."""
