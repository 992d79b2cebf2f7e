"""The parts of off-grid sparse Bayesian inference on a co-array. Equation numbers are the first paper's."""
