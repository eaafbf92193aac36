"""Flax modules, one for each box of the paper's Figure 2."""
