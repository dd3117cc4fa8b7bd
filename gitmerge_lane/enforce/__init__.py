"""What the hooks decide: the modes of the policy, applied to each ref update on a laptop or a server."""
