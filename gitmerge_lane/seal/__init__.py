"""Signed descriptors of landings: making, storing and verifying them."""
