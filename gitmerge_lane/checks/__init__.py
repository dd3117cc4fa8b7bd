"""Runs the policy's commands in the sandbox: checks, and the regeneration of lock files."""
