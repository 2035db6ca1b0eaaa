"""The annotator's loop, as plain functions for the command line and the web pages."""
