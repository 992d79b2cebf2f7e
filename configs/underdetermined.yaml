# 11 non-circular sources on a 10-sensor nested array (first paper, section 4.4)
array: {kind: nested, inner: 5, outer: 5}
sources:
  angles_deg: -50:10:50
  offset_deg: 10          # one offset for all sources, uniform in +-10 degrees, new in each trial
  signal: real-gaussian
  phase_deg: 5
snr_db: 0
snapshots: 200
trials: 200
seed: 1
sweeps:
  snr:
    snr_db: -4:2:10
  snapshots:
    snapshots: [50, 100, 200, 300, 500, 700, 1000]
estimators:
  - {method: ogsbi-nc, phase_deg: 5, label: OGSBI-NC}   # told the phase, as in the paper
  - {method: ogsbi-na, label: OGSBI-NA}
  - {method: ss-music, grid_deg: 2, refine: false, label: SS-MUSIC}   # on the paper's grid
  - {method: ss-music, label: SS-MUSIC refined}
  - {method: ml, label: ML}
  - {method: ml-nc, label: ML-NC}                       # every source's phase unknown
bounds: [uncorrelated, noncircular, noncircular-known-phase]
