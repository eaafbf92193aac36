"""Asking a language or vision-language model, on this machine or behind an endpoint."""
