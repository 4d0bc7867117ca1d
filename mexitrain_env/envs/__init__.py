"""Thin adapters from Game and Batch to PettingZoo and Gymnasium."""
