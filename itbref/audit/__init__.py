"""Tools for checking backends and vector files against the reference. Not public yet."""
