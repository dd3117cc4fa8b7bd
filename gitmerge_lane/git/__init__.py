"""The one boundary to git: the command for refs, the index and merges; pygit2 for reading objects."""
