# Two non-circular sources on a 10-sensor nested array (first paper, section 4.3)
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
  snr:
    snr_db: -4:2:10
  snapshots:
    snapshots: [50, 100, 200, 300, 500, 700, 1000]
estimators:
  # The paper's five methods, with its baselines on a 2 degree grid
  - {method: ogsbi-nc, phase_deg: 5, label: OGSBI-NC}
  - {method: ogsbi-na, label: OGSBI-NA}
  - {method: ogsbi, array: {kind: ula, sensors: 10}, label: OGSBI-ULA}
  - {method: l1-svd, grid_deg: 2, refine: false, label: l1-SVD}
  - {method: ss-music, grid_deg: 2, refine: false, label: SS-MUSIC}
  # The baselines without the grid's floor, and methods that the paper does not have
  - {method: l1-svd, label: l1-SVD refined}
  - {method: ss-music, label: SS-MUSIC refined}
  - {method: ml, label: ML}
  - {method: ml-nc, label: ML-NC}
  - {method: nested-sampling, label: Nested sampling}
bounds: [uncorrelated, noncircular, noncircular-known-phase]
