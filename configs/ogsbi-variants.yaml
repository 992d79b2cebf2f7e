# What each choice in OGSBI is worth: printed or mended, redundancy, refit, and the phase
array: {kind: nested, inner: 5, outer: 5}
sources:
  angles_deg: -50:10:50
  offset_deg: 10
  signal: real-gaussian
  phase_deg: 5
snr_db: 0
snapshots: 200
trials: 200
seed: 1
sweeps:
  eleven-sources:
    snr_db: [-4, 0, 10, 20]
  two-sources:
    sources.angles_deg: [[-50, 30]]
    snr_db: [-4, 0, 10, 20]
estimators:
  - {method: ogsbi-nc, phase_deg: 5, as_printed: true, label: NC as printed}
  - {method: ogsbi-nc, phase_deg: 5, refit: false, label: NC averaged}
  - {method: ogsbi-nc, phase_deg: 5, refit: false, redundancy: keep, label: NC kept}
  - {method: ogsbi-nc, phase_deg: 5, label: NC refitted}
  - {method: ogsbi-nc, label: NC phase estimated}
  - {method: ogsbi-na, as_printed: true, label: NA as printed}
  - {method: ogsbi-na, label: NA refitted}
bounds: [uncorrelated, noncircular-common-phase, noncircular-known-phase]
