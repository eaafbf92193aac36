"""The one scorer, which ranks a framing and a layout together."""
