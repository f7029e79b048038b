"""Companies and people: runs of capitalised words, judged by a list, by their shape and by their context."""
