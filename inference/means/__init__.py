"""A chain's draws, folded into running means."""
