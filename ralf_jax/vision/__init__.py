"""Frozen pretrained parts: the ViT, ResNet weights and saliency."""
