"""The shipped model, and the teacher that makes its training posters."""
