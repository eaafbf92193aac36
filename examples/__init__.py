"""Example photos and briefs. The editor offers the photos."""
