"""Model-based mining: pairs are sought where language models find the metadata hard to predict."""
