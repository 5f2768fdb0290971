"""Each fuzzer, with the number of cases that the suite runs."""

from fuzz import fuzz_bundles, fuzz_fronts, fuzz_images, fuzz_language, fuzz_projects, fuzz_recordings, fuzz_replays, fuzz_text

FUZZERS = {
    fuzz_language.language_bytes: 20,
    fuzz_language.language_tokens: 20,
    fuzz_language.language_values: 30,
    fuzz_text.colors: 300,
    fuzz_text.paths: 300,
    fuzz_text.palette_files: 200,
    fuzz_text.config: 30,
    fuzz_images.png: 200,
    fuzz_images.gif: 100,
    fuzz_images.aseprite: 200,
    fuzz_replays.lz_string: 200,
    fuzz_replays.pixie_v0: 200,
    fuzz_replays.pixie_v1: 200,
    fuzz_recordings.recordings: 150,
    fuzz_recordings.sidecars: 100,
    fuzz_bundles.bundles: 50,
    fuzz_projects.baselines: 8,
    fuzz_projects.artwork_settings: 8,
    fuzz_projects.sequences: 8,
    fuzz_projects.touchups: 8,
    fuzz_projects.comments: 8,
    fuzz_projects.pieces: 8,
    fuzz_projects.image_imports: 8,
    fuzz_fronts.edit_arguments: 8,
    fuzz_fronts.studio_requests: 8,
    fuzz_fronts.assistant_calls: 8,
    fuzz_fronts.editor_requests: 8,
}
