"""The recipe of the starter and of the heads on DINOv2."""
