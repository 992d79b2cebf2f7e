"""Arrays, directions, sources, simulation and bounds: physics, no files."""
