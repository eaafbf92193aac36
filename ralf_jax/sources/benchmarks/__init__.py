"""Readers of the paper's data sets, PKU and CGL."""
