"""The model APIs that the tool loop speaks, each through its official SDK."""
