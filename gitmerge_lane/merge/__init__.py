"""Three-way merges of one file, by its structure."""
