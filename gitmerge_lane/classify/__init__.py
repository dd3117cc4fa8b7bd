"""What a merge did, computed from its trees: the one classifier of the command, the hooks and the lane."""
