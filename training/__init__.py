"""Trainers, adapters for RL libraries, and export. Importing this package alone does not import torch."""
