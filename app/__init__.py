"""The service: HTTP, jobs and storage around `core`."""
