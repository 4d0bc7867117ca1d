"""The checked API over the kernels: Rules, Game, View, notation, records and Batch."""
