"""The work on replays that needs a project's files: recording saves and commits, and finding inputs."""
