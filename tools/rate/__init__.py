"""The human evaluation: what raters are shown, and how far they agree."""
