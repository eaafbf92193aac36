"""Layout generators behind one interface, and the model folder."""
