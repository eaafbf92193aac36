"""What is kept on disk: versioned folders, owned outputs, JSON documents, caches and batches."""
