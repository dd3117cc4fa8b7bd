"""The lane: from a source and a target to a checked, reviewed and sealed commit, or to a stop."""
