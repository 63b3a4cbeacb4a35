"""The benchmark; docs/measurements.md gives the method."""
