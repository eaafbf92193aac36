"""Scores of layouts against their canvases."""
