"""The one writer of target refs, and the ways to reach it."""
