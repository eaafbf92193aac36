"""Boxes, layouts, tokens, relations and conditions: plain data and geometry."""
