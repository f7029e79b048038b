"""chunkmill beside the popular splitters, on the same files. Run: python -m benchmarks.compare CORPUS"""
