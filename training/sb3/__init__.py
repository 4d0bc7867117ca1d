"""Stable-Baselines3: its vector env, the MaskablePPO trainer, and its `.zip` files."""
