"""Computer players: the heuristic bots, and rival files, which play without torch."""
