"""The HTTP API and the editor's page."""
