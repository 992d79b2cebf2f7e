"""The parts of `nested-sampling`: a general sampler, and the prior, likelihood and summaries for DOA."""
