"""A small, model-written knowledge base that lets the pipeline run with no configuration."""
