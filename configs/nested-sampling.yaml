# Azimuth and polar angle of two sources on an 8-sensor 3-D circular array (second paper)
array: {kind: uca3d, sensors: 8}   # the paper gives no coordinates; this isotropic array is our reading
sources:
  azimuth_deg: [30, 120]
  polar_deg: [60, 25]              # the paper's "elevation"
field_of_view_deg: {azimuth: [0, 180], polar: [0, 90]}
snr_db: 20
snapshots: 256
trials: 200
seed: 1
sweeps:
  snr:
    snr_db: -10:5:20
  snapshots:
    snapshots: [16, 64, 256, 1024]
estimators:
  - {method: nested-sampling, label: Nested sampling}
  - {method: music, label: MUSIC}
  - {method: ml, label: ML}
bounds: [uncorrelated]
