"""The Gaussian likelihood of the snapshots: local fits, and the search for the best one."""
