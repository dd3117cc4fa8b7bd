"""Stop and surface: the message for the person, and the files that an orchestrator watches."""
