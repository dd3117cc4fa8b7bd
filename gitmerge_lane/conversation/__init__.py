"""Reads what an agent program or the lane kept of a conversation, and adds up what it cost."""
