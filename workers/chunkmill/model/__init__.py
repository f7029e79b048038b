"""Blocks, chunks, events and errors. Imports nothing else of ours."""
