"""Policy (the project's, tracked) and settings (the user's, never tracked)."""
