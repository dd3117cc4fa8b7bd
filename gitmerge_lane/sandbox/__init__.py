"""Where agents and checks run: a throw-away clone, inside a sandbox that shows little else."""
