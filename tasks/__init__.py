"""The units of work, as plain functions of paths and options."""
