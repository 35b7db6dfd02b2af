"""Which turn wrote which lines: recorded from the snapshots, and recognised again by content."""
