"""Measured data in: from a file to snapshots or a covariance that the estimators can take."""
