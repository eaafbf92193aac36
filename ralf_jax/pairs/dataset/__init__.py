"""A data set of designs and their pairs: building, annotating and reviewing it."""
