"""The flagship: read the symptoms, retrieve similar prescriptions, and re-rank the herbs of both."""
