# 11 non-circular sources, each with its own random phase: the first paper's open problem
array: {kind: nested, inner: 5, outer: 5}
sources:
  angles_deg: -50:10:50
  offset_deg: 10
  signal: real-gaussian
  phase_deg: random
snr_db: 0
snapshots: 200
trials: 200
seed: 1
sweeps:
  snr:
    snr_db: -4:2:10
estimators:
  - {method: ogsbi-nc, label: OGSBI-NC}   # assumes one common phase, and so fails here
  - {method: ogsbi-na, label: OGSBI-NA}
  - {method: nc-music, label: NC-MUSIC}
  - {method: ml, label: ML}
  - {method: ml-nc, label: ML-NC}
bounds: [uncorrelated, noncircular]
