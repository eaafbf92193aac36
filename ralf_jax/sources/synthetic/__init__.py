"""Generated posters, which teach the starter."""
