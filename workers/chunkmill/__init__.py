"""chunkmill turns a bucket of documents into a live, validated stream of chunks."""
