"""The product: from a photo and a brief to ranked posters."""
