"""Wireframes, contact sheets, typesetting, and SVG and PNG output."""
