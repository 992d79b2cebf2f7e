# Spectra of 2, 4, 11 and 15 sources, for `doabench spectrum` (first paper, section 4.2)
array: {kind: nested, inner: 5, outer: 5}
sources:
  angles_deg: [-50, 30]
  offset_deg: 10
  signal: real-gaussian
  phase_deg: 5
snr_db: 0
snapshots: 200
trials: 200
seed: 1
sweeps:
  sources:
    sources.angles_deg:
      - [-50, 30]
      - [-50, -30, 30, 50]
      - -50:10:50
      - -70:10:70
estimators:
  - {method: ogsbi-nc, phase_deg: 5, label: OGSBI-NC}
  - {method: ogsbi-na, label: OGSBI-NA}
bounds: [uncorrelated, noncircular-known-phase]
