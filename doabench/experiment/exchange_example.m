% Estimates the directions in every exported trial. It runs in Octave and in MATLAB.
% Put your own method between the two marked lines; this one is MUSIC, for a linear array.
%
%   octave estimate_trials.m
%   doabench import RESULTS_FOLDER estimates --label "My method"

here = fileparts(mfilename('fullpath'));
[~, ~] = mkdir(fullfile(here, 'estimates'));

for file = dir(fullfile(here, 'trials', '*.mat'))'
    given = load(fullfile(here, 'trials', file.name));
    trials = size(given.snapshots, 3);
    angles_deg = nan(trials, given.sources);  % NaN stays where a source is not found

    grid_deg = given.field_of_view_deg(1):0.01:given.field_of_view_deg(2);
    steering = exp(-2i * pi * given.positions(:, 1) * sind(grid_deg));

    started = tic;
    for trial = 1:trials
        y = given.snapshots(:, :, trial);  % sensors x snapshots

        % ---- from here
        [vectors, ~] = svd(y * y');
        spectrum = 1 ./ sum(abs(vectors(:, given.sources + 1:end)' * steering) .^ 2, 1);
        peaks = find(diff(sign(diff(spectrum))) < 0) + 1;
        [~, order] = sort(spectrum(peaks), 'descend');
        found = grid_deg(peaks(order(1:min(end, given.sources))));
        % ---- to here

        angles_deg(trial, 1:numel(found)) = found;
    end
    seconds_per_trial = toc(started) / trials;

    trials_id = given.trials_id;
    save(fullfile(here, 'estimates', file.name), 'angles_deg', 'seconds_per_trial', 'trials_id', '-v7');
end
