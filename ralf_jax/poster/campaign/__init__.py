"""Many posters in one run: from photos, or from the rows of a sheet."""
