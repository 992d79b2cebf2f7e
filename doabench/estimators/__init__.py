"""The estimator interface, the registry, and one method to a file."""
