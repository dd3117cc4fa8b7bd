"""Judges what a conversation achieved and what was waste. Evaluators label and cite; every number is computed."""
