"""Content-aware poster layout in JAX."""
