"""One adapter for each kind of agent, serving resolver, reviewer and judge alike."""
