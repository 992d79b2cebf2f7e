# An estimator of your own beside ours, on a coprime array, as two sources draw together.
array: {kind: coprime, m: 3, n: 5}
sources: {count: 2, separation_deg: 5, offset_deg: 10}
snr_db: 0
snapshots: 200
trials: 200
sweeps:
  separation:
    sources.separation_deg: [0.5, 1, 1.5, 2, 3, 5, 10]
estimators:
  - {method: "min_norm.py:estimate", step_deg: 0.02, label: min-norm}
  - music
  - ml
