"""Self-play PPO in plain torch, with games played in compiled code."""
