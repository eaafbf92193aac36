"""The ScaNN index and the library of reference layouts."""
