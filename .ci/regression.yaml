# Every built-in estimator, near its threshold and above it. .ci/run checks this against .ci/baseline.
# After a change that is meant to move the numbers:
#   doabench run .ci/regression.yaml
#   doabench check results/regression --save-baseline .ci/baseline
array: {kind: ula, sensors: 8}
sources:
  angles_deg: [-12, 8]
  offset_deg: 10
  signal: real-gaussian
  phase_deg: 5
snr_db: 0
snapshots: 100
trials: 60
sweeps:
  snr:
    snr_db: [-10, 0, 20]
  sparse:                      # more sources than sensors; the methods that need fewer are skipped
    array: [{kind: nested, inner: 3, outer: 3}]
    sources.angles_deg: [[-48, -32, -16, 0, 16, 32, 48]]
  phases:
    sources.phase_deg: [random]
  sphere:
    array: [{kind: uca3d}]
    sources: [{azimuth_deg: [30, 120], polar_deg: [60, 25], offset_deg: 10, signal: real-gaussian}]
estimators:
  - ml
  - ml-nc
  - ogsbi-nc
  - ogsbi-na
  - ogsbi
  - sbl
  - l1-svd
  - music
  - root-music
  - esprit
  - ss-music
  - nc-music
  - bartlett
  - mvdr
  - nested-sampling
bounds: []
