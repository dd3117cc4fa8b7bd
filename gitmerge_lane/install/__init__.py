"""Sets Merge Lane up in a repository, for a user or on a server; takes it out again; proves that it works."""
