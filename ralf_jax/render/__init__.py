"""One layered scene, its writers (PNG, JPEG, WebP, SVG, PDF and PSD), and contact sheets."""
