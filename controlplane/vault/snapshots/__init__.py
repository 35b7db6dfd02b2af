"""Snapshots of each turn, and `rewind`. Other packages read them through `service`."""
