"""The simulator, which plays many games at once in arrays, and what it needs: opponents, threads, memory."""
